"""Shows a run's results, or saves them."""

import json
import math
import zipfile
from collections.abc import Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.files import write_atomically

SUFFIXES = (".npz", ".json")
_SHOWN_IN_FULL = 100
_JSON_CHUNK = 2**16  # Values. As Python objects, a whole array would take ten times its own memory.


def _plain(array: Array) -> Array:
    """NumPy's files and printing do not know bfloat16, all of whose values float32 holds."""
    return array.astype(np.float32) if dtypes.name_of(array.dtype) == "bfloat16" else array


def summary(name: str, array: Array) -> str:
    heading = f"{name}: {array.dtype.name}{list(array.shape) if array.ndim else ''}"
    array = _plain(array)
    edge = 3 if array.ndim < 3 else 1
    if array.size > _SHOWN_IN_FULL and array.ndim > 4:  # Even its corners would fill the screen.
        return f"{heading}, {_statistics(array)}"
    shown = np.array2string(array, 100, separator=", ", prefix="  ", threshold=_SHOWN_IN_FULL, edgeitems=edge)
    if array.size > _SHOWN_IN_FULL:
        return f"{heading}, {_statistics(array)}\n  {shown}"
    return f"{heading} =\n  {shown}" if "\n" in shown else f"{heading} = {shown}"


def _statistics(array: Array) -> str:
    if array.dtype.kind == "b":
        return f"{np.count_nonzero(array):,} true"
    is_finite = np.isfinite(array)
    finite = array if is_finite.all() else array[is_finite]
    facts = []
    with np.errstate(all="ignore"):
        if finite.size and array.dtype.kind != "c":
            facts = [f"min {finite.min()!s}", f"mean {finite.mean(dtype=np.float64):.6g}", f"max {finite.max()!s}"]
        elif finite.size:
            facts = [f"mean {finite.mean(dtype=np.complex128):.6g}"]
    return ", ".join(facts + [f"{array.size - finite.size:,} not finite"] * (finite.size < array.size))


def save(results: Mapping[str, Array], path: Path) -> None:
    with write_atomically(path) as file:
        (_write_npz if path.suffix.lower() == ".npz" else _write_json)(results, file)


def _write_npz(results: Mapping[str, Array], file: BinaryIO) -> None:
    """As `np.savez`, which would take an output named `file` or `allow_pickle` for its own argument."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in results.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, _plain(array), allow_pickle=False)


def _write_json(results: Mapping[str, Array], file: BinaryIO) -> None:
    file.write(b"{")
    for index, (name, array) in enumerate(results.items()):
        file.write(f"{',' * (index > 0)}\n  {json.dumps(name)}: ".encode())
        file.writelines(piece.encode() for piece in _json_pieces(_plain(array)))
    file.write(b"\n}\n")


def _json_items(shape: tuple[int, ...]) -> int:
    """Numbers, or the empty lists that stand in their place."""
    return math.prod(takewhile(bool, shape))


def _json_pieces(array: Array) -> Iterator[str]:
    if _json_items(array.shape) <= _JSON_CHUNK:
        yield _json_text(array)
        return
    rows = _JSON_CHUNK // _json_items(array.shape[1:])
    for start in range(0, len(array), rows or 1):
        yield ", " if start else "["
        yield from [_json_text(array[start : start + rows])[1:-1]] if rows else _json_pieces(array[start])
    yield "]"


def _json_text(array: Array) -> str:
    """JSON has no NaN, infinity or complex numbers, so those are strings, which `--inputs` reads back."""
    text = json.dumps(array.tolist(), default=str)
    return text.replace("NaN", '"nan"').replace("Infinity", '"inf"').replace('-"inf"', '"-inf"')
