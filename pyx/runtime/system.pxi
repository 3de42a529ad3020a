# What the runtime needs from the compiler, the CPU and the operating system.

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
    #include <sys/mman.h>
    #define atomic_get(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
    #define atomic_set(place, value) __atomic_store_n(place, value, __ATOMIC_SEQ_CST)
    #define atomic_add(place, value) __atomic_add_fetch(place, value, __ATOMIC_SEQ_CST)
    #if defined(__x86_64__)
    #define spin_hint() __builtin_ia32_pause()
    #define has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") \\
                        && __builtin_cpu_supports("bmi2"))
    #define has_avx512() (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") \\
                          && __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    #else
    #define spin_hint()
    #define has_avx2() 0
    #define has_avx512() 0
    #endif
    #ifndef MADV_HUGEPAGE
    #define MADV_HUGEPAGE MADV_NORMAL
    #endif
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
    void spin_hint()
    int sched_yield()
    int sched_getcpu()
    ctypedef struct cpu_set_t:
        pass
    int sched_getaffinity(int thread, size_t size, cpu_set_t* cpus)
    int sched_setaffinity(int thread, size_t size, const cpu_set_t* cpus)
    int CPU_COUNT(const cpu_set_t* cpus)
    void CPU_CLR(int cpu, cpu_set_t* cpus)
    bint has_avx2()
    bint has_avx512()
    int posix_memalign(void** memory, size_t alignment, size_t size)
    int madvise(void* memory, size_t size, int advice)
    const int MADV_HUGEPAGE
    const bint REUSES_BUFFERS
    int own_thread_count  # Unless it is 0, this thread's calls use it in place of the process's.


cdef inline int64_t nanoseconds() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return now.tv_sec * <int64_t>1_000_000_000 + now.tv_nsec


def simd_levels():
    """The levels that this CPU can run, best last."""
    return ["baseline", "avx2", "avx512"][: 3 if has_avx2() and has_avx512() else 2 if has_avx2() else 1]
