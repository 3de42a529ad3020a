# Lets Ctrl-C reach into long steps. A kernel owns nothing, as its scratch is the runtime's, so it can be left by a
# longjmp from wherever it calls back: between ranges of a parallel_for, or in `read`.

cdef enum:
    LOOK_NANOSECONDS = 50_000_000  # Between chances for Ctrl-C and progress bars.

cdef struct Watch:
    bint (*look)(void* owner) noexcept nogil  # Whether Python wants the run to stop.
    void* owner
    int64_t next_look
    int64_t is_interrupted

cdef struct Thread:
    Watch* watch  # NULL in a run that is too short to let go of the GIL.
    int worker  # 0 is the thread that started the run.
    jmp_buf exit

cdef struct WatchedTask:
    Watch* watch
    Task task
    void* context
    int64_t piece

cdef extern from * nogil:
    """
    static __thread void* this_thread;
    """
    void* this_thread
    int set_exit "_setjmp" (jmp_buf exit)
    void take_exit "_longjmp" (jmp_buf exit, int code)


cdef inline int this_worker() noexcept nogil:
    return 0 if this_thread == NULL else (<Thread*>this_thread).worker


cdef void poll() noexcept nogil:
    """Does not return if the run has been interrupted."""
    global this_thread
    cdef Thread* thread = <Thread*>this_thread
    if thread == NULL or thread.watch == NULL:
        return
    cdef Watch* watch = thread.watch
    if thread.worker == 0 and not watch.is_interrupted and nanoseconds() > watch.next_look:
        this_thread = NULL  # A signal handler may start a run of its own.
        atomic_set(&watch.is_interrupted, watch.look(watch.owner))
        this_thread, watch.next_look = thread, nanoseconds() + LOOK_NANOSECONDS
    if atomic_get(&watch.is_interrupted):
        take_exit(thread.exit, 1)


cdef void run_pieces(const WatchedTask* job, int64_t start, int64_t stop, int worker) noexcept nogil:
    while start < stop:
        poll()
        job.task(job.context, start, start + min(job.piece, stop - start), worker)
        start += min(job.piece, stop - start)


cdef void run_watched(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    global this_thread
    cdef void* outer = this_thread
    cdef Thread thread
    thread.watch, thread.worker = (<WatchedTask*>context).watch, worker
    this_thread = &thread
    if set_exit(thread.exit) == 0:
        run_pieces(<WatchedTask*>context, start, stop, worker)
    this_thread = outer


cdef void run_in_parallel(int workers, Task task, void* context, int64_t total, int64_t grain) noexcept nogil:
    cdef WatchedTask job = WatchedTask(NULL, task, context, 0)
    if this_thread != NULL:
        job.watch = (<Thread*>this_thread).watch
    if product_overflows(max(grain, 1), UNWATCHED_GRAINS, &job.piece):
        job.piece = total
    if workers == 1:
        run_pieces(&job, 0, total, 0)
        return
    run_in_pool(workers, run_watched, &job, total, grain)
    if job.watch != NULL and job.watch.is_interrupted:
        poll()
