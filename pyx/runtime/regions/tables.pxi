# A region, as graphop.compiler.region_tables describes it, with the layout that its current sizes give it.

cdef enum Role:
    OUTSIDE
    TEMPORARY
    ALIAS
    RESULT
    CARRIED

cdef enum MemberKind:
    KERNEL_MEMBER
    VIEW_MEMBER
    WIDENING_MEMBER
    SCALARS_MEMBER
    COPY_MEMBER
    JUMP_MEMBER  # Its code ends in a JUMP_IF to another member.

cdef enum Access:
    READS_WHOLE
    READS_SLICE
    READS_BROADCAST

cdef dict ROLES = {"outside": OUTSIDE, "temporary": TEMPORARY, "alias": ALIAS, "result": RESULT, "carry": CARRIED}
cdef dict MEMBER_KINDS = {
    "kernel": KERNEL_MEMBER, "view": VIEW_MEMBER, "widening": WIDENING_MEMBER, "scalars": SCALARS_MEMBER,
    "copy": COPY_MEMBER, "jump": JUMP_MEMBER,
}
cdef dict ACCESSES = {"whole": READS_WHOLE, "sliced": READS_SLICE, "broadcast": READS_BROADCAST}

cdef struct Local:
    Tensor* slot  # Has its dtype and shape, but its data only if it is outside or a result.
    Local* root
    int number
    int buffer
    int last_use  # A member's place.
    Role role
    bint is_overwritten
    bint is_read_outside
    bint is_stored_by_fallback
    # Layout:
    int64_t width  # Elements in a row, or 0 if it is not split into rows.
    bint is_batched  # Whether it is made for many rounds at once,
    bint is_read_by_round  # and then read one round at a time.
    bint is_made_in_columns
    bint in_rows, in_columns  # The orders in which its tile is stored. One is transposed from the other.
    int64_t column_offset

cdef struct Port:
    Local* local  # NULL for an input that is left out.
    Access access
    bint is_split  # Layout: whether the member sees only the tile's rows of it.

cdef struct Member:
    MemberKind kind
    Step* step
    Port* ports  # The inputs, and then the outputs.
    int input_count, port_count
    int independent_axes
    FindLoop find_loop
    bint can_batch
    bint takes_columns
    Instruction* code  # Runs first. An ELEMENT's `d` is the number of its local, or -1.
    int code_length
    int64_t instance_offset
    # Layout:
    int row_axes  # The leading axes that count the region's rows, or 0.
    bint is_batched
    bint by_columns

cdef struct Carry:
    Local* current
    Local* following
    Tensor* last

# A value that the rest of the program reads. The kernel that pulls it sees `call` as its producer.
cdef struct Result:
    Call call
    Region* region
    Local* local
    Tensor* stack  # In a loop.

# Where a run first failed. Earlier rounds come first, then earlier operations, then earlier rows.
cdef struct Failure:
    int64_t round, operation, row

cdef struct Region:
    Step* step  # Holds its timings, and a fault of its own.
    Machine* machine
    Local* locals
    Member* members
    Result* results
    Carry* carries
    int local_count, member_count, result_count, carry_count, buffer_count, batched_count
    Local* index
    Local* until
    Number* rounds  # NULL unless it is a loop.
    bint is_outermost
    bint has_code
    int64_t instance_bytes
    Local** movable  # The roots whose memory is not the region's own.
    int movable_count
    # The layout holds while these do.
    Number** guards
    Number** sizes
    Tensor** measured
    int guard_count, size_count, measured_count
    int64_t* signature
    bint has_layout
    # Layout:
    bint is_feasible
    int64_t rows  # 0 if every member runs on whole tensors.
    int64_t tile_rows
    int64_t batch_rounds
    int64_t work  # Elements computed, in one round,
    int64_t row_work  # and of those, for one row.
    bint by_columns
    int64_t* buffer_offsets  # Two for each buffer: for its tile in rows, and in columns.
    int64_t arena_bytes
    # A run:
    Buffer* memory  # The workers'.
    int worker_count
    int64_t worker_bytes
    int64_t run_number
    bint keeps_results  # Whether they go to their slots, rather than the workers' buffers.
    Failure failure
    int64_t failure_lock
    int64_t rounds_run
    int64_t refusals, pulls
    Region* earlier_pending


cdef inline Local* output_of(const Member* member) noexcept nogil:
    return member.ports[member.input_count].local


cdef inline bint is_inside(const Local* local) noexcept nogil:
    return local != NULL and local.root.role != OUTSIDE


cdef inline int64_t bytes_of(const Tensor* tensor) noexcept nogil:
    return tensor.size * tensor.itemsize


cdef inline int64_t padded(int64_t size) noexcept nogil:
    """To whole cache lines, and one more: kernels may read a little past a tile, and equal offsets would collide."""
    return (size + 63) // 64 * 64 + 64


cdef inline bint is_resident(const Region* region, const Local* local) noexcept nogil:
    """Whether it is a carry that is updated where it lies, so that its size costs nothing."""
    return local.role == CARRIED and local.is_overwritten and region.rows == 0
