# SampleNeighbors: draws edges from rows of a CSR graph. Draw j for the i-th row uses position i * num_samples + j.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from abi.kernel cimport (
    ALL_AXES, FLOAT32, TILE, Call, Tensor, attr, fail, fail_with, integer_at, kernel, parallel_for, scratch,
)
from kernels.random.bounded cimport draw_bounded
from kernels.random.distinct cimport Slot, pick_by_hashing, pick_from_table, slot_bits
from numerics.draws cimport Seeding, prepare_seeding
from numerics.exponential cimport bits_of_double, double_from
from numerics.indices cimport prefetch_row
from numerics.philox cimport fill_uniform_doubles

cdef enum:
    OFFSETS, ROWS, NUM_SAMPLES, WEIGHTS, SEED  # The ports.

cdef enum:
    CHUNK_ROWS = 256  # Their offsets are read together, so that the cache misses overlap.
    TABLE_DEGREE = 2048  # Up to here, distinct edges come from a table of all the row's edges, and beyond by hashing.
    AHEAD = 8  # Rows between asking for their weights and using them.
    GRAIN = 8 * TILE  # The fewest draws worth a thread.

cdef struct Job:
    Call* call
    Seeding seeding
    int64_t samples
    int64_t edges
    bint replace
    int64_t most_degree  # Of the rows asked for, if there are weights.
    char* workspaces
    int64_t workspace_bytes

cdef struct Chunk:
    int64_t start
    int64_t count
    int64_t firsts[CHUNK_ROWS]
    int64_t degrees[CHUNK_ROWS]


cdef void read_chunk(const Job* job, int64_t start, int64_t stop, Chunk* chunk) noexcept nogil:
    """A row that is at fault is reported, and has no edges."""
    cdef Tensor offsets = job.call.inputs[OFFSETS][0], rows = job.call.inputs[ROWS][0]
    cdef int64_t i, row, first, end, edges = job.edges
    chunk.start, chunk.count = start, min(stop - start, <int64_t>CHUNK_ROWS)
    for i in range(chunk.count):
        row, first, end = integer_at(&rows, start + i), 0, 0
        if not 0 <= row < offsets.size - 1:
            fail_with(job.call, "index_out_of_range", ROWS, start + i, ALL_AXES, offsets.size - 1)
        else:
            first, end = integer_at(&offsets, row), integer_at(&offsets, row + 1)
            if not 0 <= first <= end <= edges:
                fail_with(job.call, "bad_offsets", ROWS, start + i, ALL_AXES, edges)
                first = end = 0
        chunk.firsts[i], chunk.degrees[i] = first, end - first


cdef void draw_distances(const Job* job, const Chunk* chunk, int64_t* out) noexcept nogil:
    """Each draw's place among the edges that are left to it: all of its row's, or those not yet drawn."""
    cdef uint64_t lasts[TILE]
    cdef int64_t i, run, count, filled, last, samples = job.samples, row = 0, sample = 0, shrinks = not job.replace
    cdef int64_t position = (job.call.first_row + chunk.start) * samples, left = chunk.count * samples
    while left > 0:
        count, filled = min(left, <int64_t>TILE), 0
        if samples == 1:
            for i in range(count):
                lasts[i] = max(chunk.degrees[i] - 1, 0)
        while samples > 1 and filled < count:
            run, last = min(samples - sample, count - filled), chunk.degrees[row] - 1 - shrinks * sample
            for i in range(run):
                lasts[filled + i] = max(last - shrinks * i, 0)
            filled, sample = filled + run, sample + run
            if sample == samples:
                row, sample = row + 1, 0
        draw_bounded(job.call, &job.seeding, position, count, lasts, 1, <uint64_t*>out)
        position, left, out = position + count, left - count, out + count


cdef void draw_evenly(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef int32_t table[TABLE_DEGREE]
    cdef int64_t row, i, first, degree, drawn, tabled = 0, samples = job.samples
    cdef int64_t* out = <int64_t*>job.call.outputs[0].data + start * samples
    cdef Chunk chunk
    while start < stop:
        read_chunk(job, start, stop, &chunk)
        draw_distances(job, &chunk, out)
        start += chunk.count
        if samples == 1:
            for row in range(chunk.count):
                out[row] = out[row] + chunk.firsts[row] if chunk.degrees[row] else -1
            out += chunk.count
            continue
        for row in range(chunk.count):
            first, degree = chunk.firsts[row], chunk.degrees[row]
            drawn = samples if job.replace and degree else min(samples, degree)
            if not job.replace and degree > TABLE_DEGREE:
                pick_by_hashing(out, drawn, <Slot*>(job.workspaces + worker * job.workspace_bytes))
            elif not job.replace:
                while tabled < degree:
                    table[tabled] = tabled
                    tabled += 1
                pick_from_table(out, drawn, table)
            for i in range(samples):
                out[i] = out[i] + first if i < drawn else -1
            out += samples


cdef inline bint build_tree(const floating* weights, int64_t degree, double scale, double* tree) noexcept nogil:
    """Node i is the sum of nodes 2i and 2i + 1, and the leaves start at `degree`. False for a bad weight."""
    cdef int64_t i, valid = 0
    cdef double weight
    for i in range(degree):
        weight = weights[i]
        tree[degree + i] = weight * scale
        valid += (weight >= 0) & (weight < INFINITY)
    for i in range(degree - 1, 0, -1):
        tree[i] = tree[2 * i] + tree[2 * i + 1]
    return valid == degree


cdef bint weigh_edges(const Job* job, int64_t first, int64_t degree, double* tree) noexcept nogil:
    """Returns whether there is a tree to draw from."""
    cdef const Tensor* weights = job.call.inputs[WEIGHTS]
    cdef bint is_valid
    cdef int64_t i
    cdef double scale = 1
    if not 0 < degree <= job.most_degree:  # It is more only if the input changed under us.
        return False
    for _ in range(2):
        if weights.dtype == FLOAT32:
            is_valid = build_tree(<const float*>weights.data + first, degree, scale, tree)
        else:
            is_valid = build_tree(<const double*>weights.data + first, degree, scale, tree)
        if not is_valid or 2.0 ** -900 < tree[1] < INFINITY:
            break
        scale = 2.0 ** -64 if tree[1] > 1 else 2.0 ** 900  # A power of two, to bring the total within range.
    for i in range(0 if is_valid else degree):
        if not 0 <= tree[degree + i] < INFINITY:
            fail(job.call, "invalid_weight", WEIGHTS, first + i, ALL_AXES)
            break
    return is_valid


cdef inline int64_t find_leaf(const double* tree, int64_t degree, double uniform) noexcept nogil:
    """Never one of weight 0, however the sums rounded."""
    cdef double left, target = uniform * tree[1]
    cdef int64_t node = 1, goes_right
    while node < degree:
        left = tree[2 * node]
        goes_right = (target >= left) & (tree[2 * node + 1] > 0)
        target -= double_from(bits_of_double(left) & -goes_right)
        node = 2 * node + goes_right
    return node


cdef inline void remove_leaf(double* tree, int64_t node) noexcept nogil:
    """Adds up its ancestors afresh, since subtracting a heavy edge would leave its rounding error behind."""
    cdef double total = 0
    while node > 1:
        tree[node] = total
        total, node = total + tree[node ^ 1], node >> 1
    tree[1] = total


cdef void draw_by_weight(void* context, int64_t start, int64_t stop, int worker) noexcept nogil:
    cdef const Job* job = <const Job*>context
    cdef const Tensor* weights = job.call.inputs[WEIGHTS]
    cdef double* tree = <double*>(job.workspaces + worker * job.workspace_bytes)
    cdef int64_t row, ahead, i, leaf, degree, samples = job.samples, used = 0, made = 0
    cdef int64_t position = (job.call.first_row + start) * samples, end = (job.call.first_row + stop) * samples
    cdef int64_t* out = <int64_t*>job.call.outputs[0].data + start * samples
    cdef double uniforms[TILE]
    cdef bint has_tree
    cdef Chunk chunk
    while start < stop:
        read_chunk(job, start, stop, &chunk)
        for row in range(chunk.count):
            ahead, degree = min(row + AHEAD, chunk.count - 1), chunk.degrees[row]
            prefetch_row(weights.data + chunk.firsts[ahead] * weights.itemsize, chunk.degrees[ahead] * weights.itemsize)
            has_tree = weigh_edges(job, chunk.firsts[row], degree, tree)
            for i in range(samples):
                if used == made:
                    position += made
                    used, made = 0, min(end - position, <int64_t>TILE)
                    fill_uniform_doubles(&job.seeding.source.stream, position, made, uniforms)
                out[i] = -1
                if has_tree and tree[1] > 0:
                    leaf = find_leaf(tree, degree, uniforms[used])
                    out[i] = chunk.firsts[row] + leaf - degree
                    if not job.replace and i + 1 < samples:
                        remove_leaf(tree, leaf)
                used += 1
            out += samples
        start += chunk.count


cdef int64_t find_most_degree(const Job* job, int64_t rows) noexcept nogil:
    cdef int64_t i, start = 0, most = 0
    cdef Chunk chunk
    while start < rows:
        read_chunk(job, start, rows, &chunk)
        for i in range(chunk.count):
            most = max(most, chunk.degrees[i])
        start += chunk.count
    return most


cdef void sample_neighbors(Call* call) noexcept nogil:
    cdef const Tensor* offsets = call.inputs[OFFSETS]
    cdef const Tensor* weights = call.inputs[WEIGHTS]
    cdef int64_t rows = call.inputs[ROWS].size, draw_cost = 1
    cdef Job job
    job.call, job.replace, job.workspace_bytes = call, attr(call, "replace", False), 0
    job.samples, job.edges = call.outputs[0].shape[1], integer_at(offsets, offsets.size - 1)
    prepare_seeding(&job.seeding, call, SEED)
    if weights != NULL and weights.size != job.edges:
        fail_with(call, "weight_for_each_edge", OFFSETS, offsets.size - 1, ALL_AXES, weights.size)
        return
    if weights != NULL:
        job.most_degree, draw_cost = find_most_degree(&job, rows), 8
        job.workspace_bytes = (job.most_degree // 4 + 1) * 64  # Twice as many doubles, in whole cache lines.
    elif rows > 0 and job.samples != 1 and not job.replace:
        job.workspace_bytes = sizeof(Slot) << slot_bits(min(job.samples, job.edges))
    job.workspaces = <char*>scratch(call, call.workers, job.workspace_bytes) if job.workspace_bytes else NULL
    if job.workspaces != NULL or job.workspace_bytes == 0:
        parallel_for(
            call, draw_evenly if weights == NULL else draw_by_weight, &job, rows,
            GRAIN // draw_cost // max(job.samples, 1) + 1,
        )


KERNELS = {"SampleNeighbors": kernel(sample_neighbors)}
