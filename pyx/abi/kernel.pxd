# The interface between the runtime and every built-in kernel; docs/architecture.md explains it.
#
# A kernel is called once its spec's checks have passed, with its outputs shaped and allocated.
# All tensors are contiguous and aligned. A kernel neither allocates nor raises.

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport strcmp

cdef extern from *:
    """
    #if defined(__AVX512F__)
    #define VECTOR_BYTES 64
    #elif defined(__AVX2__)
    #define VECTOR_BYTES 32
    #else
    #define VECTOR_BYTES 16
    #endif
    """
    const int VECTOR_BYTES

cdef enum:
    MAX_RANK = 64
    TILE = 1024  # The most elements in one read or fill: a few tiles fit the L1 cache together.
    MAX_ITEMSIZE = 16
    ALL_AXES = -1

# In the order of graphop.base.dtypes.RUNNABLE.
cdef enum Dtype:
    BOOL
    INT8
    INT16
    INT32
    INT64
    UINT8
    UINT16
    UINT32
    UINT64
    FLOAT16
    BFLOAT16
    FLOAT32
    FLOAT64
    COMPLEX64
    COMPLEX128

ctypedef void (*Run)(Call* call) noexcept nogil
ctypedef const char* (*Fill)(Call* call, int64_t start, int64_t count, char* out) noexcept nogil
ctypedef void (*Task)(void* context, int64_t start, int64_t stop, int worker) noexcept nogil

cdef struct Tensor:
    char* data  # NULL while a fused producer stands in for it.
    int64_t* shape
    int64_t size
    int rank
    int itemsize
    Dtype dtype
    Call* producer
    void* buffer  # The runtime's own.

cdef struct Attr:
    const char* name
    int64_t value  # An int, a bool, a Dtype, or a string's place among its choices.
    double real

# Philox's key and 128-bit counter, low half first.
cdef struct Stream:
    uint64_t key
    uint64_t counter[2]

cdef struct Fault:
    const char* code  # A name under `raises` in the spec, or NULL.
    int64_t position
    int port
    int axes
    int64_t detail

# A producer whose output is rows of a table may offer this in `prepare`, so that a consumer reads them in place.
cdef struct Lookup:
    const char* table
    int64_t width  # Elements in a row, or 0 if there is no offer.
    const char* scales  # If not NULL, each row is to be multiplied by its own float32 or float64.
    Call* finder
    void (*find)(Call* finder, int64_t start, int64_t count, int64_t* rows) noexcept nogil  # At most TILE rows.

cdef struct Runtime:
    void (*parallel_for)(int workers, Task task, void* context, int64_t total, int64_t grain) noexcept nogil
    void* (*scratch)(Call* call, int64_t count, int64_t itemsize) noexcept nogil
    bint (*materialize)(Call* call, Tensor* tensor) noexcept nogil
    void (*report)(Call* call, Fault fault) noexcept nogil

cdef struct Call:
    Tensor** inputs  # In the spec's order: NULL where left out, and a dynamic port's tensors in line.
    Tensor** outputs
    int input_count
    int workers  # A task's `worker` is below this.
    Attr* attrs  # Ends with a NULL name.
    Stream* stream  # A stateful op draws from here and advances it; the runtime commits it.
    Fill fill
    const void* variant  # From the kernel's record, for ops that share their functions.
    int64_t grain  # The fewest elements of a producer worth a thread; `prepare` may change it.
    int64_t state[24]  # What a producer's `prepare` leaves for its `fill`.
    Lookup lookup
    Fault fault
    const Runtime* runtime
    void* scratches  # The runtime's own.


cdef inline int64_t attr(const Call* call, const char* name, int64_t absent) noexcept nogil:
    """The attr's value, or `absent` for an op that shares this kernel and has no such attr."""
    cdef const Attr* entry = call.attrs
    while entry.name != NULL:
        if strcmp(entry.name, name) == 0:
            return entry.value
        entry += 1
    return absent


cdef inline int64_t integer_at(const Tensor* tensor, int64_t index) noexcept nogil:
    """An element of an int32 or int64 tensor that is not streamed."""
    return (<const int*>tensor.data)[index] if tensor.itemsize == 4 else (<const int64_t*>tensor.data)[index]


cdef inline const char* read(const Tensor* source, int64_t start, int64_t count, char* tile) noexcept nogil:
    """Points to `count` elements, at most TILE unless `source.data` is set. Any thread may call it."""
    if source.data != NULL:
        return source.data + start * source.itemsize
    return source.producer.fill(source.producer, start, count, tile)


cdef inline bint materialize(Call* call, Tensor* source) noexcept nogil:
    """Sets a streamed input's `data`. If that fails, the kernel just returns. Not for tasks."""
    return source.data != NULL or call.runtime.materialize(call, source)


cdef inline void* scratch(Call* call, int64_t count, int64_t itemsize) noexcept nogil:
    """Memory, aligned to 64 bytes, until the step ends. On NULL, the kernel just returns. Not for tasks."""
    return call.runtime.scratch(call, count, itemsize)


cdef inline void parallel_for(Call* call, Task task, void* context, int64_t total, int64_t grain) noexcept nogil:
    """Covers [0, total) with ranges that start at multiples of `grain`, in any order, maybe on one thread."""
    if total > grain and call.workers > 1:
        call.runtime.parallel_for(call.workers, task, context, total, grain)
    elif total > 0:
        task(context, 0, total, 0)


cdef inline void fail(Call* call, const char* code, int port, int64_t position, int axes) noexcept nogil:
    """Blames item `position`, counted over the first `axes` axes of input `port`. The lowest position wins."""
    call.runtime.report(call, Fault(code, position, port, axes, 0))


cdef inline void fail_with(
    Call* call, const char* code, int port, int64_t position, int axes, int64_t detail
) noexcept nogil:
    """As `fail`, with a number for `{detail}` in the message."""
    call.runtime.report(call, Fault(code, position, port, axes, detail))


cdef inline dict kernel(Run run, tuple streamed=(), object overwrites=None):
    """A kernel that writes its whole outputs and owns the threading.

    It takes the `streamed` inputs through `read` (every element at least once, so that a fused producer's
    faults surface) or `materialize`. Its first output may be given the memory of input `overwrites`.
    """
    return {"run": <size_t>run, "streamed": streamed, "overwrites": overwrites}


cdef inline dict producer(Run prepare, Fill fill, tuple streamed=(), Run run=NULL):
    """A kernel that fills any range of its one output, from any thread, and returns where the elements are.

    After a `fail` it still yields `count` elements. When it is not fused, `run`, if any, replaces the fills.
    """
    return {"prepare": <size_t>prepare, "fill": <size_t>fill, "run": <size_t>run, "streamed": streamed}


cdef inline dict view():
    """An op whose output is its first input's elements in another shape."""
    return {"is_view": True, "streamed": (0,)}
