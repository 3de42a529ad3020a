"""Rules for TensorArrays. One is held as a tensor whose rows are its items, with zeros where none is written."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graphop.frontends.tensorflow.nodes import unsupported
from graphop.frontends.tensorflow.steps import Rule, Step


@dataclass(frozen=True)
class TensorList:
    rows: Any  # None until the first write, which may be what tells the items' shape.
    length: Any = None  # These three describe it until then.
    dtype: Any = None
    item_shape: Any = None


@dataclass(frozen=True)
class Writes:
    """Stands for a list in a loop that only writes to it: each index and item, and whether the list may grow."""

    entries: tuple[tuple[Any, Any, bool], ...] = ()


def rows_of(step: Step, items: TensorList, *item_shapes: Any) -> Any:
    """`item_shapes` are other statements of the items' shape, of which the first complete one is used."""
    if items.rows is not None:
        return items.rows
    for shape in (items.item_shape, *item_shapes):
        stated = step.recorder.type_of(shape)
        if stated.shape != () and (stated.constant is None or (stated.constant >= 0).all()):
            sizes = [step.call("Reshape", items.length, [1]), step.cast(shape, "int32")]
            return step.call("Fill", step.call("ConcatV2", sizes, 0), np.zeros((), items.dtype))
    raise unsupported("the shape of a TensorArray's items is not known here", "give it an element_shape")


def scattered(step: Step, items: TensorList, indices: Any, values: Any, may_grow: bool) -> TensorList:
    """Of two writes to one index, the later stays."""
    item_shape = step.recorder.index(step.call("Shape", values), slice(1, None), step.node.name)
    rows = rows_of(step, replace(items, item_shape=item_shape))
    if may_grow:
        needed = step.call("AddV2", step.call("Max", indices, 0), 1)
        length = _length(step, TensorList(rows))
        extra = step.call("Sub", step.call("Maximum", needed, length), length)
        rows = step.call("ConcatV2", [rows, rows_of(step, TensorList(None, extra, step.dtype(rows), item_shape))], 0)
    return TensorList(step.call("TensorScatterUpdate", rows, step.call("ExpandDims", indices, 1), values))


def _reserve(step: Step, item_shape: Any, length: Any) -> TensorList:
    return TensorList(None, length, step.attr("element_dtype"), item_shape)


def _set_item(step: Step, items: TensorList | Writes, index: Any, item: Any) -> TensorList | Writes:
    may_grow = step.attr("resize_if_index_out_of_bounds", False)
    if isinstance(items, Writes):
        return Writes((*items.entries, (index, item, may_grow)))
    return scattered(step, items, step.call("Reshape", index, [1]), step.call("ExpandDims", item, 0), may_grow)


def _gather(step: Step, items: TensorList, indices: Any, item_shape: Any) -> Any:
    return step.call("GatherV2", rows_of(step, items, item_shape), indices, 0)


def _stack(step: Step, items: TensorList, item_shape: Any) -> Any:
    step.ignore("num_elements")
    return rows_of(step, items, item_shape)


def _length(step: Step, items: TensorList) -> Any:
    if items.rows is None:
        return items.length
    return step.recorder.index(step.call("Shape", items.rows), 0, step.node.name)


# These make a list, and those in RULES take one first.
MAKERS: dict[str, Rule] = {
    "TensorListFromTensor": lambda step, rows, item_shape: TensorList(rows),
    "TensorListReserve": _reserve,
}
RULES: dict[str, Rule] = {
    "TensorListGather": _gather,
    "TensorListGetItem": _gather,
    "TensorListLength": _length,
    "TensorListScatterIntoExistingList": lambda step, items, rows, indices: scattered(step, items, indices, rows, True),
    "TensorListSetItem": _set_item,
    "TensorListStack": _stack,
}
