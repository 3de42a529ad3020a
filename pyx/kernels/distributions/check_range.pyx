# CheckRange. As a Loop it costs a region one call, and a loop can run it for many rounds at once.

from cython cimport floating
from libc.float cimport FLT_MAX
from libc.stdint cimport int32_t, int64_t

from abi.kernel cimport ALL_AXES, FLOAT32, TILE, Call, Loop, attr, fail, producer, read, state
from kernels.distributions.parameters cimport LARGEST

# A Loop of one input has no use for the second. That pointer's type says which interval it checks.
ctypedef struct Finite:
    char _
ctypedef struct NotNegative:
    char _
ctypedef struct Positive:
    char _
ctypedef struct Probability:
    char _
ctypedef struct PositiveProbability:
    char _

ctypedef fused interval:
    Finite
    NotNegative
    Positive
    Probability
    PositiveProbability

cdef enum:
    GRAIN = 64 * TILE


cdef bint check(floating* out, const floating* x, const interval* _, const void* z, int64_t count) noexcept nogil:
    cdef floating largest = FLT_MAX if floating is float else LARGEST
    cdef floating low = -largest if interval is Finite else 0
    cdef floating high = 1 if interval is Probability or interval is PositiveProbability else largest
    cdef bint is_open = interval is Positive or interval is PositiveProbability
    cdef int32_t outside = 0
    cdef int64_t i
    for i in range(count):
        outside |= not (x[i] > low if is_open else x[i] >= low) & (x[i] <= high)
        out[i] = x[i]
    return outside


# In the order of the attr's choices.
cdef Loop[5] NARROW = [
    <Loop>check[float, Finite], <Loop>check[float, NotNegative], <Loop>check[float, Positive],
    <Loop>check[float, Probability], <Loop>check[float, PositiveProbability],
]
cdef Loop[5] WIDE = [
    <Loop>check[double, Finite], <Loop>check[double, NotNegative], <Loop>check[double, Positive],
    <Loop>check[double, Probability], <Loop>check[double, PositiveProbability],
]


cdef Loop find_loop(const Call* call, int scalars) noexcept nogil:
    cdef int64_t choice = attr(call, "interval", 0)
    return NULL if scalars else NARROW[choice] if call.inputs[0].dtype == FLOAT32 else WIDE[choice]


cdef inline Loop* loop_of(const Call* call) noexcept nogil:
    return <Loop*>state(call, sizeof(Loop))


cdef void prepare(Call* call) noexcept nogil:
    loop_of(call)[0], call.grain = find_loop(call, 0), GRAIN


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef Loop loop = loop_of(call)[0]
    cdef char* item
    cdef int64_t i
    if loop(out, read(call.inputs[0], start, count, out), NULL, NULL, count):
        for i in range(count):
            item = out + i * call.inputs[0].itemsize
            if loop(item, item, NULL, NULL, 1):
                fail(call, "bad_parameter", 0, start + i, ALL_AXES)
                break
    return out


KERNELS = {"CheckRange": producer(prepare, fill, ("x",), NULL, find_loop)}
