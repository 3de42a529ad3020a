# Memory on the stack of the calling function, aligned to a cache line.

cdef extern from *:
    """
    /* The empty asm hides the address, which gcc takes to be aligned already. Under AddressSanitizer it is not. */
    #define stack_tile(size) ({ \\
        char* address = __builtin_alloca((size) + 63); \\
        __asm__("" : "+r"(address)); \\
        address + (-(size_t)address & 63); \\
    })
    """
    char* stack_tile(size_t size) noexcept nogil
