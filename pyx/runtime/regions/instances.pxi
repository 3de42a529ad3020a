# A worker's own call of a member's kernel, whose tensors are the current tile or batch.


cdef inline Instance* instance_of(const Worker* worker, const Member* member) noexcept nogil:
    return <Instance*>(worker.instances + member.instance_offset)


cdef int64_t instance_size(const Member* member) noexcept nogil:
    """Each port has a pointer, a tensor, and a shape with room for one more axis."""
    cdef int64_t size = sizeof(Instance)
    cdef int i
    for i in range(member.port_count):
        size += sizeof(Tensor*) + sizeof(Tensor)
        size += (member.ports[i].local.slot.rank + 1) * sizeof(int64_t) if member.ports[i].local != NULL else 0
    return (size + 15) // 16 * 16


cdef void build_instance(Worker* worker, const Member* member, bint is_batched) noexcept nogil:
    cdef Instance* instance = instance_of(worker, member)
    cdef Tensor** pointers = <Tensor**>(instance + 1)
    cdef Tensor* tensor = <Tensor*>(pointers + member.port_count)
    cdef int64_t* shape = <int64_t*>(tensor + member.port_count)
    cdef Call* call = &instance.step.call
    cdef const Port* port
    cdef bint gains_axis
    cdef int i, axis
    instance.step, instance.prepared_in, instance.has_changing_inputs = member.step[0], 0, False
    instance.step.spares, call.inputs, call.outputs = worker.spares, pointers, pointers + member.input_count
    call.workers, call.scratches = 1 if worker.region.rows else worker.region.machine.workers, NULL
    for i in range(member.port_count):
        port = &member.ports[i]
        gains_axis = member.by_columns and (port.is_split or port.access == READS_BROADCAST)
        if port.local == NULL or not (is_inside(port.local) or port.is_split or gains_axis):
            pointers[i] = NULL if port.local == NULL else port.local.slot
            continue
        pointers[i], tensor[0] = tensor, port.local.slot[0]
        tensor.buffer = tensor.producer = NULL
        tensor.is_tile = port.is_split and call.fill != NULL
        instance.has_changing_inputs |= i < member.input_count and is_inside(port.local) and not tensor.is_tile
        if is_batched or gains_axis or (port.is_split and not tensor.is_tile):
            memcpy(shape + is_batched, tensor.shape, tensor.rank * sizeof(int64_t))
            for axis in range(member.row_axes if port.is_split else 0):
                shape[axis] = 1
            if gains_axis:
                shape[tensor.rank] = 1
            tensor.shape, tensor.rank = shape, tensor.rank + (is_batched or gains_axis)
            shape += tensor.rank
        tensor += 1


cdef void aim_instance(Worker* worker, const Member* member, Call* call, bint is_batched) noexcept nogil:
    """Points the call's tensors at the current tile, or batch."""
    cdef const Local* local
    cdef Tensor* tensor
    cdef int i
    call.first_row, call.stream = worker.first_row if member.row_axes else 0, member.step.call.stream
    for i in range(member.port_count):
        local, tensor = member.ports[i].local, call.inputs[i]
        if local == NULL or tensor == local.slot:
            continue
        tensor.data = worker.batches[local.root.number].data if is_batched else cell_of(worker, local).data
        if local.root.is_read_by_round and not is_batched:
            tensor.next_round = next_in_batch(worker, local.root)
        if member.by_columns and member.ports[i].is_split:
            tensor.data = cell_in_order(worker, local, True).data
            tensor.shape[tensor.rank - 1], tensor.size = worker.row_count, worker.row_count * local.width
        elif member.by_columns and not is_inside(local):
            tensor.data = local.slot.data
        elif tensor.is_tile:
            tensor.data = whole_address(worker, local)
        elif is_batched:
            tensor.shape[0], tensor.size = worker.batch_length, worker.batch_length * local.slot.size
        elif member.ports[i].is_split:
            tensor.shape[0], tensor.size = worker.row_count, worker.row_count * local.width


cdef inline const char* next_in_batch(const Worker* worker, const Local* root) noexcept nogil:
    cdef const char* following = cell_of(worker, root).data + bytes_of(root.slot)
    cdef const char* end = worker.batches[root.number].data + worker.batch_length * bytes_of(root.slot)
    return following if worker.is_batching and following < end else NULL


cdef inline char* whole_address(const Worker* worker, const Local* local) noexcept nogil:
    """Where the value would start if all its rows were stored, so that the tile's are at their usual offsets."""
    return <char*>(<size_t>cell_of(worker, local).data - <size_t>(worker.first_row * local.width * local.slot.itemsize))


cdef bint prepare_again(Step* step) noexcept nogil:
    """The scratch from last time lasts until it asks for more, so that it need not build one table in every round."""
    cdef Buffer* earlier = <Buffer*>step.call.scratches
    cdef bint succeeded = prepare(step)
    cdef Buffer* latest = <Buffer*>step.call.scratches
    cdef Buffer* oldest = latest
    if latest != earlier:
        while oldest.next != earlier:
            oldest = oldest.next
        oldest.next, step.call.scratches = NULL, earlier
        free_scratches(step)
        step.call.scratches = latest
    return succeeded


cdef bint run_instance(Worker* worker, TileOperation* operation) noexcept nogil:
    cdef const Member* member = operation.member
    cdef Instance* instance = instance_of(worker, member)
    cdef Step* step = &instance.step
    cdef bint is_reshaped, is_batched = operation < worker.round_start
    cdef int64_t start, width = output_of(member).width
    if not operation.has_instance:
        build_instance(worker, member, is_batched)
        operation.has_instance = True
    step.call.fault.code, worker.has_scratch = NULL, True
    aim_instance(worker, member, &step.call, is_batched)
    if step.call.fill == NULL:
        step.run(&step.call)
        free_scratches(step)
        return step.call.fault.code == NULL
    is_reshaped = member.by_columns and instance.prepared_rows != worker.row_count
    if instance.has_changing_inputs or instance.prepared_in != worker.run_number or is_reshaped:
        instance.prepared_rows = worker.row_count
        instance.prepared_in = worker.run_number if prepare_again(step) else 0
        if instance.prepared_in == 0:
            return False
    if member.row_axes:
        start = 0 if member.by_columns else worker.first_row * width
        fill_range(&step.call, start, start + worker.row_count * width, 0)
    else:
        produce(step)
    return step.call.fault.code == NULL
