# A .pxd can define only inline functions, and copying a large one into each caller costs build time for no speed.
# Cython has no way to give it `noinline`, but GCC never copies a function that keeps a label's address in a static.

cdef extern from *:
    """
    #define never_inline() ({ __label__ here; static void* const address __attribute__((unused)) = &&here; here:; })
    """
    void never_inline() noexcept nogil  # As a function's first statement.
