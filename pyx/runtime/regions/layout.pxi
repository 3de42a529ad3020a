# Decides, from the sizes alone, whether a region runs whole, by tiles of rows, or not at all.

cdef enum:
    # In elements of the largest value:
    SMALL_REGION = 2048  # Up to here, tiles would gain nothing.
    SMALL_LOOP = 255  # A loop gains sooner, from threads.
    LARGEST_WHOLE_LOOP = 16384  # Beyond, the regions inside the body do better.
    SMALL_SIDE_VALUE = 256  # One that is not split is computed again for each tile.
    WIDE_ROW = 16384  # Such rows outgrow the cache.
    ELEMENTWISE_TILE_BYTES = 32 << 10  # All the buffers stay in the L1 cache.
    TILE_BYTES = 128 << 10  # Other members cost more to call than the L2 cache does to read.
    LONGEST_TILE = 2048
    # In elements, to repay a call:
    SHORTEST_LOOP_CALL = 512
    SHORTEST_KERNEL_CALL = 2048
    LARGEST_BATCHED = 64  # A draw of more elements fills the SIMD lanes by itself.
    BATCH_ELEMENTS = 1024


cdef inline int64_t ceil_divide(int64_t count, int64_t size) noexcept nogil:
    return (count + size - 1) // size


cdef inline bint note(int64_t** entry, int64_t value) noexcept nogil:
    """Writes the next entry of a signature, and tells whether it has changed."""
    cdef bint has_changed = entry[0][0] != value
    entry[0][0] = value
    entry[0] += 1
    return has_changed


cdef bint lay_out(Region* region) noexcept nogil:
    """Whether the region can run. The layout is kept for as long as the sizes stay the same."""
    cdef int64_t* entry = region.signature
    cdef bint has_changed = note(&entry, region.machine.workers) | (not region.has_layout)
    cdef int i, axis
    for i in range(region.guard_count):
        if not is_true(region.guards[i]):
            region.has_layout = False
            return False
    for i in range(region.size_count):
        has_changed |= note(&entry, <int64_t>region.sizes[i].whole if is_size(region.sizes[i]) else -1)
    for i in range(region.carry_count):
        copy_layout(region.carries[i].current.slot, region.carries[i].last)
    for i in range(region.measured_count):
        for axis in range(region.measured[i].rank):
            has_changed |= note(&entry, region.measured[i].shape[axis])
    if has_changed:
        free_workers(region)
        region.is_feasible, region.has_layout = shape_members(region) and choose_rows(region), True
    return region.is_feasible


cdef bint shape_members(Region* region) noexcept nogil:
    cdef Step* step
    cdef const Member* member
    cdef int i
    if region.index != NULL:
        region.index.slot.size = 1
    for i in range(region.member_count):
        step = region.members[i].step
        if step != NULL and not shape_outputs(step):
            step.call.fault.code = NULL  # The fallback finds it again, in its turn.
            return False
        if region.members[i].kind == COPY_MEMBER:
            copy_layout(output_of(&region.members[i]).slot, region.members[i].ports[0].local.slot)
    for i in range(region.member_count):  # Both sides of a conditional copy to its output.
        member = &region.members[i]
        if member.kind == COPY_MEMBER and not are_alike(output_of(member), member.ports[0].local):
            return False
    for i in range(region.carry_count):
        if not are_alike(region.carries[i].current, region.carries[i].following):
            return False
    return True


cdef inline bint are_alike(const Local* one, const Local* other) noexcept nogil:
    return has_layout(one.slot, other.slot.dtype, other.slot.rank, other.slot.shape)


cdef bint choose_rows(Region* region) noexcept nogil:
    """The rows are counted by some leading axes of the largest value: as many axes as the members allow."""
    cdef const Tensor* largest = NULL
    cdef Local* local
    cdef int64_t rows, finest = 0, size = 0
    cdef int i
    region.rows = region.batch_rounds = 0
    for i in range(region.local_count):
        local = &region.locals[i]
        if local.root == local and is_inside(local) and not is_resident(region, local) and local.slot.size > size:
            largest, size = local.slot, local.slot.size
    if size > (SMALL_REGION if region.rounds == NULL else SMALL_LOOP) and region.until == NULL:
        rows = size
        for i in range(largest.rank - 1, -1, -1):
            if rows > 1 and split(region, rows) and choose_tile(region):
                if choose_columns(region) and choose_tile(region):
                    return place_buffers(region)
                finest = finest or rows
            rows //= largest.shape[i]
        if finest:
            return split(region, finest) and choose_tile(region) and place_buffers(region)
    if size > (SMALL_REGION if region.rounds == NULL else LARGEST_WHOLE_LOOP):
        return False
    split(region, 0)
    region.tile_rows = 1
    return place_buffers(region)


cdef inline int64_t width_of(const Tensor* tensor, int64_t rows) noexcept nogil:
    return tensor.size // rows if rows > 0 and tensor.size % rows == 0 else 0


cdef bint split(Region* region, int64_t rows) noexcept nogil:
    cdef Local* local
    cdef int i
    region.rows, region.by_columns = rows, False
    for i in range(region.local_count):
        local = &region.locals[i]
        local.width = width_of(local.slot, rows) if local.role == OUTSIDE or local.role == CARRIED else 0
        local.is_batched = local.is_read_by_round = local.is_made_in_columns = local.in_columns = False
        local.in_rows = True
    for i in range(region.member_count):
        if not split_member(region, &region.members[i]):
            return False
    for i in range(region.carry_count):
        if (region.carries[i].current.width == 0) != (region.carries[i].following.width == 0):
            return False
    for i in range(region.result_count if region.rounds == NULL and rows > 0 else 0):
        if region.results[i].local.root.role == RESULT and region.results[i].local.width == 0:
            return False
    return True


cdef inline int axes_counting(const Tensor* tensor, int64_t rows, int most) noexcept nogil:
    """How many leading axes count just that many rows, or 0."""
    cdef int64_t count = 1
    cdef int axis
    for axis in range(min(most, tensor.rank) if tensor.size > 0 else 0):
        count *= tensor.shape[axis]
        if count == rows:
            return axis + 1
    return 0


cdef bint split_member(Region* region, Member* member) noexcept nogil:
    cdef Local* local
    cdef bint reads_rows = False
    cdef int i, most
    member.row_axes, member.is_batched, member.by_columns = 0, False, False
    for i in range(member.port_count):
        local, member.ports[i].is_split = member.ports[i].local, False
        reads_rows |= i < member.input_count and is_inside(local) and local.width > 0
    if region.rows == 0 or member.kind == JUMP_MEMBER:
        return region.rows == 0
    for i in range(member.code_length):
        if member.code[i].opcode == ELEMENT and member.code[i].d >= 0 and region.locals[member.code[i].d].width:
            return False
    if member.kind == VIEW_MEMBER or member.kind == COPY_MEMBER:
        local = output_of(member)
        local.width = width_of(local.slot, region.rows) if member.ports[0].local.width else 0
        if member.ports[0].local.width:
            return local.width > 0
        return member.kind == VIEW_MEMBER or local.slot.size <= SMALL_SIDE_VALUE
    if member.kind == KERNEL_MEMBER:
        if member.step.call.stream != NULL:
            return False
        # A producer fills any range, so only its inputs' rows can hold it back.
        most = MAX_RANK if member.step.call.fill != NULL and not reads_rows else member.independent_axes
        member.row_axes = axes_counting(output_of(member).slot, region.rows, most)
    if member.row_axes == 0:
        return not reads_rows and is_cheap(member)
    for i in range(member.port_count):
        if member.ports[i].local != NULL and not split_port(region, member, &member.ports[i], i >= member.input_count):
            return False
    return True


cdef inline bint is_cheap(const Member* member) noexcept nogil:
    cdef int i, first = member.input_count if member.step == NULL or member.step.call.fill != NULL else 0
    for i in range(first, member.port_count):
        if member.ports[i].local != NULL and member.ports[i].local.slot.size > SMALL_SIDE_VALUE:
            return False
    return True


cdef bint split_port(const Region* region, const Member* member, Port* port, bint is_output) noexcept nogil:
    cdef const Tensor* made = output_of(member).slot
    cdef const Tensor* tensor = port.local.slot
    cdef bint is_aligned = leads_with_rows(member, tensor)
    cdef bint is_in_tiles = is_inside(port.local) and port.local.width > 0
    if is_output:
        port.local.width, port.is_split = width_of(tensor, region.rows), True
        return is_aligned and port.local.width > 0 and port.local.root == port.local
    if member.step.call.fill != NULL and not is_in_tiles:
        return True  # A producer finds its own way in a whole tensor.
    if port.access == READS_BROADCAST:
        is_aligned = is_aligned and tensor.rank == made.rank
        is_aligned |= member.step.call.fill != NULL and tensor.size == made.size
    port.is_split = port.access != READS_WHOLE and is_aligned and port.local.width > 0
    if port.is_split or is_in_tiles or port.access == READS_SLICE:
        return port.is_split
    return port.access != READS_BROADCAST or is_shared_by_rows(member, tensor)


cdef inline bint leads_with_rows(const Member* member, const Tensor* tensor) noexcept nogil:
    cdef int axes = member.row_axes
    return tensor.rank >= axes and memcmp(tensor.shape, output_of(member).slot.shape, axes * sizeof(int64_t)) == 0


cdef inline bint is_shared_by_rows(const Member* member, const Tensor* tensor) noexcept nogil:
    """For an input that broadcasts."""
    cdef int axis
    for axis in range(member.row_axes - (output_of(member).slot.rank - tensor.rank)):
        if tensor.shape[axis] != 1:
            return False
    return True


cdef void measure_buffers(Region* region, int64_t tile_rows) noexcept nogil:
    """Leaves each buffer's size in `buffer_offsets`."""
    cdef Local* local
    cdef int64_t* sizes
    cdef int64_t size
    cdef int i
    memset(region.buffer_offsets, 0, 2 * region.buffer_count * sizeof(int64_t))
    for i in range(region.local_count):
        local = &region.locals[i]
        if local.buffer >= 0 and not is_resident(region, local):
            size = (local.width * tile_rows if local.width else local.slot.size) * local.slot.itemsize
            sizes = region.buffer_offsets + 2 * local.buffer
            sizes[0] = max(sizes[0], size * (local.in_rows or local.role == CARRIED))
            sizes[1] = max(sizes[1], size * local.in_columns)


cdef bint choose_tile(Region* region) noexcept nogil:
    cdef int64_t row_bytes = 1, widest = 1, shortest = SHORTEST_LOOP_CALL, tile, tiles, unit
    cdef int i, more, workers = region.machine.workers
    cdef bint saves_wide_value = False, is_elementwise = True
    cdef const Member* member
    for i in range(region.member_count):
        member = &region.members[i]
        if member.row_axes:
            widest = max(widest, output_of(member).width)
            saves_wide_value |= output_of(member).width > WIDE_ROW and output_of(member).is_stored_by_fallback
            is_elementwise &= member.find_loop != NULL
            shortest = shortest if member.step.call.fill != NULL else SHORTEST_KERNEL_CALL
    for more in range(2):  # What one more row adds, which leaves out the values that are not split.
        measure_buffers(region, LONGEST_TILE + more)
        for i in range(2 * region.buffer_count):
            row_bytes += region.buffer_offsets[i] if more else -region.buffer_offsets[i]
    if widest > WIDE_ROW and (not saves_wide_value or region.rows < 2 * workers):
        return False
    tile = max((ELEMENTWISE_TILE_BYTES if is_elementwise else TILE_BYTES) // row_bytes, ceil_divide(shortest, widest))
    if region.by_columns:
        if widest > WIDE_ROW:
            return False
        # A column is a run, and each run has a cost of its own.
        tile = max(TILE_BYTES // row_bytes & -64, min(WIDE_ROW * FEWEST_COLUMN_ROWS // widest, 64))
        tile = min(tile, ceil_divide(region.rows, workers))
    tile = min(tile, <int64_t>LONGEST_TILE)
    if region.rounds != NULL:  # The threads get equal shares, which counts as there may be few tiles.
        tiles = ceil_divide(ceil_divide(region.rows, tile), workers) * workers
        tile = ceil_divide(region.rows, tiles)
    # Whole vectors, of bytes if it can be.
    unit = 128 if tile >= 512 else 64 if tile >= 128 else 16 if tile >= 16 or region.by_columns else 1
    region.tile_rows = ceil_divide(tile, unit) * unit
    return True


cdef void choose_batches(Region* region) noexcept nogil:
    """What depends only on the round is made for many rounds at once, across the SIMD lanes."""
    cdef Member* member
    cdef Local* local
    cdef int64_t largest = 0
    cdef int i, port
    region.index.is_batched = True
    for i in range(region.member_count):
        member = &region.members[i]
        member.is_batched = member.can_batch and member.row_axes == 0 and can_batch_now(member)
        if member.is_batched:
            output_of(member).is_batched = True
            largest = max(largest, output_of(member).slot.size)
    region.index.is_batched = largest > 0
    region.batch_rounds = min(max(BATCH_ELEMENTS // largest, 32), 256) if largest else 0
    for i in range(region.member_count):
        member = &region.members[i]
        for port in range(member.input_count if not member.is_batched else 0):
            local = member.ports[port].local
            if local != NULL and member.kind != VIEW_MEMBER:
                local.root.is_read_by_round = local.root.is_batched
        for port in range(member.code_length):
            if member.code[port].opcode == ELEMENT and member.code[port].d >= 0:
                local = region.locals[member.code[port].d].root
                local.is_read_by_round = local.is_batched
    for i in range(region.result_count):
        region.results[i].local.root.is_read_by_round = region.results[i].local.root.is_batched
    if region.until != NULL:
        region.until.root.is_read_by_round = region.until.root.is_batched


cdef bint can_batch_now(const Member* member) noexcept nogil:
    cdef const Tensor* made = output_of(member).slot
    cdef const Local* local
    cdef int i, scalars = 0
    if member.code_length or not 0 < made.size <= LARGEST_BATCHED or made.rank == MAX_RANK:
        return False
    for i in range(member.input_count):
        local = member.ports[i].local
        if is_inside(local) and not local.root.is_batched:
            return False
        if member.find_loop != NULL and local.slot.size != (made.size if is_inside(local) else 1):
            return False
        scalars |= (not is_inside(local)) << i
    return member.find_loop == NULL or member.find_loop(&member.step.call, scalars) != NULL


cdef bint place_buffers(Region* region) noexcept nogil:
    cdef const Member* member
    cdef Local* local
    cdef int64_t size, offset = 0
    cdef int i, port
    if region.index != NULL:
        choose_batches(region)
    measure_buffers(region, region.tile_rows)
    for i in range(2 * region.buffer_count):
        size, region.buffer_offsets[i] = region.buffer_offsets[i], offset
        offset += padded(size) if size or i % 2 == 0 else 0
    for i in range(region.local_count):
        local = &region.locals[i]
        local.column_offset = offset if local.buffer < 0 else region.buffer_offsets[2 * local.buffer + 1]
        if local.in_columns and local.buffer < 0:
            offset += padded(region.tile_rows * local.width * local.slot.itemsize)
    for i in range(region.local_count):
        if region.locals[i].is_batched:
            offset += padded(region.batch_rounds * bytes_of(region.locals[i].slot))
    region.arena_bytes, region.work = offset, 0
    for i in range(region.member_count):
        member = &region.members[i]
        if member.kind == KERNEL_MEMBER:
            size = 0
            for port in range(member.input_count if member.step.call.fill != NULL else 0, member.port_count):
                if member.ports[port].local != NULL and not is_resident(region, member.ports[port].local.root):
                    size = max(size, member.ports[port].local.slot.size)
            region.work += min(size, <int64_t>1 << 48) * (1 if member.find_loop != NULL else 4) + 8
    region.row_work = region.work // max(region.rows, 1)
    return True
