# Normal draws by the Box-Muller transform, plain and truncated.

from cython cimport floating
from libc.math cimport M_PI, fmaf, sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from numerics.exponential cimport bits_of_double, double_from, line32, log32_normal, log64_normal
from numerics.halves cimport bits_of, float_from, is_half, round_to_halves
from abi.kernel cimport FLOAT64, TILE, VECTOR_BYTES, Call, kernel, producer, state
from kernels.random.stateful cimport draw_next
from numerics.draws cimport Retry, Seeding, Source, fill_draws, prepare_seeding, source_picks, source_words
from numerics.philox cimport uniform_at, uniform_float
from numerics.waves cimport waves64

cdef extern from *:
    const bint HAS_FMA "(VECTOR_BYTES > 16)"

cdef enum:
    BLOCK_BYTES = 16  # A block of Philox makes as many bytes of draws: four float32 or two float64.
    BLOCKS_PER_TRUNCATED = 64  # What TensorFlow sets aside for each truncated draw.
    BATCH = 256  # Blocks made at a time.
    GRAIN = 16 * TILE  # A draw costs about twice what a uniform one does.

cdef struct Normals:
    Seeding seeding
    bint is_truncated


cdef inline float exact_line(float offset, float slope, float x) noexcept nogil:
    """Only for operands with which FMA changes no bit."""
    return fmaf(slope, x, offset) if HAS_FMA else line32(offset, slope, x)


cdef inline floating quarter_turns(floating turns) noexcept nogil:
    """The nearest whole number of them, plus a constant that leaves that number in the low bits."""
    if floating is float:
        return exact_line(3 << 22, 4, turns)
    else:
        return <double>(3LL << 51) + 4 * turns


cdef inline floating reduce_angle(floating angle, floating quadrant) noexcept nogil:
    """To [-pi/4, pi/4], for an angle from 0 to 2 pi and its `quarter_turns`. pi/2 comes in two parts."""
    cdef floating quarters = quadrant - quarter_turns(<floating>0)
    if floating is float:
        return exact_line(exact_line(angle, -1.5707964897155762, quarters), 1.6292068e-07, quarters)
    else:
        return (angle - 1.5707963267948966 * quarters) - 6.123233995736766e-17 * quarters


cdef inline void sincos32(float x, float quadrant, float* sine, float* cosine) noexcept nogil:
    """Of the angle that `reduce_angle` made x of. The polynomials are fits on [-pi/4, pi/4]."""
    cdef uint32_t is_odd = bits_of(quadrant) << 31, is_late = (bits_of(quadrant) & 2U) << 30  # As signs.
    cdef float z = x * x
    cdef float odd = x + x * z * line32(-0.16666655, line32(0.008332165, -0.00019515869, z), z)
    cdef float even = line32(1, line32(-0.5, line32(0.041666646, line32(-0.0013887341, 2.4435758e-05, z), z), z), z)
    sine[0] = float_from(bits_of(even if <int32_t>is_odd < 0 else odd) ^ is_late)
    cosine[0] = float_from(bits_of(odd if <int32_t>is_odd < 0 else even) ^ is_late ^ is_odd)


cdef inline void sincos64(double x, double quadrant, double* sine, double* cosine) noexcept nogil:
    cdef uint64_t is_odd = bits_of_double(quadrant) << 63, is_late = (bits_of_double(quadrant) & 2U) << 62
    cdef double odd, even
    waves64(x, &odd, &even)
    sine[0] = double_from(bits_of_double(even if <int64_t>is_odd < 0 else odd) ^ is_late)
    cosine[0] = double_from(bits_of_double(odd if <int64_t>is_odd < 0 else even) ^ is_late ^ is_odd)


cdef inline float positive_uniform(uint32_t word) noexcept nogil:
    """In place of 0, the word's nine spare bits pick a point in the uniform's first step, so the tail goes on."""
    cdef float step = 2.0 ** -23
    return max(uniform_float(word), float_from(bits_of(step) | word >> 9 | 1U << 13) - step)


cdef inline float angle_of(float turns) noexcept nogil:
    """Multiplied in float64, as in TensorFlow: the angle's last bit is worth up to 3e-6 in a draw.

    With FMA, 2 pi in two parts gives the same bits for each of the 2**23 uniforms.
    """
    if HAS_FMA:
        return fmaf(turns, 6.28318548, turns * <float>-1.74845553e-07)
    return <float>(2.0 * M_PI * <double>turns)


cdef inline int whole_vectors(int blocks) noexcept nogil:
    """Rounds up to what fills two vectors, which is quicker than leaving a few pairs to scalar code."""
    return (blocks + VECTOR_BYTES // 8 - 1) & -(VECTOR_BYTES // 8)


cdef void box_muller(const uint32_t* words, int64_t blocks, floating* out) noexcept nogil:
    """Each loop is short, so that the CPU overlaps several iterations, which are long chains of operations."""
    cdef int64_t i, pairs = blocks * BLOCK_BYTES // <int64_t>(2 * sizeof(floating))
    cdef floating[2 * BATCH] radii, quadrants, angles
    cdef floating turns, radius, sine, cosine
    for i in range(pairs):
        if floating is float:
            radii[i], turns = positive_uniform(words[2 * i]), uniform_float(words[2 * i + 1])
            angles[i] = angle_of(turns)
        else:
            radii[i], turns = max(uniform_at(words, 2 * i), 2.0 ** -53), uniform_at(words, 2 * i + 1)
            angles[i] = 2.0 * M_PI * turns
        quadrants[i] = quarter_turns(turns)
        angles[i] = reduce_angle(angles[i], quadrants[i])
    for i in range(pairs):
        if floating is float:
            radii[i] = <float>-2 * log32_normal(radii[i])
        else:
            radii[i] = -2.0 * log64_normal(radii[i])
    for i in range(pairs):
        if floating is float:
            radius = sqrtf(radii[i])
            sincos32(angles[i], quadrants[i], &sine, &cosine)
        else:
            radius = sqrt(radii[i])
            sincos64(angles[i], quadrants[i], &sine, &cosine)
        out[2 * i], out[2 * i + 1] = radius * sine, radius * cosine


cdef void refine_near_two(const uint32_t* words, int64_t count, float* draws) noexcept nogil:
    """A last bit there decides which draws are kept. Float64 functions nearly always round as TensorFlow's do."""
    cdef float margin = 1e-6, radius, turns
    cdef double waves[2]
    cdef double quadrant
    cdef uint32_t near = 0
    cdef int64_t i
    for i in range(count):
        near |= abs(abs(draws[i]) - <float>2) < margin
    for i in range(count if near else 0):
        if abs(abs(draws[i]) - <float>2) < margin:
            radius = sqrtf(<float>-2 * <float>log64_normal(positive_uniform(words[i & ~1])))
            turns = uniform_float(words[i | 1])
            quadrant = quarter_turns(<double>turns)
            sincos64(reduce_angle(<double>angle_of(turns), quadrant), quadrant, &waves[0], &waves[1])
            draws[i] = radius * <float>waves[i & 1]


cdef void draw_normals(const Source* source, int64_t first, int64_t blocks, floating* out) noexcept nogil:
    cdef uint32_t words[4 * BATCH]
    source_words(source, 4 * first, 4 * blocks, words)
    box_muller(words, blocks, out)


cdef void draw_picked(
    const Source* source, int64_t first, const uint32_t* picks, int blocks, Retry retry, floating* out
) noexcept nogil:
    cdef uint32_t words[4 * BATCH]
    source_picks(source, first, picks, blocks, retry, words)
    box_muller(words, whole_vectors(blocks), out)
    if floating is float:
        refine_near_two(words, 4 * blocks, out)


cdef int find_outside(const floating* draws, int groups, uint32_t* found) noexcept nogil:
    """Lists the groups that hold a draw outside (-2, 2), and returns how many there are."""
    cdef int size = BLOCK_BYTES // sizeof(floating), count = 0, group, j
    cdef uint32_t outside
    for group in range(groups):
        outside = 0
        for j in range(size):
            outside |= abs(draws[group * size + j]) >= 2
        found[group] = outside
    for group in range(groups):
        outside, found[count] = found[group], group
        count += outside
    return count


cdef void draw_truncated(const Source* source, int64_t first, int groups, floating* out) noexcept nogil:
    """Each group, a block's worth of output, keeps the first draws inside (-2, 2) from its own run of blocks."""
    cdef uint32_t size = BLOCK_BYTES // sizeof(floating), have, j
    cdef Retry retry = Retry(0, BLOCKS_PER_TRUNCATED * size, 0)
    cdef uint32_t picks[BATCH]
    cdef uint32_t filled[BATCH]
    cdef floating draws[4 * BATCH]
    cdef int i, waiting, still, group
    for group in range(groups):
        picks[group] = group
    draw_picked(source, first, picks, groups, retry, out)
    waiting = find_outside(out, groups, picks)
    for i in range(waiting):
        memcpy(draws + i * size, out + picks[i] * size, BLOCK_BYTES)
        filled[i] = 0
    while waiting > 0:
        still = 0
        for i in range(waiting):
            group, have = picks[i], filled[i]
            for j in range(size):
                # Once the group is full, what is left is written back to where it came from.
                (out + group * size + have if have < size else draws + i * size + j)[0] = draws[i * size + j]
                have += abs(draws[i * size + j]) < 2
            picks[still], filled[still] = picks[i], have
            still += have < size
        waiting, retry.offset = still, retry.offset + 1
        draw_picked(source, first, picks, waiting, retry, draws)


cdef void draw_range(Call* call, const Source* source, int64_t start, int64_t count, floating* out) noexcept nogil:
    """Draws come in whole blocks, so those at the ends of a ragged range pass through a spare tile."""
    cdef const Normals* normals = normals_of(call)
    cdef int64_t size = BLOCK_BYTES // sizeof(floating), skipped, made, blocks
    cdef floating spare[4 * BATCH]
    cdef floating* place
    while count > 0:
        skipped = start % size
        made = min(count, BATCH * size - skipped)
        blocks = whole_vectors((skipped + made + size - 1) // size)
        place = out if made == blocks * size else &spare[0]
        if normals.is_truncated:
            draw_truncated(source, start // size, blocks, place)
        else:
            draw_normals(source, start // size, blocks, place)
        if place != out:
            memcpy(out, spare + skipped, made * sizeof(floating))
        start, count, out = start + made, count - made, out + made


cdef inline Normals* normals_of(const Call* call) noexcept nogil:
    return <Normals*>state(call, sizeof(Normals))


cdef void draw(Call* call, const Source* source, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef float floats[TILE]
    if is_half(call.outputs[0].dtype):
        draw_range(call, source, start, count, &floats[0])
        round_to_halves(call.outputs[0].dtype, floats, count, <uint16_t*>out)
    elif call.outputs[0].dtype == FLOAT64:
        draw_range(call, source, start, count, <double*>out)
    else:
        draw_range(call, source, start, count, <float*>out)


cdef const char* fill(Call* call, int64_t start, int64_t count, char* out) noexcept nogil:
    cdef int per_block = 2 if call.outputs[0].dtype == FLOAT64 else 4
    return fill_draws(call, &normals_of(call).seeding, draw, per_block, start, count, out)


cdef void prepare_plain(Call* call) noexcept nogil:
    prepare_seeding(&normals_of(call).seeding, call, 1)
    normals_of(call).is_truncated = False
    call.grain = GRAIN


cdef void prepare_truncated(Call* call) noexcept nogil:
    prepare_plain(call)
    normals_of(call).is_truncated = True


cdef void next_plain(Call* call) noexcept nogil:
    normals_of(call).is_truncated = False
    draw_next(call, draw)


cdef void next_truncated(Call* call) noexcept nogil:
    normals_of(call).is_truncated = True
    draw_next(call, draw)


KERNELS = {
    "RandomStandardNormal": kernel(next_plain),
    "TruncatedNormal": kernel(next_truncated),
    "StatelessRandomNormal": producer(prepare_plain, fill),
    "StatelessRandomNormalV2": producer(prepare_plain, fill),
    "StatelessTruncatedNormal": producer(prepare_truncated, fill),
    "StatelessTruncatedNormalV2": producer(prepare_truncated, fill),
}
