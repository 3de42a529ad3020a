# All that is particular to a compiler, a CPU or an operating system. The rest of the runtime is POSIX.

cdef extern from "<pthread.h>" nogil:
    ctypedef struct pthread_t:
        pass
    ctypedef struct pthread_attr_t:
        pass
    ctypedef struct pthread_mutex_t:
        pass
    ctypedef struct pthread_cond_t:
        pass
    int pthread_attr_init(pthread_attr_t*)
    int pthread_attr_setstacksize(pthread_attr_t*, size_t)
    int pthread_attr_destroy(pthread_attr_t*)
    int pthread_create(pthread_t*, pthread_attr_t*, void* (*)(void*) noexcept nogil, void*)
    int pthread_detach(pthread_t)
    int pthread_atfork(void (*)() noexcept nogil, void (*)() noexcept nogil, void (*)() noexcept nogil)
    int pthread_mutex_init(pthread_mutex_t*, void*)
    int pthread_mutex_lock(pthread_mutex_t*)
    int pthread_mutex_unlock(pthread_mutex_t*)
    int pthread_cond_init(pthread_cond_t*, void*)
    int pthread_cond_wait(pthread_cond_t*, pthread_mutex_t*)
    int pthread_cond_broadcast(pthread_cond_t*)

cdef extern from * nogil:
    """
    #include <sched.h>
    #include <unistd.h>
    """
    int sched_yield()
    unsigned sleep(unsigned seconds)
    int posix_memalign(void** memory, size_t alignment, size_t size)

# GCC and Clang.
cdef extern from * nogil:
    """
    #define atomic_get(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
    #define atomic_set(place, value) __atomic_store_n(place, value, __ATOMIC_SEQ_CST)
    #define atomic_add(place, value) __atomic_add_fetch(place, value, __ATOMIC_SEQ_CST)
    #ifdef __SANITIZE_ADDRESS__
    #define REUSES_BUFFERS 0  /* Spare bytes and reuse would hide overruns from the sanitizer. */
    #else
    #define REUSES_BUFFERS 1
    #endif
    static __thread int own_thread_count;
    """
    ctypedef long long int128 "__int128"
    int64_t atomic_get(int64_t* place)
    void atomic_set(int64_t* place, int64_t value)
    int64_t atomic_add(int64_t* place, int64_t value)
    bint atomic_swap_if "__sync_bool_compare_and_swap" (int64_t* place, int64_t expected, int64_t value)
    bint product_overflows "__builtin_mul_overflow" (int64_t left, int64_t right, int64_t* product)
    const bint REUSES_BUFFERS
    int own_thread_count  # Unless it is 0, this thread's calls use it in place of the process's.

# CPUs.
cdef extern from * nogil:
    """
    #if defined(__x86_64__)
    #define spin_hint() __builtin_ia32_pause()
    #define has_avx2() (SIMD_LEVELS > 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") \\
                        && __builtin_cpu_supports("bmi2"))
    #define has_avx512() (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") \\
                          && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    #define IEEE_MODE 0x1f80
    #define float_mode() (__builtin_ia32_stmxcsr() & ~0x3f)  /* The low bits only record exceptions. */
    #define set_float_mode(mode) ({ uint32_t csr = mode; __asm__ volatile("ldmxcsr %0" :: "m"(csr) : "memory"); })
    #else
    #define has_avx2() 0
    #define has_avx512() 0
    #define IEEE_MODE 0
    #if defined(__aarch64__)
    #define spin_hint() __asm__ volatile("yield")
    #define float_mode() ({ uint64_t fpcr; __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr)); fpcr; })
    #define set_float_mode(mode) __asm__ volatile("msr fpcr, %0" :: "r"((uint64_t)(mode)) : "memory")
    #else
    #define spin_hint()
    #define float_mode() IEEE_MODE
    #define set_float_mode(mode)
    #endif
    #endif
    """
    void spin_hint()
    bint has_avx2()
    bint has_avx512()
    const uint64_t IEEE_MODE  # Rounds to nearest, keeps subnormals and never traps.
    uint64_t float_mode()  # Each thread has its own.
    void set_float_mode(uint64_t mode)

# Operating systems. Each of these is a hint, which does nothing where the system has no such call.
cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define prefer_huge_pages(memory, size) madvise(memory, size, MADV_HUGEPAGE)
    #define current_cpu() sched_getcpu()
    static void move_off_cpu(int cpu, int threads) {
        cpu_set_t allowed, others;
        if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || threads > CPU_COUNT(&allowed)) return;
        others = allowed;
        CPU_CLR(cpu, &others);
        sched_setaffinity(0, sizeof others, &others);
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
    #else
    #define prefer_huge_pages(memory, size)
    #define current_cpu() 0
    #define move_off_cpu(cpu, threads)
    #endif
    #ifdef __GLIBC__
    #include <malloc.h>
    #define return_freed_memory() malloc_trim(0)
    #else
    #define return_freed_memory()
    #endif
    """
    void prefer_huge_pages(void* memory, size_t size)
    int current_cpu()
    void move_off_cpu(int cpu, int threads)  # Only if that many threads can each have a CPU.
    void return_freed_memory()  # To the system, from the allocator's own lists.


cdef inline int64_t nanoseconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * <int64_t>1_000_000_000 + now.tv_nsec


cdef bint start_thread(void* (*function)(void*) noexcept nogil, void* argument, size_t stack_bytes) noexcept nogil:
    """False if the system refuses. Nobody waits for the thread."""
    cdef pthread_t thread
    cdef pthread_attr_t options
    pthread_attr_init(&options)
    pthread_attr_setstacksize(&options, stack_bytes)
    cdef bint has_started = pthread_create(&thread, &options, function, argument) == 0
    if has_started:
        pthread_detach(thread)
    pthread_attr_destroy(&options)
    return has_started


cdef inline uint64_t swap_float_mode(uint64_t mode) noexcept nogil:
    """Gives the mode that this thread had. TensorFlow, JAX and torch leave threads flushing subnormals to zero."""
    cdef uint64_t before = float_mode()
    if before != mode:
        set_float_mode(mode)
    return before


@cython.final
cdef class IeeeFloats:
    """Within `with IeeeFloats():`, Python and NumPy too compute as IEEE 754 says, whatever the thread's mode was."""
    cdef uint64_t before

    def __enter__(self):
        self.before = swap_float_mode(IEEE_MODE)

    def __exit__(self, *_):
        swap_float_mode(self.before)


def simd_levels():
    """The levels that this CPU can run, best last."""
    return ["baseline", "avx2", "avx512"][: 3 if has_avx2() and has_avx512() else 2 if has_avx2() else 1]
