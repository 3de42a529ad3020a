# The one call path: from a caller's arguments to the program that was planned for their dtypes and ranks.

cdef enum:
    STACK_ARGUMENTS = 8
    MOST_ROUTES = 256


@cython.final
cdef class Route:
    cdef bytes key  # Each argument's kind and rank.
    cdef object program
    cdef Frame idle  # A frame serves one run at a time.

    cdef inline bint suits(self, const Argument* arguments, Py_ssize_t count) noexcept:
        cdef const unsigned char* key = self.key
        cdef Py_ssize_t index
        if len(self.key) != 2 * count:
            return False
        for index in range(count):
            if key[2 * index] != arguments[index].kind or key[2 * index + 1] != arguments[index].rank:
                return False
        return True

    cdef inline object run(self, Argument* arguments, list held, Runner runner, watcher):
        cdef Frame frame = self.idle
        if frame is None:
            frame = Frame(self.program)
        else:
            self.idle = frame.next
        if runner.own_stream is not None:
            frame.machine.steps[0].call.stream = <Stream*>cnp.PyArray_DATA(runner.own_stream)
        if watcher is not None:
            frame.reset_timings()
        try:
            return frame.run(arguments, held, runner.package, watcher)
        except Problem:
            return None  # An argument did not fit, and planning will say which.
        finally:
            frame.next, self.idle = self.idle, frame


def run_program(program):
    """The results of a program that takes no inputs."""
    with IeeeFloats():
        return Frame(program).run(NULL, [], tuple, None)


cdef inline bint is_long_seed(object given) except -1:
    """Whether it is surely written out already, as signed words."""
    cdef Number number
    if type(given) is list or type(given) is tuple:
        return len(given) == 2 and read_scalar(&number, given[0]) >= 0 and read_scalar(&number, given[1]) >= 0
    if not cnp.PyArray_CheckExact(given):
        return given is None
    return cnp.PyArray_NDIM(given) > 0 and cnp.PyArray_ISSIGNED(given) and cnp.PyArray_ITEMSIZE(given) >= 4


cdef class Runner:
    """A subclass supplies `_plan(arguments)` and `_refuse_names(args, kwargs)`.

    `_plan` gives a program and whether it may serve other arguments of the same kinds, or raises an InputError.
    A program takes the arguments in line, with None after the tensors of each dynamic port.
    """
    cdef dict places
    cdef list defaults
    cdef tuple dynamic_places
    cdef tuple seeds  # Each seed's place, and the function that puts it in its long form.
    cdef object package  # As Frame.results takes it.
    cdef object streams
    cdef cnp.ndarray own_stream  # A stateful op's, in place of the one that its shared programs were planned with.
    cdef list routes  # May be shared with other runners that would plan the same programs.

    def _set_up(
        self, dict places, tuple dynamic_places, tuple seeds, list defaults, package, streams, list routes,
        own_stream=None,
    ):
        self.places, self.dynamic_places, self.seeds, self.defaults = places, dynamic_places, seeds, defaults
        self.package, self.streams, self.routes, self.own_stream = package, streams, routes, own_stream

    def __call__(self, /, *args, **kwargs):
        return self.run(self.arrange(args, kwargs), None)

    def _arrange(self, tuple args, dict kwargs):
        return self.arrange(args, kwargs)

    def _run(self, tuple args, dict kwargs, watcher):
        return self.run(self.arrange(args, kwargs), watcher)

    cdef inline list arrange(self, tuple args, dict kwargs):
        """One argument for each input."""
        cdef list arranged = self.defaults[:]
        cdef Py_ssize_t place
        cdef Number number
        if len(args) > len(arranged):
            self._refuse_names(args, kwargs)
        for place in range(len(args)):
            arranged[place] = args[place]
        for name, given in kwargs.items():
            place = self.places.get(name, -1)
            if place < len(args):
                self._refuse_names(args, kwargs)
            if given is not None:
                arranged[place] = given
        for place, lengthen in self.seeds:
            given = arranged[place]
            if read_scalar(&number, given) in (INT32, INT64):
                arranged[place] = [given, 0]
            elif not is_long_seed(given):
                arranged[place] = lengthen(given)
        return arranged

    cdef object run(self, list arranged, watcher):
        cdef Argument[STACK_ARGUMENTS] on_stack
        cdef list held = self.in_line(arranged) if self.dynamic_places else arranged
        cdef Argument* arguments = on_stack
        if len(held) > STACK_ARGUMENTS:
            arguments = <Argument*>malloc(len(held) * sizeof(Argument))
            if arguments == NULL:
                raise MemoryError
        cdef uint64_t callers_mode = swap_float_mode(IEEE_MODE)
        try:
            if self.streams is None:
                return self.dispatch(arguments, held, arranged, watcher)
            return self.take_turn(arguments, held, arranged, watcher)
        finally:
            swap_float_mode(callers_mode)
            if arguments != on_stack:
                free(arguments)

    cdef object take_turn(self, Argument* arguments, list held, list arranged, watcher):
        """The lock is handled here, since Ctrl-C can strike anywhere in Python code and would leave it held."""
        with self.streams.lock:
            saved = self.streams.save()
            try:
                results = self.dispatch(arguments, held, arranged, watcher)
                PyErr_CheckSignals()
                return results
            except BaseException:
                self.streams.restore(saved)
                raise

    cdef list in_line(self, list arranged):
        cdef list held = []
        for place, given in enumerate(arranged):
            if place not in self.dynamic_places:
                held.append(given)
            elif isinstance(given, (list, tuple)):
                held += [*given, None]
            else:
                self._plan(arranged)  # Raises, unless the port is optional and left out.
                held.append(None)
        return held

    cdef object dispatch(self, Argument* arguments, list held, list arranged, watcher):
        """`held` grows by the arrays that are made on the way, and may be `arranged` itself."""
        cdef Py_ssize_t index, count = len(held)
        cdef Route route
        try:
            for index in range(count):
                read_argument(&arguments[index], held[index], held)
        except Problem:
            self._plan(arranged[: len(self.defaults)])
            raise
        for route in self.routes:
            if route.suits(arguments, count):
                results = route.run(arguments, held, self, watcher)
                if results is not None:
                    return results
        route = Route.__new__(Route)
        route.program, is_reusable = self._plan(arranged[: len(self.defaults)])
        route.key = bytes([part for index in range(count) for part in (arguments[index].kind, arguments[index].rank)])
        if is_reusable:
            self.routes[:] = [route, *self.routes[: MOST_ROUTES - 1]]
        results = route.run(arguments, held, self, watcher)
        if results is None:
            raise changed_input_error()
        return results
