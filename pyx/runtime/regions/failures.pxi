# Finds the error that running the members one by one would give, and leaves the values to word it with.


cdef void record_failure(Worker* worker, int64_t round, const TileOperation* operation) noexcept nogil:
    cdef Region* region = worker.region
    cdef Failure* first = &region.failure
    cdef int64_t place = 2 * (operation.member - region.members) + (not operation.is_code)
    worker.failed = operation
    while not atomic_swap_if(&region.failure_lock, False, True):
        sched_yield()
    if round < first.round or round == first.round and (
        place < first.operation or place == first.operation and worker.first_row < first.row
    ):
        first.operation, first.row = place, worker.first_row
        atomic_set(&first.round, round)
    atomic_set(&region.failure_lock, False)


cdef inline bint has_failed(Region* region) noexcept nogil:
    return atomic_get(&region.failure.round) != INT64_MAX


cdef void report_failure(Worker* worker) noexcept nogil:
    """For a worker that has just stopped at the region's first failure."""
    cdef Region* region = worker.region
    cdef Machine* machine = region.machine
    cdef const TileOperation* operation = worker.failed
    cdef const Member* member = operation.member
    cdef const Local* local
    cdef Fault* fault
    cdef int i
    for i in range(region.local_count):
        local = &region.locals[i]
        if is_inside(local):
            local.slot.is_tile, local.slot.producer = local.width > 0, NULL
            local.slot.data = whole_address(worker, local)
        elif local.role == ALIAS:
            share(local.slot, local.root.slot, &machine.spares)
    machine.exposed = worker
    if operation.is_code:
        machine.failed, machine.failed_condition = NULL, worker.failed_condition
        return
    machine.failed, fault = member.step, &member.step.call.fault
    fault[0] = instance_of(worker, member).step.call.fault
    if member.row_axes and member.step.call.fill == NULL and fault.position >= 0:
        fault.position += worker.first_row * items_in_row(member, fault)


cdef int64_t items_in_row(const Member* member, const Fault* fault) noexcept nogil:
    """A kernel counts a fault's position from the start of its tile."""
    if not 0 <= fault.port < member.input_count:
        return output_of(member).width
    cdef const Tensor* tensor = member.ports[fault.port].local.slot
    cdef int64_t items = member.ports[fault.port].is_split
    cdef int axis
    for axis in range(member.row_axes, tensor.rank if fault.axes == ALL_AXES else fault.axes):
        items *= tensor.shape[axis]
    return items


cdef const char* exposed_elements(Worker* worker, const Tensor* slot, int64_t start, int64_t count) noexcept nogil:
    """NULL unless they are in the tile that failed."""
    cdef int64_t width = slot.size // worker.region.rows
    if worker.first_row * width <= start and start + count <= (worker.first_row + worker.row_count) * width:
        return slot.data + start * slot.itemsize
    return NULL


cdef void reset_region(Region* region) noexcept nogil:
    """After a run that may have stopped anywhere."""
    cdef Tensor* slot
    cdef int i
    free_workers(region)
    region.has_layout = False
    for i in range(region.local_count):
        if region.locals[i].role != OUTSIDE:
            slot = region.locals[i].slot
            slot.data, slot.producer, slot.is_tile = NULL, NULL, False
