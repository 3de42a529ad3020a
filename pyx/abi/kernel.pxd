# The interface between the runtime and every built-in kernel; docs/architecture.md explains it.
#
# A kernel is called once its spec's checks have passed, with its outputs shaped and allocated.
# Tensors are aligned, and contiguous unless it says otherwise. A kernel neither allocates nor raises, and holds no
# lock across `read` or `parallel_for`, from which Ctrl-C may leave it.

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport malloc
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
    #define KERNEL_CAPSULE "graphop.Kernel.2"
    #define kernel_state(call, size) ({ \\
        _Static_assert((size) <= sizeof((call)->state), "a kernel's state is larger than Call.state"); \\
        (void*)(call)->state; \\
    })
    """
    const int VECTOR_BYTES
    const char* KERNEL_CAPSULE  # Its number is the version of this interface.
    # Memory that lasts from a producer's `prepare` to its `fill`. A size that is too large does not compile.
    void* state "kernel_state" (const Call* call, size_t size) noexcept nogil

cdef enum:
    MAX_RANK = 64
    TILE = 1024  # The most elements in a read and, by default, in a fill. A few tiles fit the L1 cache together.
    MAX_ITEMSIZE = 16
    ALL_AXES = -1
    END_OF_CHAIN = -1
    UNWATCHED_GRAINS = 1024  # The most work between chances for Ctrl-C.

# Only this enum orders the dtypes: Python knows them by name.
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
    DTYPE_COUNT

ctypedef void (*Run)(Call* call) noexcept nogil
ctypedef const char* (*Fill)(Call* call, int64_t start, int64_t count, char* out) noexcept nogil
ctypedef void (*Task)(void* context, int64_t start, int64_t stop, int worker) noexcept nogil
# Computes `count` elements, any number, from those of up to three inputs. `out` may be one of them. It returns
# true if an element may be at fault, and `fill` is then called to say which.
ctypedef bint (*Loop)(char* out, const char* x, const char* y, const char* z, int64_t count) noexcept nogil
# The Loop for the call's dtypes and attrs, or NULL. Bit i of `scalars` says that input i is one element to repeat.
ctypedef Loop (*FindLoop)(const Call* call, int scalars) noexcept nogil

# One op of a chain, which combines a running value with an operand.
cdef struct Link:
    int code  # The kernel's own, or END_OF_CHAIN.
    bint is_scalar
    char** operand

# If the call can be a link, sets its code and gives the Loop that runs such chains, whose inputs are the first running
# value and the links. Bit i of `running` says that input i is the running value. A chain never fails.
ctypedef Loop (*FindLink)(const Call* call, int running, Link* link) noexcept nogil

cdef struct Tensor:
    char* data  # NULL while a fused producer stands in for it.
    int64_t* shape
    int64_t size
    int rank
    int itemsize
    Dtype dtype
    # In a region, `data` holds only the rows that are being filled, at their usual offsets, and none in `prepare`.
    bint is_tile
    bint is_grouped  # Whether these ids have been sorted as the call's own Grouping asked.
    Call* producer
    void* buffer  # The runtime's own.
    # In bytes, or NULL if it is contiguous. Only an input named in `strided` has any, and only with one or two axes.
    const int64_t* strides
    const char* next_round  # In a loop, its next round's elements if they are made already, to prefetch by. Or NULL.

cdef struct Attr:
    const char* name
    int64_t count  # The length of a list, and otherwise 1.
    const int64_t* integers  # Each an int, a bool, a Dtype, or a string's place among its choices.
    const double* reals  # Each an int or a float.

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
    const Tensor* picks  # If not NULL, these are the rows, unchecked. `find` must be given any that is out of range.
    int64_t row_count

# A scatter may offer this after a run: it would be faster, and give the same bits, if each run of `span` items were
# sorted stably by `id >> shift`. A loop whose ids never change does that once.
cdef struct Grouping:
    int64_t span  # Or 0 if there is no offer.
    int shift
    int64_t groups

cdef struct Runtime:
    void (*parallel_for)(int workers, Task task, void* context, int64_t total, int64_t grain) noexcept nogil
    void* (*scratch)(Call* call, int64_t count, int64_t itemsize) noexcept nogil
    bint (*materialize)(Call* call, Tensor* tensor) noexcept nogil
    bint (*allocate)(Call* call, Tensor* output) noexcept nogil
    bint (*borrow)(Call* call, int64_t offset) noexcept nogil
    void (*report)(Call* call, Fault fault) noexcept nogil

cdef struct Kernel:
    Run prepare
    Fill fill
    Run run
    FindLoop find_loop
    FindLink find_link
    const void* variant

cdef struct Call:
    Tensor** inputs  # In the spec's order: NULL where left out, and a dynamic port's tensors in line.
    Tensor** outputs
    int input_count
    int workers  # A task's `worker` is below this.
    # A region may pass a range of the rows, which the spec's `independent_axes` count, as if they were all.
    # This is the first of them, for a kernel whose results depend on their position, as draws do.
    int64_t first_row
    Attr* attrs  # Ends with a NULL name. An attr that is null is left out.
    Stream* stream  # A stateful op draws from here and advances it; the runtime commits it.
    Fill fill
    const void* variant  # From the kernel's record, for ops that share their functions.
    int64_t grain  # The fewest elements of a producer worth a thread; `prepare` may change it.
    int64_t longest_fill  # TILE, unless `prepare` raises it.
    int64_t state[32]  # Reached through `state`.
    Lookup lookup
    Grouping grouping
    Fault fault
    const Runtime* runtime
    void* scratches  # The runtime's own.


cdef inline int itemsize_of(Dtype dtype) noexcept nogil:
    if dtype in (BOOL, INT8, UINT8):
        return 1
    if dtype in (INT16, UINT16, FLOAT16, BFLOAT16):
        return 2
    return 4 if dtype in (INT32, UINT32, FLOAT32) else 16 if dtype == COMPLEX128 else 8


cdef inline dict dtypes_by_name():
    return {
        "bool": BOOL, "int8": INT8, "int16": INT16, "int32": INT32, "int64": INT64,
        "uint8": UINT8, "uint16": UINT16, "uint32": UINT32, "uint64": UINT64,
        "float16": FLOAT16, "bfloat16": BFLOAT16, "float32": FLOAT32, "float64": FLOAT64,
        "complex64": COMPLEX64, "complex128": COMPLEX128,
    }


cdef inline const Attr* find_attr(const Call* call, const char* name) noexcept nogil:
    """NULL if it is null, or if the op shares this kernel and has no such attr."""
    cdef const Attr* entry = call.attrs
    while entry.name != NULL and strcmp(entry.name, name) != 0:
        entry += 1
    return entry if entry.name != NULL else NULL


cdef inline int64_t attr(const Call* call, const char* name, int64_t absent) noexcept nogil:
    cdef const Attr* found = find_attr(call, name)
    return absent if found == NULL else found.integers[0]


cdef inline double real_attr(const Call* call, const char* name, double absent) noexcept nogil:
    cdef const Attr* found = find_attr(call, name)
    return absent if found == NULL else found.reals[0]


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
    """Memory, aligned to 64 bytes, until the step ends. On NULL, the kernel just returns. Not for tasks.

    In a loop's region, a producer's lasts until a later `prepare` asks for more, so a table can serve every round.
    """
    return call.runtime.scratch(call, count, itemsize)


cdef inline bint allocate_output(Call* call, int port) noexcept nogil:
    """For an output with a size of `_`, once the kernel has set that in its shape. On False, it just returns."""
    return call.runtime.allocate(call, call.outputs[port])


cdef inline bint borrow(Call* call, int64_t offset) noexcept nogil:
    """Makes the output the first input's own memory, from `offset` bytes on. On False, the kernel copies instead."""
    return call.runtime.borrow(call, offset)


cdef inline void parallel_for(Call* call, Task task, void* context, int64_t total, int64_t grain) noexcept nogil:
    """Covers [0, total) with ranges that start at multiples of `grain`, in any order, maybe on one thread."""
    if total > grain and (call.workers > 1 or total // UNWATCHED_GRAINS > grain):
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


cdef inline object record(str kind, Kernel functions, tuple streamed, object overwrites, tuple strided):
    from graphop._kernels import Kernel as Record
    cdef Kernel* kept = <Kernel*>malloc(sizeof(Kernel))  # For good, as a module is never unloaded.
    if kept == NULL:
        raise MemoryError
    kept[0] = functions
    capsule = PyCapsule_New(kept, KERNEL_CAPSULE, NULL)
    return Record(kind, capsule, streamed, overwrites, functions.find_loop != NULL, strided)


cdef inline object kernel(
    Run run, tuple streamed=(), object overwrites=None, const void* variant=NULL, tuple strided=()
):
    """A kernel that writes its whole outputs and owns the threading.

    It takes the inputs named in `streamed` through `read` (every element at least once, so that a fused producer's
    faults surface) or `materialize`. Its first output may be given the memory of the input named `overwrites`.
    """
    return record("kernel", Kernel(NULL, NULL, run, NULL, NULL, variant), streamed, overwrites, strided)


cdef inline object producer(
    Run prepare, Fill fill, tuple streamed=(), Run run=NULL, FindLoop find_loop=NULL, const void* variant=NULL,
    tuple strided=(), FindLink find_link=NULL,
):
    """A kernel that fills any range of its one output, from any thread, and returns where the elements are.

    After a `fail` it still yields `count` elements. When it is not fused, `run`, if any, replaces the fills.
    A `streamed` of "*" names every input.
    """
    return record("producer", Kernel(prepare, fill, run, find_loop, find_link, variant), streamed, None, strided)


cdef inline object view(str source):
    """An op whose output is the elements of its first input, `source`, in another shape."""
    return record("view", Kernel(NULL, NULL, NULL, NULL, NULL, NULL), (source,), None, ())
