# Crossing between Python's objects and tensors.

from graphop.base.forks import import_module

cdef enum:
    SHORT_LITERAL = 8  # Lists this long are read here, at a tenth of NumPy's cost.
    SHORT_ARRAY = 32  # And arrays this long are converted here.
    NUMPY_TYPES = 24  # Those with a fixed type number. Others', as bfloat16's, are larger or -1.
    # An argument's kind is its Dtype, plus LITERAL if it may take another, or one of the rest.
    LITERAL = 16
    EMPTY_LITERAL = 32
    ABSENT = 33

cdef struct Argument:
    int kind
    int rank
    PyObject* given  # Borrowed: an array, unless it is a short literal.
    int64_t count  # Of a short literal's numbers.
    Number numbers[SHORT_LITERAL]

cdef Spares returned  # The small buffers of results that have died. The GIL guards it.
DTYPE_CODES = dtypes_by_name()
cdef dict DTYPE_NAMES = {code: name for name, code in DTYPE_CODES.items()}
cdef list descriptors = [None] * len(DTYPE_CODES)
cdef int[NUMPY_TYPES] BUILT_IN_CODES
for _number in range(NUMPY_TYPES):
    BUILT_IN_CODES[_number] = DTYPE_CODES.get(cnp.PyArray_DescrFromType(_number).name, -1)

cdef extern from "numpy/arrayobject.h":
    # Unlike NumPy's own declarations, these keep the caller's references.
    """
    #define new_array(descriptor, rank, shape, data, flags) PyArray_NewFromDescr( \\
        &PyArray_Type, (PyArray_Descr*)Py_NewRef(descriptor), rank, (npy_intp*)(shape), NULL, data, flags, NULL)
    """
    cnp.ndarray new_array(object descriptor, int rank, const int64_t* shape, void* data, int flags)


@cython.final
cdef class Memory:
    """Keeps a buffer alive for the arrays that use it."""
    cdef Buffer* buffer

    def __dealloc__(self):
        if self.buffer != NULL:
            drop_buffer(self.buffer, &returned)


cdef inline object descriptor_of(Dtype dtype):
    if descriptors[<int>dtype] is None:
        descriptors[<int>dtype] = dtypes.numpy_dtype(DTYPE_NAMES[dtype])
    return descriptors[<int>dtype]


cdef inline Dtype dtype_of(cnp.ndarray array) except *:
    cdef int number = cnp.PyArray_TYPE(array)
    return <Dtype>(BUILT_IN_CODES[number] if 0 <= number < NUMPY_TYPES else BFLOAT16)


cdef cnp.ndarray array_over(const Tensor* tensor, int flags, object keeper):
    """An array on the tensor's memory. `keeper` must keep that alive if the runtime does not own it."""
    cdef cnp.ndarray array = new_array(descriptor_of(tensor.dtype), tensor.rank, tensor.shape, tensor.data, flags)
    if tensor.buffer != NULL:
        keeper = Memory.__new__(Memory)
        (<Memory>keeper).buffer = <Buffer*>tensor.buffer
        atomic_add(&(<Buffer*>tensor.buffer).references, 1)
    cnp.set_array_base(array, keeper)
    return array


cdef cnp.ndarray new_like(const Tensor* tensor, Tensor* made):
    """An array on pooled memory, which `made` describes but does not own."""
    cdef int64_t size = tensor.size * tensor.itemsize
    made[0] = tensor[0]
    made.buffer = new_buffer(size, &returned)
    if made.buffer == NULL:
        raise InputError(f"there is no memory left for a copy of {size:,} bytes", "allocation_limit")
    made.data = contents(<Buffer*>made.buffer)
    try:
        return array_over(made, cnp.NPY_ARRAY_CARRAY, None)
    finally:
        drop_buffer(<Buffer*>made.buffer, &returned)


cdef cnp.ndarray large_copy(const Tensor* tensor, int64_t size):
    cdef Tensor copy
    cdef cnp.ndarray array = new_like(tensor, &copy)
    with nogil:
        copy_in_parallel(copy.data, tensor.data, size, usable_threads())
    return array


cdef Run make_contiguous = NULL


cdef cnp.ndarray contiguous_copy(cnp.ndarray array):
    """By the strided kernel, which transposes ten times as fast as NumPy."""
    global make_contiguous
    if make_contiguous == NULL:
        make_contiguous = strided_kernel("MAKE_CONTIGUOUS")
    cdef int64_t[MAX_RANK] shape, strides
    cdef Tensor source, copy
    source.shape = shape
    point_at(&source, array, dtype_of(array))
    memcpy(strides, cnp.PyArray_STRIDES(array), source.rank * sizeof(int64_t))
    cdef cnp.ndarray result = new_like(&source, &copy)
    cdef Tensor* ports[2]
    cdef Attr steps = Attr("strides", source.rank, &strides[0], NULL)
    cdef Runtime threads
    cdef Call call
    ports[0], ports[1], threads.parallel_for = &source, &copy, run_in_parallel
    call.inputs, call.outputs, call.attrs = &ports[0], &ports[1], &steps
    call.runtime, call.workers = &threads, usable_threads()
    with nogil:
        make_contiguous(&call)
    return result


cdef inline void replace_spare(int64_t capacity, Spares* spares) noexcept:
    """A frame that gives a small buffer away gets one back, which its next run would have to allocate."""
    cdef Buffer* buffer
    if capacity <= LARGE_BYTES and returned.count[size_class(capacity)]:
        buffer = new_buffer(capacity, &returned)
        if buffer != NULL:
            drop_buffer(buffer, spares)


cdef inline cnp.ndarray result_of(const Tensor* tensor, Spares* spares):
    """An array that shares its memory with nothing."""
    cdef int64_t size = tensor.size * tensor.itemsize
    if size > SMALL_BYTES and is_unshared(<Buffer*>tensor.buffer):
        if REUSES_BUFFERS:
            replace_spare((<Buffer*>tensor.buffer).capacity, spares)
        return array_over(tensor, cnp.NPY_ARRAY_CARRAY, None)
    if size > 2 * COPY_GRAIN:
        return large_copy(tensor, size)
    cdef cnp.ndarray array = new_array(descriptor_of(tensor.dtype), tensor.rank, tensor.shape, NULL, 0)
    memcpy(cnp.PyArray_DATA(array), tensor.data, size)
    return array


cdef inline void point_at(Tensor* tensor, cnp.ndarray array, Dtype dtype) noexcept:
    cdef int axis
    tensor.dtype, tensor.itemsize, tensor.rank, tensor.size = dtype, ITEMSIZES[<int>dtype], cnp.PyArray_NDIM(array), 1
    tensor.data = <char*>cnp.PyArray_DATA(array)
    for axis in range(tensor.rank):
        tensor.shape[axis] = cnp.PyArray_DIM(array, axis)
        tensor.size *= tensor.shape[axis]


cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(object number, int* overflow)


cdef inline int read_scalar(Number* number, object given) noexcept:
    """The dtype that a Python number takes by default, or -1 for anything harder."""
    cdef int overflow
    if type(given) is int:
        set_whole(number, PyLong_AsLongLongAndOverflow(given, &overflow))
        return -1 if overflow else INT32 if number.whole == <int32_t>number.whole else INT64
    if type(given) is float:
        set_real(number, <double>given)
        return FLOAT32
    set_whole(number, given is True)
    return BOOL if type(given) is bool else -1


cdef inline bint read_short_literal(Argument* argument, object given) except -1:
    cdef int dtype = -1, each
    cdef int64_t index
    argument.rank = type(given) is list or type(given) is tuple
    argument.count = len(given) if argument.rank else 1
    if not 0 < argument.count <= SHORT_LITERAL:
        return False
    for index in range(argument.count):
        each = read_scalar(&argument.numbers[index], given[index] if argument.rank else given)
        if each < 0:
            return False
        dtype = max(dtype, each)
    argument.kind = LITERAL + dtype
    return True


cdef inline bint is_clean_array(object given) except -1:
    if not cnp.PyArray_CheckExact(given):
        return False
    cdef int number = cnp.PyArray_TYPE(<cnp.ndarray>given)
    if not cnp.PyArray_ISBEHAVED_RO(<cnp.ndarray>given):
        return False
    if 0 <= number < NUMPY_TYPES:
        return BUILT_IN_CODES[number] >= 0
    return (<cnp.ndarray>given).descr is descriptor_of(BFLOAT16)


cdef inline int read_argument(Argument* argument, object given, list held) except -1:
    """An array that has to be made for it is added to `held`."""
    if isinstance(given, cnp.generic):
        given = cnp.PyArray_FROM_O(given)
        held.append(given)
    argument.given, argument.count, argument.rank = <PyObject*>given, 0, 0
    if given is None:
        argument.kind = ABSENT
    elif is_clean_array(given):
        argument.kind, argument.rank = dtype_of(<cnp.ndarray>given), cnp.PyArray_NDIM(<cnp.ndarray>given)
    elif not read_short_literal(argument, given):
        given, dtype, is_literal = take_in(given, keeps_strides=True)
        held.append(given)
        argument.given, argument.count, argument.rank = <PyObject*>given, 0, given.ndim
        argument.kind = DTYPE_CODES[dtype]
        if is_literal:
            argument.kind = LITERAL + argument.kind if given.size else EMPTY_LITERAL
    return 0


cdef bint point_at_strided(Tensor* tensor, cnp.ndarray array) noexcept:
    """The strides are kept after the shape, for which an input has room."""
    cdef int axis
    point_at(tensor, array, tensor.dtype)
    for axis in range(min(tensor.rank, 2)):
        tensor.shape[2 + axis] = cnp.PyArray_STRIDE(array, axis)
    tensor.strides = tensor.shape + 2
    return tensor.rank <= 2


cdef inline bint bind_argument(
    Step* entry, Tensor* tensor, Argument* argument, bint may_be_strided, list held
) except -1:
    """Gives an input slot the argument's values in the slot's dtype, if they fit it."""
    cdef Dtype dtype = tensor.dtype, found
    cdef bint is_simple = dtype < FLOAT16 or dtype == FLOAT32 or dtype == FLOAT64
    cdef const char* source
    cdef Number number
    cdef int64_t index
    given = <object>argument.given
    tensor.strides = NULL
    if argument.count and is_simple:
        tensor.shape[0] = tensor.size = argument.count
        for index in range(argument.count):
            entry.operands[tensor.rank + index] = &argument.numbers[index]
        return pack(entry)
    if argument.count:
        given = take_in(given).array
    found = dtype_of(<cnp.ndarray>given)
    if not cnp.PyArray_IS_C_CONTIGUOUS(given):
        if may_be_strided and found == dtype and argument.rank <= 2 and cnp.PyArray_NBYTES(given) > LARGE_BYTES:
            return point_at_strided(tensor, given) and tensor.rank == argument.rank
        limits.check_allocation(given.nbytes)
        given = contiguous_copy(given) if given.nbytes > LARGE_BYTES else given.copy()
    if found != dtype and is_simple and cnp.PyArray_SIZE(<cnp.ndarray>given) <= SHORT_ARRAY:
        point_at(tensor, <cnp.ndarray>given, dtype)
        source = tensor.data
        if not allocate(entry, tensor):
            return False
        for index in range(tensor.size):
            load_number(&number, found, source + index * ITEMSIZES[<int>found])
            if not store_number(&number, dtype, tensor.data + index * tensor.itemsize):
                return False
        return True
    if found != dtype:
        given = dtypes.convert(given, DTYPE_NAMES[dtype])
    if <PyObject*>given != argument.given:
        held.append(given)
    point_at(tensor, <cnp.ndarray>given, dtype)
    if BOOL < dtype < FLOAT16 and tensor.size <= MAX_RANK:
        # It may hold axes, which another thread must not change between the spec's checks and the kernel.
        source = tensor.data
        if not allocate(entry, tensor):
            return False
        memcpy(tensor.data, source, tensor.size * tensor.itemsize)
    # Another thread may have reshaped the array since it chose this program.
    return tensor.rank == argument.rank
