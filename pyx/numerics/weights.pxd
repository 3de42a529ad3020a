# exp of logits less their maximum, a tile at a time.

from cython cimport floating
from libc.stdint cimport int64_t, uint32_t, uint64_t

from numerics.exponential cimport exp32_tail, exp64_tail, power_of_two32, power_of_two64, reduce_exp32, reduce_exp64

cdef enum:
    STEP = 512
    HEADROOM = 64  # Scaling up by 2**HEADROOM and back reaches the subnormals with one rounding.


cdef inline void weigh(const floating* logits, floating peak, int64_t count, floating* weights) noexcept nogil:
    """Gives exp32 or exp64 of each logit less `peak`, which is no lower. `weights` may be `logits`.

    Two short loops are much faster than one long one, whose chain of operations fills the processor's queues.
    """
    cdef floating[STEP] rests, scales
    # Where exp rounds to 0. Were it a constant, gcc would blend every result instead of taking one maximum.
    cdef floating x, floor = (-104 if sizeof(floating) == 4 else -746) + (peak - peak)
    cdef uint32_t power32
    cdef uint64_t power64
    cdef int64_t i, step
    while count > 0:
        step = min(count, <int64_t>STEP)
        for i in range(step):
            x = logits[i] - peak
            x = floor if floor > x else x
            if floating is float:
                rests[i] = reduce_exp32(x, &power32)
                scales[i] = power_of_two32(power32 + HEADROOM)
            else:
                rests[i] = reduce_exp64(x, &power64)
                scales[i] = power_of_two64(power64 + HEADROOM)
        for i in range(step):
            if floating is float:
                weights[i] = (<float>1 + (rests[i] + exp32_tail(rests[i]))) * scales[i] * power_of_two32(-HEADROOM)
            else:
                weights[i] = (1 + (rests[i] + exp64_tail(rests[i]))) * scales[i] * power_of_two64(-HEADROOM)
        logits, weights, count = logits + step, weights + step, count - step
