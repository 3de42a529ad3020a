"""Reads a tfjs graph model: a GraphDef as JSON, whose constants are kept in binary shards beside it."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from graphop.base import dtypes, limits
from graphop.base.dtypes import Array
from graphop.base.errors import Location, Problem, listing, suggest
from graphop.base.files import real_path
from graphop.frontends.tensorflow.protos import DataType, GraphDef, NodeDef, TensorProto, all_nodes, json_format
from graphop.frontends.tensorflow.tensors import dtype_name, element_count, from_bytes, to_dtype, to_shape
from graphop.text.documents import odd_character

_Kind = TypeVar("_Kind")
_KIND_NAMES = {dict: "an object", list: "a list", str: "a string", float: "a finite number"}
_WEIGHT_DTYPES = ("float32", "int32", "bool", "complex64", "string")
_QUANTIZED_DTYPES = ("uint8", "uint16", "float16")
_WIDEST_GROWTH = 8  # A float64 constant that is quantized to uint8.


def read_model(text: str, path: Path) -> GraphDef:
    """The graph, with each weight put back into the Const node of its name."""
    try:
        model = json.loads(text, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        fix = odd_character(text[error.pos : error.pos + 1])
        place = Location(str(path), error.lineno, error.colno)
        raise Problem("json_syntax", f"the JSON is cut short or malformed: {error.msg}", fix, place) from None
    except ValueError:
        raise Problem("json_syntax", "a number has too many digits") from None
    graph = _topology(model)
    weights: dict[str, Array | None] = {}
    shards = _Shards(path.parent)
    for group in _field(model, "weightsManifest", list, "the model") if model.get("weightsManifest") else []:
        for name, weight in _read_group(group, shards):
            if name in weights:
                raise Problem("duplicate_name", f"the weight {name!r} is listed twice")
            weights[name] = weight
    total = 0
    for node in all_nodes(graph):
        if node.op == "Const":
            total += _fill(node, weights)
            # Nodes of one name share a weight, so the graph could be far larger than its shards.
            if total > _WIDEST_GROWTH * shards.size + limits.REPEATED_BYTES:
                raise Problem("limit_exceeded", f"too many nodes repeat the weight {node.name!r}")
    return graph


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    for key, value in pairs:
        if key in entries:
            raise Problem("duplicate_key", f"the key {key!r} appears twice in one object")
        entries[key] = value
    return entries


def _field(entry: object, key: str, kind: type[_Kind], owner: str) -> _Kind:
    value = entry.get(key) if isinstance(entry, dict) else None
    if kind is float and isinstance(value, int | float):
        value = float(value) if abs(value) <= sys.float_info.max else None
    if not isinstance(value, kind):
        raise Problem("bad_model", f"{owner} needs the key {key}, with {_KIND_NAMES[kind]}")
    return value


def _topology(model: dict[str, Any]) -> GraphDef:
    topology = _field(model, "modelTopology", dict, "a tfjs model")
    if model.get("format") == "layers-model" or topology.keys() & {"model_config", "class_name"}:
        fix = "convert it with `tensorflowjs_converter --output_format=tfjs_graph_model`"
        raise Problem("bad_model", "this is a tfjs layers model, not a graph model", fix)
    try:
        return json_format.ParseDict(topology, GraphDef())
    except SystemError:  # What protobuf raises when it looks up such a name.
        raise Problem("bad_encoding", "a key or dtype in modelTopology holds half of a surrogate pair") from None
    except (json_format.ParseError, ValueError, TypeError, OverflowError) as error:
        reason = str(error).partition("\n")[0][:400]
        raise Problem("bad_model", f"modelTopology is not a GraphDef: {reason}") from None


class _Shards:
    """Reads the shards in a model's folder, each at most once, so that a list of names cannot multiply them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.size = real_path(folder), 0
        self.seen: set[tuple[int, int]] = set()

    def read(self, name: object) -> bytes:
        if not isinstance(name, str):
            raise Problem("bad_model", "a group of weights needs the key paths, with a list of strings")
        try:
            path = real_path(self.folder / name.replace("\\", "/"))
            if "://" in name or not path.is_relative_to(self.folder):
                fix = "put the file itself in that folder or below it"
                raise Problem("outside_folder", f"the shard {name!r} is outside the model's folder", fix)
            if not path.is_file():
                fix = "copy the model's .bin files along with its model.json"
                raise Problem("unreadable_file", f"the shard {name!r} is not a file in {self.folder}", fix)
            status = path.stat()
            if (status.st_dev, status.st_ino) in self.seen:
                raise Problem("bad_model", f"the shard {name!r} is listed twice")
            self.seen.add((status.st_dev, status.st_ino))
            self.size += status.st_size
            if self.size > limits.MODEL_BYTES:
                raise limits.exceeded("the size of the shards", limits.MODEL_BYTES, "bytes")
            return path.read_bytes()
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise Problem("unreadable_file", f"cannot read the shard {name!r}: {reason}") from None


def _read_group(group: object, shards: _Shards) -> Iterator[tuple[str, Array | None]]:
    """A group's weights lie end to end in its joined shards. A weight of strings is given as None."""
    paths = _field(group, "paths", list, "a group of weights")
    rest = memoryview(b"".join(map(shards.read, paths)))
    files = f"the shard {listing(map(repr, paths), most=4)}" if paths else "a group with no shards"

    def take(size: int, owner: str) -> memoryview:
        nonlocal rest
        if size > len(rest):
            raise Problem("bad_model", f"{files} is cut short: {owner} lacks {size - len(rest):,} bytes")
        taken, rest = rest[:size], rest[size:]
        return taken

    for entry in _field(group, "weights", list, "a group of weights"):
        name = _field(entry, "name", str, "a weight")
        owner = f"the weight {name!r}"
        dtype, shape = _choice(entry, _WEIGHT_DTYPES, owner), _field(entry, "shape", list, owner)
        count = element_count(shape)
        if dtype == "string":
            for _ in range(count):
                take(int.from_bytes(take(4, owner), "little"), owner)
            yield name, None
            continue
        packing = entry.get("quantization")
        stored = np.dtype(dtype if packing is None else _choice(packing, _QUANTIZED_DTYPES, f"quantized, {owner}"))
        values = from_bytes(take(count * stored.itemsize, owner), stored).reshape(shape)
        yield name, values if packing is None else _dequantize(values, packing, dtype, owner)
    if rest:
        message = f"{files} has {len(rest):,} bytes more than its weights need"
        raise Problem("bad_model", message, "check that the shards and model.json come from one conversion")


def _choice(entry: object, choices: tuple[str, ...], owner: str) -> str:
    dtype = _field(entry, "dtype", str, owner)
    if dtype not in choices:
        raise Problem("bad_model", f"{owner} cannot have the dtype {dtype!r}", suggest(dtype, choices))
    return dtype


def _dequantize(values: Array, packing: object, dtype: str, owner: str) -> Array:
    """As tfjs does: in float64, with halves rounded up for integers."""
    if dtype != "float32" and (dtype != "int32" or values.dtype == np.float16):
        raise Problem("bad_model", f"{owner} is {dtype}, which cannot be quantized to {values.dtype}")
    if values.dtype == np.float16:
        return values.astype(dtype)
    scale, lowest = (_field(packing, key, float, f"the quantization of {owner}") for key in ("scale", "min"))
    with np.errstate(all="ignore"):
        exact = values.astype(np.float64) * scale + lowest
    return _convert(np.floor(exact + 0.5) if dtype == "int32" else exact, dtype, owner)


def _convert(values: Array, dtype: str, owner: str) -> Array:
    try:
        return dtypes.convert(np.asarray(values), dtype)
    except Problem as problem:
        raise Problem(problem.code, f"{owner}: {problem.message}") from None


def _fill(node: NodeDef, weights: dict[str, Array | None]) -> int:
    """Gives the number of bytes that the node now holds."""
    tensor, owner = node.attr["value"].tensor, f"the weight {node.name!r}"
    if node.name not in weights:
        has_values = any(field.name.endswith(("_val", "_content")) for field, _ in tensor.ListFields())
        if not has_values and element_count(to_shape(tensor.tensor_shape)):
            raise Problem("bad_model", f"weightsManifest lacks {owner}")
        return 0
    weight = weights[node.name]
    own_dtype = DataType.Value(dtypes.REG_OP_NAMES["string" if weight is None else weight.dtype.name])
    node.attr["dtype"].type = tensor.dtype = tensor.dtype or node.attr["dtype"].type or own_dtype
    if weight is None:
        if dtypes.KINDS.get(dtype_name(tensor.dtype)):
            raise Problem("bad_model", f"{owner} holds strings, but its node is {dtype_name(tensor.dtype)}")
        return 0
    # The converter narrows int64 and float64 weights, but the graph still computes in the wider dtype.
    dtype = to_dtype(tensor.dtype).name
    if not dtypes.is_convertible(weight.dtype.name, dtype):
        raise Problem("bad_model", f"{owner} is {weight.dtype}, but its node is {dtype}")
    if tensor.tensor_shape.dim and to_shape(tensor.tensor_shape) != list(weight.shape):
        message = f"{owner} has the shape {list(weight.shape)}, but its node has {to_shape(tensor.tensor_shape)}"
        raise Problem("bad_model", message)
    content = _convert(weight, dtype, owner).tobytes()
    shape = {"dim": [{"size": size} for size in weight.shape]}
    tensor.CopyFrom(TensorProto(dtype=tensor.dtype, tensor_shape=shape, tensor_content=content))
    return len(content)
