# Decides whether a region holds its tiles by columns, with the rows as the last axis.
#
# A broadcast or a reduction within a short row wastes most of a vector, or has to shuffle it. By columns, each row has
# a SIMD lane to itself. The kernels are the same: they only see other shapes.

cdef enum:
    NARROW_AXIS = 32
    FEWEST_COLUMN_ROWS = 16  # A vector of them.

cdef Run transpose_matrix = NULL


cdef load_transposition():
    global transpose_matrix
    if transpose_matrix == NULL:
        transpose_matrix = strided_kernel("TRANSPOSE_MATRIX")


cdef bint choose_columns(Region* region) noexcept nogil:
    """For a region that is split into rows. On False, it must be split again."""
    cdef int64_t saved = 0, transposed = 0
    cdef Local* local
    cdef int i
    if region.rows < FEWEST_COLUMN_ROWS or transpose_matrix == NULL:
        return False
    for i in range(region.carry_count):
        make_in_columns(region.carries[i].current)
    for i in range(region.member_count):
        saved += orient_member(&region.members[i])
    for i in range(region.carry_count):
        require_order(region.carries[i].following, True)
    for i in range(region.result_count):
        require_order(region.results[i].local, False)
    for i in range(region.local_count):
        local = &region.locals[i]
        # A loop transposes what it reads from outside only once.
        if local.in_rows and local.in_columns and (local.role != OUTSIDE or region.rounds == NULL):
            transposed += local.width
    region.by_columns = saved > 2 * transposed
    return region.by_columns


cdef inline void make_in_columns(Local* root) noexcept nogil:
    if root.width > 1:
        root.is_made_in_columns, root.in_columns, root.in_rows = True, True, False


cdef inline void require_order(const Local* local, bint by_columns) noexcept nogil:
    """A single column is the same in both orders."""
    if local.width > 1:
        local.root.in_columns |= by_columns
        local.root.in_rows |= not by_columns


cdef int64_t orient_member(Member* member) noexcept nogil:
    """Gives the elements of a row that it no longer handles in narrow runs."""
    cdef int64_t saved = 0
    cdef bint can = member.takes_columns and member.row_axes > 0, follows = False
    cdef Port* port
    cdef int i
    if member.kind == VIEW_MEMBER:
        return 0
    for i in range(member.input_count if can else 0):
        port = &member.ports[i]
        if port.access != READS_WHOLE and has_same_rows(member, port.local):
            follows |= port.local.root.in_columns
            if port.access == READS_SLICE:
                saved = narrow_width(port.local, member.ports[1].local.slot)
            elif port.local.width != output_of(member).width:
                saved, follows = narrow_width(output_of(member), NULL), True  # The input is the smaller to transpose.
        elif port.access != READS_WHOLE:
            can &= port.access == READS_BROADCAST and is_shared_by_rows(member, port.local.slot)
    member.by_columns = can and (saved > 0 or follows) and output_of(member).slot.rank < MAX_RANK - 1
    for i in range(member.input_count):
        port = &member.ports[i]
        if member.by_columns:
            port.is_split = port.access != READS_WHOLE and has_same_rows(member, port.local)
        if port.local != NULL and (port.is_split or not member.by_columns):
            require_order(port.local, member.by_columns)
    if member.by_columns:
        make_in_columns(output_of(member))
    return saved if member.by_columns else 0


cdef inline bint has_same_rows(const Member* member, const Local* local) noexcept nogil:
    cdef const Tensor* made = output_of(member).slot
    cdef const Tensor* tensor = local.slot
    if local.width == 0 or tensor.rank >= MAX_RANK or (tensor.rank != made.rank and member.find_loop != NULL):
        return False
    return leads_with_rows(member, tensor)


cdef inline int64_t narrow_width(const Local* local, const Tensor* axes) noexcept nogil:
    """Its width if its last axis is short, and is either among the `axes` worked along or not whole vectors."""
    cdef int axis = local.slot.rank - 1
    cdef int64_t i
    while axis > 0 and local.slot.shape[axis] == 1:
        axis -= 1
    cdef bint is_awkward = local.slot.shape[axis] * local.slot.itemsize % 64 != 0
    for i in range(axes.size if axes != NULL else 0):
        is_awkward |= integer_at(axes, i) == axis
    return local.width if is_awkward and local.width > 1 and local.slot.shape[axis] <= NARROW_AXIS else 0
