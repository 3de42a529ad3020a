# The lines along the middle axis of [outer, length, inner], gathered a few at a time as rows of keys, and sorted.
#
# NumPy's SIMD loop does the sorting, but on integer keys: they have one sorted order, whatever the algorithm.

cimport numpy as cnp
from libc.stdint cimport int64_t

from abi.kernel cimport TILE, Call, Tensor
from numerics.axes cimport Layout, ceil_divide
from numerics.ordering cimport ASCENDING, ordinal, read_keys

cdef extern from "numpy/arrayobject.h":
    ctypedef int (*SortLoop "PyArray_SortFunc*")(void* keys, cnp.npy_intp count, void* array) noexcept nogil
    ctypedef struct PyArray_ArrFuncs:
        SortLoop sort[3]
    PyArray_ArrFuncs* PyDataType_GetArrFuncs(cnp.dtype)

cdef enum:
    KEYS_PER_THREAD = 8192  # The fewest that are worth one.
    COLUMNS = 16  # Columns are gathered this many at a time, to use whole cache lines.

cdef struct Lines:
    Layout layout
    int64_t together  # The most lines in one unit of work, at most TILE.
    int64_t units
    int64_t grain

cdef struct Unit:
    int64_t first  # Its first line, counted over [outer, inner].
    int64_t count
    int64_t start  # Its first element.


cdef inline SortLoop numpy_sort(int key_size) except NULL:
    cnp.import_array()
    return PyDataType_GetArrFuncs(cnp.PyArray_DescrFromType(cnp.NPY_INT32 if key_size == 4 else cnp.NPY_INT64)).sort[0]


cdef inline Lines plan_lines(const Call* call, Layout layout) noexcept nogil:
    """For a tensor that is not empty."""
    cdef Lines lines
    cdef int64_t units, together = max(TILE // layout.length, 1)
    if layout.inner == 1:
        units = ceil_divide(layout.outer, together)
    else:
        together = min(max(together, <int64_t>COLUMNS), layout.inner)
        if layout.outer == 1 and layout.length >= KEYS_PER_THREAD:
            together = min(together, ceil_divide(layout.inner, call.workers))
        units = layout.outer * ceil_divide(layout.inner, together)
    lines.layout, lines.together, lines.units = layout, together, units
    lines.grain = ceil_divide(KEYS_PER_THREAD, together * layout.length)
    return lines


cdef inline Unit unit_at(const Lines* lines, int64_t index) noexcept nogil:
    cdef Layout layout = lines.layout
    cdef int64_t slab, column, strips, row = index * lines.together
    if layout.inner == 1:
        return Unit(row, min(lines.together, layout.outer - row), row * layout.length)
    strips = ceil_divide(layout.inner, lines.together)
    slab, column = index // strips, index % strips * lines.together
    return Unit(
        slab * layout.inner + column,
        min(lines.together, layout.inner - column),
        slab * layout.length * layout.inner + column,
    )


cdef inline void read_lines(const Tensor* source, Layout layout, Unit unit, ordinal* keys) noexcept nogil:
    """Sets [unit.count, length] ASCENDING keys."""
    cdef ordinal[TILE] tile
    cdef int64_t i, row, rows, done = 0, most = TILE // layout.inner if unit.count == layout.inner else 1
    if layout.inner == 1:
        read_keys(source, unit.start, unit.count * layout.length, ASCENDING, keys)
        return
    while done < layout.length:
        rows = min(most, layout.length - done)
        read_keys(source, unit.start + done * layout.inner, rows * unit.count, ASCENDING, &tile[0])
        for row in range(rows):
            for i in range(unit.count):
                keys[i * layout.length + done + row] = tile[row * unit.count + i]
        done += rows
