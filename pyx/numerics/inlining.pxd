# Control over inlining, for which Cython has no syntax.

cdef extern from *:
    """
    #pragma GCC diagnostic ignored "-Wattributes"
    #define flattened __attribute__((flatten, noinline)) void
    #ifdef __clang__
    #define flat int
    #else
    #define flat __attribute__((flatten)) int
    #endif
    #define never_inline() ({ __label__ here; static void* const address __attribute__((unused)) = &&here; here:; })
    """
    # A function that returns this has all its calls inlined, so each constant argument gets a loop of its own.
    ctypedef void flattened
    ctypedef bint flat  # Likewise for a bint, except with Clang, which refuses it on the result's variable.
    # As a function's first statement. A .pxd can define only inline functions, and copying a large one into each caller
    # costs build time for no speed. GCC never copies a function that keeps a label's address in a static.
    void never_inline() noexcept nogil
