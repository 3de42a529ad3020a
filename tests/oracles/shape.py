"""The ops that relabel, move or make up elements."""

import math

import ml_dtypes
import numpy as np

from . import oracle

INDICES = [np.int32, np.int64]
DTYPES = [np.bool_, np.int8, np.uint8, np.int16, np.float16, ml_dtypes.bfloat16, np.int32, np.float32, np.uint32]
DTYPES += [np.int64, np.float64, np.complex64, np.complex128]


def random_shape(rng, size, least_rank=0, most_rank=5):
    """About `size` elements, on a mixture of short and long axes."""
    rank = rng.integers(max(least_rank, size != 1), most_rank + 1)
    shape, left = [], max(size, 1)
    for _ in range(rank - 1):
        shape.append(min(left, int(rng.integers(1, 5)) if rng.random() < 0.4 else round(left ** rng.random())))
        left //= shape[-1]
    return tuple(rng.permutation([*shape, left if size else 0])[:rank].tolist())


def random_tensor(rng, shape, dtype=None):
    dtype = dtype or rng.choice(DTYPES)
    return np.asarray(rng.integers(-128 * (dtype != np.bool_), 2 if dtype == np.bool_ else 128, shape)).astype(dtype)


def indices(rng, values):
    return np.array(values, rng.choice(INDICES))


def either_sign(rng, axis, rank):
    return int(axis - rank * rng.integers(2))


def reshape_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size))
    sizes = rng.permutation([*x.shape, 1][: x.ndim + rng.integers(2)]).astype(int).tolist()
    if len(sizes) > 1 and rng.random() < 0.5:
        sizes[:2] = [sizes[0] * sizes[1]]
    if sizes and rng.random() < 0.5:
        sizes[rng.integers(len(sizes))] = -1
    return [x, indices(rng, sizes)], {}


@oracle("Reshape", reshape_call)
def reshape(tensor, shape):
    if 0 in shape:
        missing = math.prod(filter(None, tensor.shape)) // abs(math.prod(filter(None, shape.tolist())))
        shape = np.where(shape < 0, missing, shape.astype(np.int64))
    return tensor.reshape(shape)


def expand_dims_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size))
    axis = either_sign(rng, rng.integers(x.ndim + 1), x.ndim + 1)
    return [x, indices(rng, axis if rng.random() < 0.8 else [axis])], {}


@oracle("ExpandDims", expand_dims_call)
def expand_dims(x, axis):
    return np.expand_dims(x, axis.item())


def squeeze_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size))
    ones = [axis for axis, n in enumerate(x.shape) if n == 1 and rng.random() < 0.6]
    return [x], {"axis": [either_sign(rng, axis, x.ndim) for axis in ones]}


@oracle("Squeeze", squeeze_call)
def squeeze(x, axis=()):
    return np.squeeze(x, tuple(axis) or None)


def transpose_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size, most_rank=rng.choice([2, 3, 6])))
    return [x, indices(rng, rng.permutation(x.ndim) - x.ndim * (rng.random() < 0.1))], {}


@oracle("Transpose", transpose_call)
def transpose(x, perm):
    return x.transpose(perm.tolist())


def concat_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size, least_rank=1))
    axis = rng.integers(x.ndim)
    cuts = np.sort(rng.integers(x.shape[axis] + 1, size=rng.integers(1, 6)))
    return [[part.copy() for part in np.split(x, cuts, axis)], indices(rng, either_sign(rng, axis, x.ndim))], {}


@oracle("ConcatV2", concat_call)
def concat(values, axis):
    return np.concatenate(values, int(axis))


def slice_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size))
    begin = [rng.integers(n // 2 + 1) * rng.integers(2) for n in x.shape]
    left = [n - start for n, start in zip(x.shape, begin, strict=True)]
    sizes = [rng.choice([-1, n, rng.integers(n // 2, n + 1), min(n, 1)]) for n in left]
    return [x, *indices(rng, [begin, sizes])], {}


@oracle("Slice", slice_call)
def take_slice(x, begin, size):
    cuts = (slice(start, None if n < 0 else start + n) for start, n in zip(begin.tolist(), size.tolist(), strict=True))
    return x[(*cuts, ...)]


def shape_call(rng, size):
    return [random_tensor(rng, random_shape(rng, size))], {"out_type": str(rng.choice(["int32", "int64"]))}


@oracle("Shape", shape_call)
def shape_of(x, out_type="int32"):
    return np.array(x.shape, out_type)


@oracle("Fill", lambda rng, size: ([indices(rng, random_shape(rng, size)), random_tensor(rng, ())], {}))
def fill(dims, value):
    return np.full(dims, value)


def range_call(rng, size):
    dtype = rng.choice([np.int32, np.int64, np.float32, np.float64])
    start, delta = rng.integers(-1000, 1000), rng.integers(1, 100) * rng.choice([-1, 1])
    limit = start + delta * size + np.sign(delta) * rng.choice([0, rng.integers(abs(delta))])
    # Hundredths are inexact, so rounding decides the count.
    scale = 1 if dtype in INDICES else 0.01
    return [np.array(value * scale, dtype) for value in (start, limit, delta)], {}


@oracle("Range", range_call)
def count_up(start, limit, delta):
    is_float = start.dtype.kind == "f"
    count = math.ceil((limit - start) / delta) if is_float else len(range(int(start), int(limit), int(delta)))
    return start + np.arange(count).astype(start.dtype) * delta


def one_tensor(rng, size):
    return [random_tensor(rng, random_shape(rng, size))], {}


oracle("Identity", one_tensor)(np.copy)
oracle("ZerosLike", one_tensor)(np.zeros_like)


@oracle("Size", shape_call)
def size_of(x, out_type="int32"):
    return np.array(x.size, out_type)


MASKS = ["begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"]


def encode_index(index):
    """StridedSlice's begin, end and strides, and its masks, for one of NumPy's basic indices."""
    bounds, masks = [], dict.fromkeys(MASKS, 0)
    for place, entry in enumerate(index):
        cut = entry if isinstance(entry, slice) else slice(entry if isinstance(entry, int) else 0, 0)
        bounds.append([cut.start or 0, cut.stop or 0, cut.step or 1])
        flags = cut.start is None, cut.stop is None, entry is ..., entry is None, isinstance(entry, int)
        for name, flag in zip(MASKS, flags, strict=True):
            masks[name] |= flag << place
    return np.array(bounds, np.int64).reshape(-1, 3).T, masks


def strided_slice_call(rng, size):
    def entry(n):
        if n and rng.random() < 0.2:
            return int(rng.integers(-n, n))
        start, stop = (int(rng.integers(-n - 2, n + 3)) if rng.random() < 0.25 else None for _ in range(2))
        return slice(start, stop, int(rng.choice([1, 1, 1, -1, -1, 2, -2, 3, 7])))

    x = random_tensor(rng, random_shape(rng, size))
    index = list(map(entry, x.shape))
    low, high = np.sort(rng.integers(x.ndim + 1, size=2))
    if rng.random() < 0.4:
        index[low:high] = [...]
    elif rng.random() < 0.3:
        del index[high:]
    for _ in range(rng.integers(not index, 3)):
        index.insert(rng.integers(len(index) + 1), None)
    bounds, masks = encode_index(index)
    return [x, *indices(rng, bounds.tolist())], masks


@oracle("StridedSlice", strided_slice_call)
def strided_slice(x, begin, end, strides, **masks):
    index = []
    for place, (start, stop, step) in enumerate(zip(begin.tolist(), end.tolist(), strides.tolist(), strict=True)):
        no_start, no_stop, is_ellipsis, is_new, is_index = (masks[name] >> place & 1 for name in MASKS)
        cut = slice(None if no_start else start, None if no_stop else stop, step)
        index.append(... if is_ellipsis else None if is_new else start if is_index else cut)
    return x[tuple(index)]


def pack_call(rng, size):
    count = rng.integers(1, 6)
    x = random_tensor(rng, (count, *random_shape(rng, -(-size // count), most_rank=4)))
    return [[np.array(part) for part in x]], {"axis": either_sign(rng, rng.integers(x.ndim), x.ndim)}


oracle("Pack", pack_call)(np.stack)


def unpack_call(rng, size):
    [parts], attrs = pack_call(rng, size)
    return [np.stack(parts, **attrs)], attrs | {"num": len(parts)}


@oracle("Unpack", unpack_call)
def unpack(value, num, axis=0):
    return tuple(np.moveaxis(value, axis, 0))


def split_call(rng, size):
    count = int(rng.integers(1, 6))
    shape = list(random_shape(rng, -(-size // count), least_rank=1))
    axis = either_sign(rng, rng.integers(len(shape)), len(shape))
    shape[axis] *= count
    return [indices(rng, axis), random_tensor(rng, shape)], {"num_split": count}


@oracle("Split", split_call)
def split(axis, value, num_split):
    return tuple(np.split(value, num_split, int(axis)))


def tile_call(rng, size):
    shape = random_shape(rng, size)
    sizes = [rng.choice([n, 1, round(n ** rng.random())]) for n in shape]
    multiples = [n // max(part, 1) for n, part in zip(shape, sizes, strict=True)]
    return [random_tensor(rng, sizes), indices(rng, multiples)], {}


oracle("Tile", tile_call)(np.tile)


def broadcast_call(rng, size):
    shape = random_shape(rng, size)
    sizes = [n if rng.random() < 0.6 else 1 for n in shape][rng.integers(2) :]
    return [random_tensor(rng, sizes), indices(rng, shape)], {}


@oracle("BroadcastTo", broadcast_call)
def broadcast_to(x, shape):
    return np.broadcast_to(x, shape.tolist())


def pad_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size, most_rank=4))
    return [x, indices(rng, rng.choice([0, 0, 0, 1, 3], (x.ndim, 2)))], {}


@oracle("Pad", pad_call)
def pad(x, paddings):
    return np.pad(x, paddings) if x.ndim else x


def roll_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size, least_rank=1))
    count = rng.integers(4) or ()
    shifts, axes = rng.integers(-size - 2, size + 3, count), rng.integers(-x.ndim, x.ndim, count)
    return [x, indices(rng, shifts), indices(rng, axes)], {}


@oracle("Roll", roll_call)
def roll(x, shift, axis):
    return np.roll(x, shift.tolist(), axis.tolist())


def reverse_call(rng, size):
    x = random_tensor(rng, random_shape(rng, size))
    return [x, indices(rng, [either_sign(rng, axis, x.ndim) for axis in range(x.ndim) if rng.random() < 0.6])], {}


@oracle("ReverseV2", reverse_call)
def reverse(x, axis):
    return np.flip(x, axis.tolist())
