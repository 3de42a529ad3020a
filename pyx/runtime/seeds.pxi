# Remembers the seeds that a run has drawn from, for the samplers whose seeds the compiler cannot tell apart.

cdef enum:
    SEED_WINDOW = 1 << 20

# 96 bits of a seed's hash, and the step that drew from it.
cdef struct SeedRecord:
    uint64_t hash
    uint32_t check
    uint32_t step  # Counted from 1, so that 0 marks an empty place.

# A hash table that is at most half full.
cdef struct SeedTable:
    SeedRecord* records
    int64_t capacity
    int64_t count

# When `newer` holds a whole window, it takes the place of `older`.
cdef struct SeedHistory:
    SeedTable newer
    SeedTable older


cdef inline uint64_t avalanche(uint64_t word) noexcept nogil:
    """The finaliser of SplitMix64."""
    word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9ULL
    word = (word ^ word >> 27) * 0x94D049BB133111EBULL
    return word ^ word >> 31


cdef void hash_seed(SeedRecord* record, const char* data, int64_t size) noexcept nogil:
    cdef uint64_t word
    cdef int64_t start
    for start in range(0, size, 8):
        word = 0
        memcpy(&word, data + start, min(size - start, 8))
        record.check = avalanche(word + record.check * 0x9E3779B97F4A7C15ULL) >> 32
        record.hash = avalanche(word ^ record.hash) + record.check


cdef inline SeedRecord* find_seed(const SeedTable* table, SeedRecord wanted) noexcept nogil:
    """Its record, or the empty place for it."""
    cdef uint64_t place = wanted.hash
    cdef SeedRecord* found
    while True:
        found = &table.records[place & (table.capacity - 1)]
        if found.step == 0 or (found.hash == wanted.hash and found.check == wanted.check):
            return found
        place += 1


cdef bint grow_seed_table(SeedTable* table, int64_t capacity) noexcept nogil:
    cdef SeedTable grown = SeedTable(<SeedRecord*>calloc(capacity, sizeof(SeedRecord)), capacity, table.count)
    cdef int64_t i
    if grown.records == NULL:
        return False
    for i in range(table.capacity):
        if table.records[i].step:
            find_seed(&grown, table.records[i])[0] = table.records[i]
    free(table.records)
    table[0] = grown
    return True


cdef bint remember_seed(SeedHistory* history, Step* step, SeedRecord record, int64_t row) noexcept nogil:
    cdef SeedTable* table = &history.newer
    if table.count == SEED_WINDOW:
        free(history.older.records)
        history.older, history.newer = history.newer, SeedTable(NULL, 0, 0)
    cdef int64_t capacity = max(2 * table.capacity, history.older.capacity, 32)
    if 2 * table.count == table.capacity and not grow_seed_table(table, capacity):
        return refuse(step, "allocation_limit", capacity * sizeof(SeedRecord))
    cdef SeedRecord* place = find_seed(table, record)
    cdef uint32_t earlier = place.step or (find_seed(&history.older, record).step if history.older.count else 0)
    if earlier:
        report(&step.call, Fault("seed_reused", row, 0, 0, earlier - 1))
        return False
    place[0] = record
    table.count += 1
    return True


cdef bint test_seed(SeedHistory* history, Step* step, uint32_t step_index) noexcept nogil:
    """The inputs are a seed, or a key and a counter. Each row of a seed counts as the key and counter that it gives."""
    cdef const Tensor* seed = step.call.inputs[0]
    cdef SeedRecord record = SeedRecord(0, 0, step_index + 1)
    cdef Stream stream
    cdef int64_t i
    if step.call.input_count == 1 and seed.dtype in (INT32, INT64) and seed.rank and seed.shape[seed.rank - 1] == 2:
        for i in range(seed.size // 2):
            stream, record.hash, record.check = seeded(seed, i), 0, 0
            hash_seed(&record, <const char*>&stream, sizeof(Stream))
            if not remember_seed(history, step, record, i):
                return False
        return True
    for i in range(step.call.input_count):
        hash_seed(&record, step.call.inputs[i].data, step.call.inputs[i].size * step.call.inputs[i].itemsize)
    return remember_seed(history, step, record, 0)


cdef inline void forget_seeds(SeedHistory* history) noexcept nogil:
    if history.newer.records != NULL or history.older.records != NULL:
        free(history.newer.records)
        free(history.older.records)
        memset(history, 0, sizeof(SeedHistory))
