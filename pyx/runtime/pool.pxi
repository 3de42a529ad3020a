# The thread pool. The caller works too, and never waits for a helper that has claimed nothing,
# so a core that another process holds costs little. A job that finds the pool busy runs inline.

cdef enum:
    MAX_THREADS = 1024
    CHUNKS_PER_THREAD = 16  # Enough to even out, few enough that claiming them costs nothing.
    SPIN_NANOSECONDS = 100_000  # Bridges the gap between a graph's steps; then an idle thread sleeps.
    STACK_BYTES = 8 << 20
    # A ticket packs the job's thread count and the first and last unclaimed chunks into one atomic word.
    FIELD_BITS = 20
    FIELD = (1 << FIELD_BITS) - 1

cdef struct Pool:
    int64_t ticket
    int64_t unfinished
    Task task
    void* context
    int64_t total
    int64_t chunk
    int64_t is_busy
    int64_t sleepers
    int64_t caller_sleeps
    int64_t last_seen  # When a helper last showed that it has a core.
    int64_t caller_cpu
    int helpers
    pthread_mutex_t mutex
    pthread_cond_t posted
    pthread_cond_t finished

cdef Pool pool
cdef int thread_count = 1


cdef inline int usable_threads() noexcept nogil:
    return own_thread_count or thread_count


cdef inline bint has_work(int64_t ticket, int worker) noexcept nogil:
    return worker < ticket >> 2 * FIELD_BITS and (ticket >> FIELD_BITS) & FIELD < ticket & FIELD


cdef void work(int worker) noexcept nogil:
    """The caller claims from the front and helpers from the back, so that each tends to keep its part in cache."""
    cdef int64_t start, ticket = atomic_get(&pool.ticket)
    while has_work(ticket, worker):
        if atomic_swap_if(&pool.ticket, ticket, ticket - 1 if worker else ticket + (1 << FIELD_BITS)):
            start = pool.chunk * ((ticket & FIELD) - 1 if worker else (ticket >> FIELD_BITS) & FIELD)
            pool.task(pool.context, start, min(start + pool.chunk, pool.total), worker)
            if atomic_add(&pool.unfinished, -1) == 0 and atomic_get(&pool.caller_sleeps):
                wake(&pool.finished)
        ticket = atomic_get(&pool.ticket)


cdef void wake(pthread_cond_t* event) noexcept nogil:
    pthread_mutex_lock(&pool.mutex)
    pthread_mutex_unlock(&pool.mutex)
    pthread_cond_broadcast(event)


cdef inline bint is_ready(int worker) noexcept nogil:
    """A helper waits for work, and the caller for the helpers to finish."""
    return has_work(atomic_get(&pool.ticket), worker) if worker else atomic_get(&pool.unfinished) == 0


cdef void wait(int worker, pthread_cond_t* event, int64_t* sleepers) noexcept nogil:
    cdef int64_t now, deadline = 0, spins = 0
    while not is_ready(worker):
        spin_hint()
        if worker and spins % 64 == 0:
            atomic_set(&pool.last_seen, nanoseconds())
        spins += 1
        if spins % 64 == 0:
            sched_yield()  # In case the thread that we wait for needs this core.
            now = nanoseconds()
            deadline = deadline or now + SPIN_NANOSECONDS
            if now > deadline:
                pthread_mutex_lock(&pool.mutex)
                atomic_add(sleepers, 1)
                if not is_ready(worker):
                    pthread_cond_wait(event, &pool.mutex)
                atomic_add(sleepers, -1)
                pthread_mutex_unlock(&pool.mutex)
                deadline = 0 if worker < thread_count else deadline


cdef void* serve(void* worker) noexcept nogil:
    set_float_mode(IEEE_MODE)  # A thread starts with its creator's.
    while True:
        wait(<int><size_t>worker, &pool.posted, &pool.sleepers)
        if current_cpu() == atomic_get(&pool.caller_cpu):
            # Linux may wake a helper there and leave it for tens of milliseconds, while another CPU idles.
            move_off_cpu(current_cpu(), pool.helpers + 1)
        work(<int><size_t>worker)


cdef void start_helpers(int count) noexcept nogil:
    """If the system refuses a thread, the others do its share."""
    while pool.helpers < count and start_thread(serve, <void*><size_t>(pool.helpers + 1), STACK_BYTES):
        pool.helpers += 1


cdef inline bint helpers_are_starved() noexcept nogil:
    """Whether they are awake, but other processes have their cores."""
    if pool.helpers == 0 or atomic_get(&pool.sleepers):
        return False
    return nanoseconds() - atomic_get(&pool.last_seen) > SPIN_NANOSECONDS


cdef void run_in_pool(int workers, Task task, void* context, int64_t total, int64_t grain) noexcept nogil:
    # A job with one part for each thread may read all its input for each, so a lone thread had better take it whole.
    if total <= workers and helpers_are_starved() or not atomic_swap_if(&pool.is_busy, False, True):
        task(context, 0, total, 0)
        return
    if pool.helpers < workers - 1:
        start_helpers(workers - 1)
    grain, pool.caller_cpu = max(grain, 1), current_cpu()
    pool.task, pool.context, pool.total = task, context, total
    pool.chunk = grain * ((total - 1) // grain // (workers * CHUNKS_PER_THREAD) + 1)
    pool.unfinished = (total - 1) // pool.chunk + 1
    atomic_set(&pool.ticket, <int64_t>workers << 2 * FIELD_BITS | pool.unfinished)
    if atomic_get(&pool.sleepers):
        wake(&pool.posted)
    work(0)
    wait(0, &pool.finished, &pool.caller_sleeps)
    atomic_set(&pool.is_busy, False)


cdef void reset_pool() noexcept nogil:
    """A forked child has none of its parent's threads."""
    pool.ticket = pool.is_busy = pool.sleepers = pool.caller_sleeps = pool.helpers = 0
    pthread_mutex_init(&pool.mutex, NULL)
    pthread_cond_init(&pool.posted, NULL)
    pthread_cond_init(&pool.finished, NULL)


reset_pool()
pthread_atfork(NULL, NULL, reset_pool)
THREAD_LIMIT = MAX_THREADS


def set_thread_count(int count):
    global thread_count
    thread_count = count


def set_own_thread_count(int count):
    """For the calling thread alone, until it is set to 0. Gives what it was."""
    global own_thread_count
    before, own_thread_count = own_thread_count, count
    return before


def get_thread_count():
    return usable_threads()
