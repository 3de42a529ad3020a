# Float arithmetic on a running value that stays in registers, as in `(x * 2 + y) / z`. Storing each op's result would
# cost more than computing it. A single op is a chain of one link.

from cython cimport floating
from libc.stdint cimport int64_t

from abi.kernel cimport END_OF_CHAIN, VECTOR_BYTES, Link
from numerics.vectors cimport hide

cdef extern from *:
    """
    #define PACK(name, type, size) typedef type name __attribute__((vector_size(size), aligned(1)))
    PACK(Floats, float, VECTOR_BYTES);
    PACK(Doubles, double, VECTOR_BYTES);
    PACK(FewFloats, float, 16);
    PACK(FewDoubles, double, 16);
    #define set_pack(to, value) (*(to) = (value) - (__typeof__(*(to))){0})
    #define set_sum(to, x, y) ((to) = (x) + (y))
    #define set_difference(to, x, y) ((to) = (x) - (y))
    #define set_product(to, x, y) ((to) = (x) * (y))
    #define set_quotient(to, x, y) ((to) = (x) / (y))
    """
    ctypedef struct Floats:
        pass
    ctypedef struct Doubles:
        pass
    ctypedef struct FewFloats:
        pass
    ctypedef struct FewDoubles:
        pass
    void set_pack(...) noexcept nogil  # To one value in every lane.
    void set_sum(...) noexcept nogil
    void set_difference(...) noexcept nogil
    void set_product(...) noexcept nogil
    void set_quotient(...) noexcept nogil

cdef enum:
    HELD = 8  # Vectors at a time, enough to hide the choice of the next operator.

# What is done to the running value x with an operand y.
cdef enum Operator:
    PLUS
    MINUS
    TIMES
    OVER
    FROM  # y - x
    INTO  # y / x
    SQUARED

ctypedef fused pack_t:
    Floats
    FewFloats
    float
    Doubles
    FewDoubles
    double


cdef inline pack_t operated(Operator operator, pack_t x, pack_t y) noexcept nogil:
    if operator == FROM or operator == INTO:
        x, y = y, x
    if operator == PLUS:
        set_sum(x, x, y)
    elif operator == MINUS or operator == FROM:
        set_difference(x, x, y)
    elif operator == OVER or operator == INTO:
        set_quotient(x, x, y)
    else:
        set_product(x, x, x if operator == SQUARED else y)
    return x


cdef inline pack_t repeated(const char* value, const pack_t* _) noexcept nogil:
    cdef pack_t pack
    if pack_t is Floats or pack_t is FewFloats or pack_t is float:
        set_pack(&pack, (<const float*>value)[0])
    else:
        set_pack(&pack, (<const double*>value)[0])
    return pack


cdef inline void apply(Operator operator, pack_t* held, int count, const Link* link, int64_t offset) noexcept nogil:
    cdef const char* operand = link.operand[0]
    cdef pack_t scalar
    cdef int i
    if link.is_scalar:
        scalar = repeated(operand, held)
        for i in range(count):
            held[i] = operated(operator, held[i], scalar)
    else:
        operand += offset
        hide(operand)
        for i in range(count):
            held[i] = operated(operator, held[i], (<const pack_t*>operand)[i])


cdef inline void follow_links(pack_t* held, int count, const Link* link, int64_t offset) noexcept nogil:
    """Each branch has a constant operator, and so a loop of its own."""
    while True:
        if link.code == TIMES:
            apply(TIMES, held, count, link, offset)
        elif link.code == PLUS:
            apply(PLUS, held, count, link, offset)
        elif link.code == MINUS:
            apply(MINUS, held, count, link, offset)
        elif link.code == FROM:
            apply(FROM, held, count, link, offset)
        elif link.code == OVER:
            apply(OVER, held, count, link, offset)
        elif link.code == INTO:
            apply(INTO, held, count, link, offset)
        else:
            apply(SQUARED, held, count, link, offset)
        link += 1
        if link.code == END_OF_CHAIN:
            return


cdef inline int64_t follow_in_packs(
    const pack_t* _, int count, char* out, const char* first, const Link* links, bint is_single, int64_t done,
    int64_t size,
) noexcept nogil:
    """Takes a constant `count` of packs at a time, for as long as it can. Gives the bytes done."""
    cdef pack_t[HELD] held
    cdef int i
    while size - done >= count * <int64_t>sizeof(pack_t):
        for i in range(count):
            held[i] = (<const pack_t*>(first + done))[i]
        if is_single:
            apply(<Operator>links.code, &held[0], count, links, done)
        else:
            follow_links(&held[0], count, links, done)
        for i in range(count):
            (<pack_t*>(out + done))[i] = held[i]
        done += count * sizeof(pack_t)
    return done


cdef inline int64_t follow_in_fewer(
    const pack_t* like, int many, char* out, const char* first, const Link* links, bint is_single, int64_t done,
    int64_t size,
) noexcept nogil:
    """A longer chain has one more step on the way down, as each pass goes through all its links."""
    if many > 2:
        done = follow_in_packs(like, many, out, first, links, is_single, done, size)
    if not is_single:
        done = follow_in_packs(like, 2, out, first, links, False, done, size)
    return follow_in_packs(like, 1, out, first, links, is_single, done, size)


cdef inline void follow(
    floating* out, const floating* first, const Link* links, bint is_single, int64_t count
) noexcept nogil:
    """The last few go in short packs, since a load waits long for a store of another size."""
    cdef int64_t done = 0, size = count * sizeof(floating)
    cdef char* target = <char*>out
    cdef const char* source = <const char*>first
    if floating is float:
        if size >= VECTOR_BYTES:
            done = follow_in_fewer(<Floats*>NULL, HELD, target, source, links, is_single, done, size)
        done = follow_in_fewer(<FewFloats*>NULL, 2, target, source, links, is_single, done, size)
    else:
        if size >= VECTOR_BYTES:
            done = follow_in_fewer(<Doubles*>NULL, HELD, target, source, links, is_single, done, size)
        done = follow_in_fewer(<FewDoubles*>NULL, 2, target, source, links, is_single, done, size)
    follow_in_packs(out, 1, target, source, links, is_single, done, size)
