# Reference-counted memory. Freed buffers are kept for reuse: small ones since malloc would cost more than a
# tiny node, large ones since faulting fresh pages in costs more than most kernels.

cdef enum:
    HEADER_BYTES = 64  # Also the alignment.
    SMALL_BYTES = 1024
    SMALL_SIZES = 7  # A small buffer holds SMALL_BYTES times a power of two, up to LARGE_BYTES.
    LARGE_BYTES = SMALL_BYTES << (SMALL_SIZES - 1)
    SPARES_OF_A_SIZE = 32
    PAGE_BYTES = 4096
    HUGE_PAGE_BYTES = 2 << 20
    CACHE_BUFFERS = 32
    CACHE_BYTES = 512 << 20
    SLACK_BYTES = 32 << 20  # Without it, a job's phases would evict each other's buffers in every run.
    SWEEP_SECONDS = 1
    SWEEPER_STACK_BYTES = 1 << 20

cdef struct Buffer:
    int64_t references
    int64_t capacity
    Buffer* next
    int64_t cached_at  # In sweeps.

# The small buffers that one frame keeps, so no lock is needed.
cdef struct Spares:
    Buffer* first[SMALL_SIZES]
    int count[SMALL_SIZES]

# The large buffers that await reuse, oldest first. It holds little more than was once in use.
cdef struct BufferCache:
    Buffer* buffers[CACHE_BUFFERS]
    int count
    int64_t stored
    int64_t in_use
    int64_t most_in_use
    int64_t sweeps
    bint has_sweeper
    pthread_mutex_t mutex

cdef BufferCache buffer_cache
cdef int64_t allocation_limit = INT64_MAX // 4


cdef inline char* contents(Buffer* buffer) noexcept nogil:
    return <char*>buffer + HEADER_BYTES


cdef Buffer* fresh_buffer(int64_t capacity) noexcept nogil:
    cdef void* memory
    cdef bint is_huge = capacity >= 2 * HUGE_PAGE_BYTES
    if posix_memalign(&memory, PAGE_BYTES if is_huge else HEADER_BYTES, HEADER_BYTES + capacity) != 0:
        return NULL
    if is_huge:
        prefer_huge_pages(memory, HEADER_BYTES + capacity)
    (<Buffer*>memory).capacity = capacity
    return <Buffer*>memory


cdef void lock_cache() noexcept nogil:
    pthread_mutex_lock(&buffer_cache.mutex)


cdef void unlock_cache() noexcept nogil:
    pthread_mutex_unlock(&buffer_cache.mutex)


cdef Buffer* take_from_cache(int place) noexcept nogil:
    cdef Buffer* buffer = buffer_cache.buffers[place]
    cdef int later
    buffer_cache.count -= 1
    buffer_cache.stored -= buffer.capacity
    for later in range(place, buffer_cache.count):
        buffer_cache.buffers[later] = buffer_cache.buffers[later + 1]
    return buffer


cdef void trim_cache(int64_t stored, int count) noexcept nogil:
    while buffer_cache.stored > stored or buffer_cache.count > count:
        free(take_from_cache(0))


cdef Buffer* large_buffer(int64_t size) noexcept nogil:
    cdef Buffer* buffer = NULL
    cdef int place
    lock_cache()
    for place in range(buffer_cache.count - 1, -1, -1):
        if size <= buffer_cache.buffers[place].capacity <= 2 * size:
            buffer = take_from_cache(place)
            break
    if buffer == NULL:
        # Make room, so that the cache adds little to the peak.
        trim_cache(max(0, buffer_cache.most_in_use - buffer_cache.in_use - size // 2) + SLACK_BYTES, CACHE_BUFFERS)
        buffer = fresh_buffer(size)
    if buffer == NULL:
        trim_cache(0, 0)
        buffer = fresh_buffer(size)
    if buffer != NULL:
        buffer_cache.in_use += buffer.capacity
        buffer_cache.most_in_use = max(buffer_cache.most_in_use, buffer_cache.in_use)
    unlock_cache()
    return buffer


cdef void* sweep(void* _unused) noexcept nogil:
    """A thread that frees the buffers which nobody has wanted for a whole period. It ends when none is left."""
    cdef bint goes_on = True
    while goes_on:
        sleep(SWEEP_SECONDS)
        lock_cache()
        while buffer_cache.count and buffer_cache.buffers[0].cached_at < buffer_cache.sweeps:
            free(take_from_cache(0))
        buffer_cache.sweeps += 1
        goes_on = buffer_cache.has_sweeper = buffer_cache.count > 0
        unlock_cache()
    return_freed_memory()
    return NULL


cdef void empty_cache_in_child() noexcept nogil:
    """A forked child has no sweeper, and would have to copy these pages before it could use them."""
    buffer_cache.has_sweeper = False
    trim_cache(0, 0)
    unlock_cache()


cdef void return_to_cache(Buffer* buffer) noexcept nogil:
    cdef int64_t room = min(<int64_t>CACHE_BYTES, allocation_limit // 8)
    lock_cache()
    buffer_cache.in_use -= buffer.capacity
    if buffer.capacity > room:
        free(buffer)
    else:
        trim_cache(room - buffer.capacity, CACHE_BUFFERS - 1)
        buffer_cache.buffers[buffer_cache.count], buffer.cached_at = buffer, buffer_cache.sweeps
        buffer_cache.count += 1
        buffer_cache.stored += buffer.capacity
    if not buffer_cache.has_sweeper:
        buffer_cache.has_sweeper = start_thread(sweep, NULL, SWEEPER_STACK_BYTES)
    unlock_cache()


cdef inline int size_class(int64_t size) noexcept nogil:
    cdef int place = 0
    while size > SMALL_BYTES << place:
        place += 1
    return place


cdef inline Buffer* small_buffer(int place, Spares* spares) noexcept nogil:
    cdef Buffer* buffer = spares.first[place]
    if buffer == NULL:
        return fresh_buffer(SMALL_BYTES << place)
    spares.first[place] = buffer.next
    spares.count[place] -= 1
    return buffer


cdef inline Buffer* new_buffer(int64_t size, Spares* spares) noexcept nogil:
    """NULL if there is no memory."""
    cdef Buffer* buffer
    if size > allocation_limit:
        return NULL
    if not REUSES_BUFFERS:
        buffer = fresh_buffer(size)
    else:
        buffer = large_buffer(size) if size > LARGE_BYTES else small_buffer(size_class(size), spares)
    if buffer != NULL:
        buffer.references = 1
    return buffer


cdef inline bint is_unshared(Buffer* buffer) noexcept nogil:
    return buffer != NULL and atomic_get(&buffer.references) == 1


cdef inline void drop_buffer(Buffer* buffer, Spares* spares) noexcept nogil:
    if not is_unshared(buffer) and atomic_add(&buffer.references, -1) > 0:
        return
    if REUSES_BUFFERS and buffer.capacity > LARGE_BYTES:
        return_to_cache(buffer)
        return
    cdef int place = size_class(buffer.capacity) if REUSES_BUFFERS else 0
    if not REUSES_BUFFERS or spares.count[place] == SPARES_OF_A_SIZE:
        free(buffer)
        return
    buffer.next, spares.first[place] = spares.first[place], buffer
    spares.count[place] += 1


cdef void free_spares(Spares* spares) noexcept nogil:
    cdef int place
    for place in range(SMALL_SIZES):
        while spares.count[place]:
            free(small_buffer(place, spares))


cdef inline void release(Tensor* tensor, Spares* spares) noexcept nogil:
    if tensor.buffer != NULL:
        drop_buffer(<Buffer*>tensor.buffer, spares)
        tensor.buffer = tensor.data = NULL


cdef inline void share(Tensor* target, Tensor* source, Spares* spares) noexcept nogil:
    """Gives the target the source's elements, or its producer, but not its shape."""
    if source.buffer != NULL:
        atomic_add(&(<Buffer*>source.buffer).references, 1)
    release(target, spares)
    target.data, target.buffer, target.producer = source.data, source.buffer, source.producer


pthread_mutex_init(&buffer_cache.mutex, NULL)
pthread_atfork(lock_cache, unlock_cache, empty_cache_in_child)


def set_allocation_limit(size):
    global allocation_limit
    allocation_limit = min(size, INT64_MAX // 4)


def get_allocation_limit():
    return allocation_limit
