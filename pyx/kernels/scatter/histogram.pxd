# Finds the bins of Histogram's values, as a streamed tensor of indices for the counts and scatters to read.
#
# Arithmetic only narrows the search: the bin is always decided by comparing the value with the edges themselves.

from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport INT64_MAX, INT64_MIN, int32_t, int64_t
from libc.string cimport memset

from abi.kernel cimport INT32, TILE, UINT64, Call, Tensor, fail, scratch, state
from numerics.widening cimport is_float, is_signed, read_as, read_many

cdef enum:
    CELLS_PER_EDGE = 4

ctypedef fused Key:
    double
    int64_t

# Cuts the finite range of the edges into equal cells.
cdef struct Grid:
    double low
    double scale
    double last_cell

cdef struct Bins:
    const Tensor* values
    int32_t count
    Grid grid
    double width  # If not 0, edge i is exactly i * width + grid.low, as np.linspace makes it, for all but the last.
    void* edges  # Keys, followed by `reach` that no smaller value reaches.
    int32_t* starts  # For each cell, the number of edges in earlier ones.
    int32_t reach  # A power of two above the most edges in one cell.
    bint has_integer_keys  # For integers that float64 would round.
    int64_t flip  # Puts unsigned ones in signed order.


cdef inline int32_t cell_of(double value, Grid grid) noexcept nogil:
    """Never falls as the value rises."""
    cdef double place = (value - grid.low) * grid.scale + 0.5
    place = place if place > 0 else 0
    return <int32_t>(place if place < grid.last_cell else grid.last_cell)


cdef inline int32_t inside_or(int32_t bin, int32_t is_inside, int32_t outside) noexcept nogil:
    """With a mask, since gcc would not vectorise the choice."""
    return bin & -is_inside | outside & ~-is_inside


cdef inline void find_even_bins(const Bins* bins, const double* values, int64_t count, int32_t* found) noexcept nogil:
    """Each cell is centred on an edge, so one comparison decides."""
    cdef Grid grid = bins.grid
    cdef double value, width = bins.width, high = (<const double*>bins.edges)[bins.count]
    cdef int32_t nearest, outside = bins.count
    cdef int64_t i
    for i in range(count):
        value = values[i]
        nearest = cell_of(value, grid)
        nearest -= value < nearest * width + grid.low
        found[i] = inside_or(nearest, (value >= grid.low) & (value <= high), outside)


cdef inline void search_bins(const Bins* bins, const Key* values, int64_t count, int32_t* found) noexcept nogil:
    """Bisects the edges in each value's cell. All the values take each step together, which needs no branch."""
    cdef const Key* edges = <const Key*>bins.edges
    cdef const int32_t* starts = bins.starts
    cdef Grid grid = bins.grid
    cdef Key low = edges[0], high = edges[bins.count]
    cdef int32_t step = bins.reach >> 1, outside = bins.count
    cdef int64_t i
    for i in range(count):
        found[i] = cell_of(<double>values[i], grid)
    for i in range(count):
        found[i] = starts[found[i]]
    while step:
        for i in range(count):
            found[i] += step & -<int32_t>(edges[found[i] + step - 1] <= values[i])
        step >>= 1
    for i in range(count):
        found[i] = inside_or(min(found[i], outside) - 1, (values[i] >= low) & (values[i] <= high), outside)


cdef inline const char* fill_bins(Call* finder, int64_t start, int64_t count, char* out) noexcept nogil:
    """A value in no bin gets their number."""
    cdef const Bins* bins = <Bins*>state(finder, sizeof(Bins))
    cdef int64_t[TILE] tile
    cdef const int64_t* integers
    cdef const double* floats
    cdef int64_t i
    if bins.has_integer_keys:
        integers = read_as(bins.values, start, count, &tile[0])
        for i in range(count):
            tile[i] = integers[i] ^ bins.flip
        search_bins(bins, <const int64_t*>tile, count, <int32_t*>out)
        return out
    floats = read_as(bins.values, start, count, <double*>tile)
    if bins.width != 0:
        find_even_bins(bins, floats, count, <int32_t*>out)
    else:
        search_bins(bins, floats, count, <int32_t*>out)
    return out


cdef inline bint try_even_bins(Bins* bins, const double* edges) noexcept nogil:
    cdef double width = (edges[bins.count] - edges[0]) / bins.count
    cdef Grid grid = Grid(edges[0], 1 / width, bins.count - 1)
    cdef int32_t i, is_even = 0 < width < INFINITY
    for i in range(bins.count):
        is_even &= (edges[i] == i * width + grid.low) & (cell_of(edges[i], grid) == i)
    if is_even:
        bins.grid, bins.width = grid, width
    return is_even


cdef inline bint index_edges(Call* call, Bins* bins, Key* edges) noexcept nogil:
    cdef int64_t i, first = 0, last = bins.count, cells = CELLS_PER_EDGE * bins.count + 1
    while first < last and <double>edges[first] == -INFINITY:
        first += 1
    while first < last and <double>edges[last] == INFINITY:
        last -= 1
    cdef double scale = (cells - 1) / (<double>edges[last] - <double>edges[first])
    bins.grid = Grid(<double>edges[first], scale, cells - 1) if 0 < scale < INFINITY else Grid(0, 0, 0)
    bins.starts = <int32_t*>scratch(call, cells + 1, sizeof(int32_t))
    if bins.starts == NULL:
        return False
    memset(bins.starts, 0, (cells + 1) * sizeof(int32_t))
    for i in range(bins.count + 1):
        bins.starts[cell_of(<double>edges[i], bins.grid) + 1] += 1
    bins.reach = 2
    for i in range(cells):
        while bins.reach <= bins.starts[i + 1]:
            bins.reach *= 2
        bins.starts[i + 1] += bins.starts[i]
    for i in range(bins.count + 1, bins.count + 1 + bins.reach):
        if Key is double:
            edges[i] = NAN
        else:
            edges[i] = INT64_MAX
    return True


cdef inline bint load_edges(Call* call, const Bins* bins, Key* edges) noexcept nogil:
    """Copies them, so that they stay as they were checked."""
    cdef const Key* found = read_many(call.inputs[1], 0, bins.count + 1, edges)
    cdef int64_t i
    for i in range(bins.count + 1):
        if Key is double:
            edges[i] = found[i]
        else:
            edges[i] = found[i] ^ bins.flip
    for i in range(bins.count + 1):
        if not edges[max(i - 1, 0)] <= edges[i]:
            fail(call, "unsorted_edges", 1, i, 1)
            return False
    return True


cdef inline bint stream_bins(Call* call, Call* finder, Tensor* indices) noexcept nogil:
    """Makes `indices` the bins of the call's values, with `finder` as their producer. False after a fault."""
    cdef const Tensor* values = call.inputs[0]
    cdef const Tensor* edges = call.inputs[1]
    cdef Bins* bins = <Bins*>state(finder, sizeof(Bins))
    indices[0] = values[0]
    indices.data, indices.producer, indices.dtype, indices.itemsize = NULL, finder, INT32, sizeof(int32_t)
    finder.fill = fill_bins
    bins.values, bins.count, bins.width, bins.has_integer_keys = values, edges.size - 1, 0, False
    bins.flip = 0 if is_signed(values.dtype) or is_signed(edges.dtype) else INT64_MIN
    bins.edges = scratch(call, 3 * edges.size + 1, sizeof(double))
    cdef double* floats = <double*>bins.edges
    if floats == NULL or not load_edges(call, bins, floats):
        return False
    # As in NumPy, a uint64 and a signed integer are compared as floats.
    cdef bint has_uint64 = values.dtype == UINT64 or edges.dtype == UINT64
    if not is_float(values.dtype) and not is_float(edges.dtype) and (bins.flip != 0 or not has_uint64):
        bins.has_integer_keys = max(fabs(floats[0]), fabs(floats[bins.count])) >= 2.0**53
    if bins.has_integer_keys:
        return load_edges(call, bins, <int64_t*>bins.edges) and index_edges(call, bins, <int64_t*>bins.edges)
    return try_even_bins(bins, floats) or index_edges(call, bins, floats)
