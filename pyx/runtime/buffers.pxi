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
    SHELF_BUFFERS = 32
    SHELF_BYTES = 512 << 20

cdef struct Buffer:
    int64_t references
    int64_t capacity
    Buffer* next

# The small buffers that one frame keeps, so no lock is needed.
cdef struct Spares:
    Buffer* first[SMALL_SIZES]
    int count[SMALL_SIZES]

# The large buffers that await reuse, oldest first. It never holds more than was once in use.
cdef struct Shelf:
    Buffer* buffers[SHELF_BUFFERS]
    int count
    int64_t stored
    int64_t in_use
    int64_t most_in_use
    pthread_mutex_t mutex

cdef Shelf shelf
cdef int64_t allocation_limit = INT64_MAX // 4


cdef inline char* contents(Buffer* buffer) noexcept nogil:
    return <char*>buffer + HEADER_BYTES


cdef Buffer* fresh_buffer(int64_t capacity) noexcept nogil:
    cdef void* memory
    cdef bint is_huge = capacity >= 2 * HUGE_PAGE_BYTES
    if posix_memalign(&memory, PAGE_BYTES if is_huge else HEADER_BYTES, HEADER_BYTES + capacity) != 0:
        return NULL
    if is_huge:
        madvise(memory, HEADER_BYTES + capacity, MADV_HUGEPAGE)
    (<Buffer*>memory).capacity = capacity
    return <Buffer*>memory


cdef void lock_shelf() noexcept nogil:
    pthread_mutex_lock(&shelf.mutex)


cdef void unlock_shelf() noexcept nogil:
    pthread_mutex_unlock(&shelf.mutex)


cdef Buffer* take_from_shelf(int place) noexcept nogil:
    cdef Buffer* buffer = shelf.buffers[place]
    cdef int later
    shelf.count -= 1
    shelf.stored -= buffer.capacity
    for later in range(place, shelf.count):
        shelf.buffers[later] = shelf.buffers[later + 1]
    return buffer


cdef void trim_shelf(int64_t stored, int count) noexcept nogil:
    while shelf.stored > stored or shelf.count > count:
        free(take_from_shelf(0))


cdef Buffer* large_buffer(int64_t size) noexcept nogil:
    cdef Buffer* buffer = NULL
    cdef int place
    lock_shelf()
    for place in range(shelf.count - 1, -1, -1):
        if size <= shelf.buffers[place].capacity <= 2 * size:
            buffer = take_from_shelf(place)
            break
    if buffer == NULL:
        # Make room, so that the shelf adds little to the peak, and nothing to a new one.
        trim_shelf(max(0, shelf.most_in_use - shelf.in_use - size // 2), SHELF_BUFFERS)
        buffer = fresh_buffer(size)
    if buffer == NULL:
        trim_shelf(0, 0)
        buffer = fresh_buffer(size)
    if buffer != NULL:
        shelf.in_use += buffer.capacity
        shelf.most_in_use = max(shelf.most_in_use, shelf.in_use)
    unlock_shelf()
    return buffer


cdef void shelve(Buffer* buffer) noexcept nogil:
    cdef int64_t room = min(<int64_t>SHELF_BYTES, allocation_limit // 8)
    lock_shelf()
    shelf.in_use -= buffer.capacity
    if buffer.capacity > room:
        free(buffer)
    else:
        trim_shelf(room - buffer.capacity, SHELF_BUFFERS - 1)
        shelf.buffers[shelf.count] = buffer
        shelf.count += 1
        shelf.stored += buffer.capacity
    unlock_shelf()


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
        shelve(buffer)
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


pthread_mutex_init(&shelf.mutex, NULL)
pthread_atfork(lock_shelf, unlock_shelf, unlock_shelf)


def set_allocation_limit(size):
    global allocation_limit
    allocation_limit = min(size, INT64_MAX // 4)


def get_allocation_limit():
    return allocation_limit
