# The path of a Generator's call. In Python it would cost more than the op that it calls.

cdef enum:
    MOST_RESERVES = 64

cdef tuple NO_RESERVE = (iter(()), 1)
cdef object FLOAT64_SCALAR = descriptor_of(FLOAT64).type, INT64_SCALAR = descriptor_of(INT64).type
cdef dict default_ops = {}  # Each method's op and its size's place, for calls without attrs.


cdef inline bint is_scalar(object given) noexcept:
    return type(given) is float or type(given) is int or given is None or type(given) is FLOAT64_SCALAR


cdef class Drawer:
    """graphop.api.draws.Draws has the state and the rarer paths, and says what a call and a reserve are."""

    @cython.binding(False)  # So that a call makes no bound method.
    @cython.always_allow_keywords(False)
    def _draw(self, *call):
        """Every draw passes here, so a subclass may override it."""
        cdef dict reserves = self._reserves
        try:
            reserve = reserves.get(call)
        except TypeError:  # It holds an array or a list.
            reserve = None
        if reserve is None:
            return run_draw(self, call, reserves)
        result = next((<tuple>reserve)[0], None)
        return self._draw_ahead(call, 2 * reserve[1]) if result is None else result

    def _run(self, tuple call):
        return run_draw(self, call, self._reserves)


cdef object run_draw(object drawer, tuple call, dict reserves):
    """Calls the op with the next seed. A call of scalars is noted, so that it draws ahead if it recurs."""
    cdef list inputs = [call[index] for index in range(3, len(call))]
    cdef bint are_scalars = True
    cdef Runner op
    method, attrs, size, seed = call[0], call[1], call[2], (drawer._key, next(drawer._numbers))
    found = None if attrs else default_ops.get(method)
    if found is None:
        found = drawer._op_for(method, attrs)
        if not attrs:
            default_ops[method] = found
    op, size_place = found
    for parameter in inputs:
        are_scalars &= is_scalar(parameter)
    if not are_scalars:
        inputs = drawer._converted(method, inputs)
    if size_place == -1:
        inputs.append(size)
    elif size_place is not None:
        inputs.insert(size_place, size)
    inputs.append(seed)
    result = op.run(inputs, None)
    if not are_scalars:
        drawer._check_size(method, size, result)
    elif size is None or type(size) is int or type(size) is tuple or type(size) is INT64_SCALAR:
        if len(reserves) >= MOST_RESERVES:
            reserves.clear()
        reserves[call] = NO_RESERVE
    if size is not None or result.ndim:
        return result
    return result[()] if method == "integers" else result.item()
