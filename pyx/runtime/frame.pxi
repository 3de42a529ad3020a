# One run's registers, slots and steps, wired up from a graphop.compiler.program.Program and reused by later runs.

cdef enum:
    ARENA_BYTES = 4096


@cython.final
cdef class Frame:
    cdef Machine machine
    cdef Step entry  # Stands in for a step while arguments are converted.
    cdef readonly object program
    cdef Tensor** inputs  # NULL for an argument that is left out.
    cdef Tensor** outputs
    cdef Tensor** kept
    cdef bint* strided  # Whether each input may be.
    cdef Py_ssize_t slot_count, step_count, region_count, input_count, output_count, kept_count
    cdef object watcher, interruption
    cdef list held  # The arguments of the run under way.
    cdef Frame next  # In a chain of idle frames.
    cdef void** arenas  # Each starts with a pointer to the one before.
    cdef char* unused
    cdef Py_ssize_t unused_bytes

    def __cinit__(self, program):
        cdef Py_ssize_t index
        self.program = program
        self.slot_count, self.step_count = len(program.slots), len(program.steps)
        self.input_count, self.output_count = len(program.inputs), len(program.outputs)
        self.machine.registers = <Number*>self.zeros(len(program.registers) * sizeof(Number))
        self.machine.slots = <Tensor*>self.zeros(self.slot_count * sizeof(Tensor))
        self.machine.steps = <Step*>self.zeros(self.step_count * sizeof(Step))
        self.machine.instructions = self.instructions(program.instructions)
        self.machine.register_count = len(program.registers)
        self.machine.regions = <Region*>self.zeros(len(program.regions) * sizeof(Region))
        for index, number in enumerate(program.registers):
            set_number(&self.machine.registers[index], number)
        for index, slot in enumerate(program.slots):
            self.wire_slot(&self.machine.slots[index], slot, index < len(program.inputs))
        for index, step in enumerate(program.steps):
            self.wire_step(&self.machine.steps[index], step)
        for index, region in enumerate(program.regions):
            wire_region(self, &self.machine.regions[index], region)
        self.region_count = len(program.regions)
        self.kept, self.kept_count = self.tensors(program.kept), len(program.kept)
        self.inputs, self.outputs = self.tensors(program.inputs), self.tensors(program.outputs)
        self.strided = <bint*>self.zeros(self.input_count * sizeof(bint))
        for index, slot in enumerate(program.inputs):
            self.strided[index] = slot in program.strided
        self.entry.spares = &self.machine.spares
        self.entry.call.outputs = <Tensor**>self.zeros(sizeof(Tensor*))
        self.entry.operands = <Number**>self.zeros((SHORT_LITERAL + 1) * sizeof(Number*))

    def __dealloc__(self):
        for index in range(self.region_count):
            free_workers(&self.machine.regions[index])
        free_spares(&self.machine.spares)
        while self.arenas != NULL:
            earlier = <void**>self.arenas[0]
            free(self.arenas)
            self.arenas = earlier

    cdef void* zeros(self, Py_ssize_t size) except NULL:
        """Memory that lives as long as the frame, aligned for any field."""
        size = (size // 16 + 1) * 16
        if size > self.unused_bytes:
            arena = <void**>calloc(max(size, ARENA_BYTES) + 16, 1)
            if arena == NULL:
                raise MemoryError
            arena[0], self.arenas = self.arenas, arena
            self.unused, self.unused_bytes = <char*>arena + 16, max(size, ARENA_BYTES)
        self.unused += size
        self.unused_bytes -= size
        return self.unused - size

    cdef Instruction* instructions(self, list code) except NULL:
        cdef Instruction* found = <Instruction*>self.zeros(len(code) * sizeof(Instruction))
        cdef Py_ssize_t index
        for index, fields in enumerate(code):
            found[index].opcode, found[index].a, found[index].b, found[index].c, found[index].d = fields
        return found

    cdef Tensor** tensors(self, slots) except NULL:
        cdef Tensor** found = <Tensor**>self.zeros(len(slots) * sizeof(Tensor*))
        cdef Py_ssize_t index
        for index, slot in enumerate(slots):
            found[index] = NULL if slot is None else &self.machine.slots[<Py_ssize_t>slot]
        return found

    cdef wire_slot(self, Tensor* tensor, slot, bint is_input):
        tensor.dtype = DTYPE_CODES.get(slot.dtype, FLOAT32)
        tensor.itemsize = ITEMSIZES[<int>tensor.dtype]
        tensor.rank = 1 if slot.rank is None else slot.rank
        tensor.shape = <int64_t*>self.zeros((MAX_RANK if slot.rank is None or is_input else tensor.rank) * 8)
        if slot.constant is not None:
            point_at(tensor, slot.constant, tensor.dtype)

    cdef wire_step(self, Step* step, described):
        cdef Call* call = &step.call
        cdef const Kernel* functions
        cdef Py_ssize_t index
        call.inputs, call.outputs = self.tensors(described.inputs), self.tensors(described.outputs)
        call.input_count, step.output_count = len(described.inputs), len(described.outputs)
        call.runtime, step.spares, step.overwrites = &runtime, &self.machine.spares, described.overwrites
        if described.kernel is not None:
            functions = <const Kernel*>PyCapsule_GetPointer(described.kernel.functions, KERNEL_CAPSULE)
            call.fill, call.variant, step.find_loop = functions.fill, functions.variant, functions.find_loop
            step.find_link, step.can_overwrite = functions.find_link, described.kernel.overwrites is not None
            step.run, step.prepare, step.is_view = functions.run, functions.prepare, described.kernel.kind == "view"
        if described.stream is not None:
            call.stream = <Stream*>cnp.PyArray_DATA(described.stream)
        call.attrs = <Attr*>self.zeros((len(described.attrs) + 1) * sizeof(Attr))
        for index, (name, numbers) in enumerate(described.attrs):
            call.attrs[index] = self.wire_attr(name, numbers)
        step.operands = wire_registers(self, described.operands)

    cdef Attr wire_attr(self, bytes name, tuple numbers) except *:
        cdef int64_t* integers = <int64_t*>self.zeros(len(numbers) * sizeof(int64_t))
        cdef double* reals = <double*>self.zeros(len(numbers) * sizeof(double))
        for index, number in enumerate(numbers):
            integers[index], reals[index] = 0 if isinstance(number, float) else number, number
        return Attr(name, len(numbers), integers, reals)

    cdef object run(self, Argument* arguments, list held, package, watcher):
        """The results, or None if the program does not suit these values. `held` keeps the arguments alive."""
        cdef Machine* machine = &self.machine
        cdef Status status = MISSED
        cdef Py_ssize_t index
        self.held, machine.next, machine.holds_gil = held, machine.instructions, True
        machine.work = machine.rounds = 0
        machine.is_timed = watcher is not None and watcher.wants_timings
        try:
            for index in range(self.input_count):
                if self.inputs[index] != NULL:
                    self.entry.call.outputs[0] = self.inputs[index]
                    if not bind_argument(&self.entry, self.inputs[index], &arguments[index], self.strided[index], held):
                        self.inputs[index].rank = arguments[index].rank
                        return None
            status = execute(machine)
            if status == NEEDS_RELEASE or status == NEEDS_PYTHON:
                status = self.keep_running(status, watcher)
            if status == FAILED:
                raise self.program.explain(self)
            if status == MISSED:
                return None
            if machine.is_timed:
                watcher.record(self.program, self.timings(), self.layouts())
            return self.results(package)
        finally:
            self.clear(status != FINISHED or machine.is_timed)

    cdef inline cnp.ndarray result(self, Py_ssize_t index):
        return result_of(self.outputs[index], &self.machine.spares)

    cdef inline object results(self, package):
        """`package` is None for one bare array, a tuple of names for a dict, or a class of tuples."""
        cdef Py_ssize_t index
        if package is None:
            return self.result(0)
        if type(package) is tuple:
            return {(<tuple>package)[index]: self.result(index) for index in range(self.output_count)}
        return tuple.__new__(package, [self.result(index) for index in range(self.output_count)])

    cdef Status keep_running(self, Status status, watcher) except *:
        cdef Machine* machine = &self.machine
        cdef Watch watch = Watch(look_at_python, <void*>self, nanoseconds() + LOOK_NANOSECONDS, False)
        self.watcher = watcher
        while status == NEEDS_RELEASE or status == NEEDS_PYTHON:
            self.look()
            if status == NEEDS_PYTHON:
                self.call_python(machine.next.a)
                swap_float_mode(IEEE_MODE)  # The kernel may have changed it.
                machine.next += 1
                machine.holds_gil, machine.work = True, 0
                status = execute(machine)
            else:
                machine.holds_gil = False
                with nogil:
                    status = execute_watched(machine, &watch)
        if status == INTERRUPTED:
            raise self.interruption
        return status

    cdef look(self):
        PyErr_CheckSignals()
        if self.watcher is not None:
            self.watcher.tick(self.machine.rounds_done, self.machine.rounds)

    cdef call_python(self, int index):
        cdef Step* step = &self.machine.steps[index]
        cdef int64_t started = nanoseconds()
        cdef cnp.ndarray result
        cdef Tensor* output
        described = self.program.steps[index]
        arrays = [None if slot is None else self.array(slot) for slot in described.inputs]
        results = described.node.function(arrays)
        if described.node.conform is not None:
            returned = results
            if step.output_count == 1:
                results = (cnp.PyArray_FROM_O(returned) if isinstance(returned, cnp.generic) else returned,)
            if not are_declared(step, results):
                results = described.node.conform(arrays, returned)
        for index, result in enumerate(results):
            output = step.call.outputs[index]
            release(output, step.spares)
            point_at(output, result, dtype_of(result))
            if not allocate(step, output):
                self.machine.failed = step
                raise self.program.explain(self)
            memcpy(output.data, cnp.PyArray_DATA(result), output.size * output.itemsize)
        step.runs += 1
        step.nanoseconds += nanoseconds() - started

    cdef void clear(self, bint has_traces) noexcept:
        """A run to the end releases most of what it makes by itself."""
        cdef Machine* machine = &self.machine
        cdef Py_ssize_t index
        for index in range(self.kept_count):
            release(self.kept[index], &machine.spares)
        forget_seeds(&machine.seeds)
        self.held = self.watcher = self.interruption = None
        if not has_traces:
            return
        for index in range(self.slot_count):
            release(&machine.slots[index], &machine.spares)
        for index in range(self.step_count):
            free_scratches(&machine.steps[index])
            machine.steps[index].call.fault.code = NULL
        for index in range(self.region_count):
            reset_region(&machine.regions[index])
        machine.failed, machine.pending, machine.exposed = NULL, NULL, NULL

    cdef void reset_timings(self) noexcept:
        cdef Step* step
        cdef Py_ssize_t index
        for index in range(self.step_count):
            step = &self.machine.steps[index]
            step.runs = step.nanoseconds = step.allocated = step.copied = 0
        for index in range(self.region_count):
            self.machine.regions[index].refusals = self.machine.regions[index].pulls = 0

    cdef list timings(self):
        cdef Step* steps = self.machine.steps
        return [
            (steps[i].runs, steps[i].nanoseconds, steps[i].allocated, steps[i].copied) for i in range(self.step_count)
        ]

    cdef list layouts(self):
        cdef Region* regions = self.machine.regions
        return [
            (
                regions[i].rows, regions[i].tile_rows, regions[i].by_columns, regions[i].batch_rounds,
                regions[i].pulls, regions[i].refusals,
            )
            for i in range(self.region_count)
        ]

    # What Program.explain reads, to word an error.

    def array(self, Py_ssize_t slot):
        """A read-only array, or None if the slot holds nothing now."""
        cdef Tensor* tensor = &self.machine.slots[slot]
        if tensor.data == NULL or tensor.is_tile or tensor.strides != NULL:
            return None
        return array_over(tensor, cnp.NPY_ARRAY_CARRAY_RO, (self.held, self.program))

    def elements(self, Py_ssize_t slot, int64_t start, int64_t count):
        """A copy of some elements, even of a value that a region never stored, or None."""
        cdef Tensor* tensor = &self.machine.slots[slot]
        cdef cnp.ndarray copy = new_array(descriptor_of(tensor.dtype), 1, &count, NULL, 0)
        cdef char* out = <char*>cnp.PyArray_DATA(copy)
        cdef const char* found = NULL
        if tensor.is_tile:
            found = exposed_elements(self.machine.exposed, tensor, start, count)
        elif (tensor.data != NULL or tensor.producer != NULL) and tensor.strides == NULL:
            found = read(tensor, start, count, out)
        if found != NULL and found != out:
            memcpy(out, found, count * tensor.itemsize)
        return None if found == NULL else copy

    def shape(self, Py_ssize_t slot):
        return tuple([self.machine.slots[slot].shape[axis] for axis in range(self.machine.slots[slot].rank)])

    def failed_condition(self):
        return self.machine.failed_condition if self.machine.failed == NULL else None

    def fault(self):
        """The failed step's index, and its fault's code, position, port, axes and detail."""
        cdef Fault* fault = &self.machine.failed.call.fault
        if fault.code == NULL or strcmp(fault.code, "input_changed") == 0:  # A region's fault did not recur.
            raise changed_input_error()
        step = self.machine.failed - self.machine.steps
        return step, fault.code.decode(), fault.position, fault.port, fault.axes, fault.detail


cdef object changed_input_error():
    return InputError("an input was changed while the call was reading it", "input_changed")


cdef bint are_declared(const Step* step, results) except -1:
    """Whether they are plain arrays of the outputs' dtypes, and of the sizes in the step's operands."""
    cdef Number** size = step.operands
    cdef const Tensor* output
    cdef int index, axis
    if type(results) is not tuple or len(results) != step.output_count:
        return False
    for index in range(step.output_count):
        result, output = (<tuple>results)[index], step.call.outputs[index]
        if not (is_clean_array(result) and cnp.PyArray_IS_C_CONTIGUOUS(result)):
            return False
        if dtype_of(result) != output.dtype or cnp.PyArray_NDIM(result) != output.rank:
            return False
        for axis in range(output.rank):
            if size[axis].kind != WHOLE or size[axis].whole not in (-1, cnp.PyArray_DIM(result, axis)):
                return False
        size += output.rank
    return True


def is_current(functions):
    """Whether a kernel was built against this version of the interface."""
    return PyCapsule_IsValid(functions, KERNEL_CAPSULE)


cdef bint look_at_python(void* frame) noexcept with gil:
    try:
        (<Frame>frame).look()
    except BaseException as error:
        (<Frame>frame).interruption = error
        return True
    swap_float_mode(IEEE_MODE)
    return False
