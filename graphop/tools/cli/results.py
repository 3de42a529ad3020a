"""Shows a run's results, or saves them."""

import csv
import io
import json
import math
import sys
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np

from graphop.base import dtypes
from graphop.base.dtypes import Array
from graphop.base.errors import Problem, listing
from graphop.base.files import write_atomically
from graphop.tools.cli import tables

_SHOWN_IN_FULL = 100
_MOST_COLUMNS = 2**14  # As in a spreadsheet.
_CHUNK = 2**16  # Values. As Python objects, a whole array would take ten times its own memory.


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


def check_target(path: Path, names: Collection[str]) -> None:
    """Finds now what would otherwise show only after a long run."""
    try:
        if not path.parent.is_dir():
            raise Problem("unwritable_file", "its folder does not exist")
        if path.suffix.lower() == ".npy" and len(set(names)) != 1:
            fix = "pick one with --node, or save them as .npz"
            raise Problem("unwritable_file", f"it holds one array, but the results are {listing(names, 'and')}", fix)
        if path.suffix.lower() == ".parquet":
            tables.import_duckdb()
    except Problem as problem:
        raise problem.input_error(f"cannot write {path}") from None


def save(results: Mapping[str, Array], path: Path) -> None:
    try:
        with write_atomically(path) as file:
            WRITERS[path.suffix.lower()](results, file)
    except Problem as problem:
        raise problem.input_error(f"cannot write {path}") from None


def print_json(results: Mapping[str, Array]) -> None:
    sys.stdout.flush()
    _write_json(results, sys.stdout.buffer)


def _columns(results: Mapping[str, Array]) -> dict[str, Array]:
    """A row for each place along the results' first axis. A scalar is repeated in every row."""
    if len(lengths := {len(array) for array in results.values() if array.ndim}) > 1:
        shapes = listing((f"{name} has {len(array)}" for name, array in results.items() if array.ndim), "and")
        raise Problem("unwritable_file", f"a table has one number of rows, but {shapes}", "pick some with --node")
    columns, rows = dict[str, Array](), max(lengths, default=1)
    for name, array in results.items():
        if array.dtype.kind == "c":
            raise Problem("unwritable_file", f"a table cannot hold {name}, which is complex", "save it as .npz")
        if len(columns) + math.prod(array.shape[1:]) > _MOST_COLUMNS:
            raise Problem("unwritable_file", f"{name} takes it past {_MOST_COLUMNS:,} columns", "save it as .npz")
        array = _plain(array) if array.ndim else np.broadcast_to(_plain(array), rows)
        for index in np.ndindex(array.shape[1:]):
            columns[name + "".join(f"[{place}]" for place in index)] = array[:, *index]
    if not columns:
        raise Problem("unwritable_file", "the results have no columns", "save them as .npz")
    return columns


def _write_csv(results: Mapping[str, Array], file: BinaryIO) -> None:
    """The only text is the results' names, which are identifiers, so a spreadsheet takes none for a formula."""
    columns, text = _columns(results), io.TextIOWrapper(file, "utf-8", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    rows = _CHUNK // len(columns)
    for start in range(0, max(map(len, columns.values())), rows):
        writer.writerows(
            zip(*(each[start : start + rows].astype(str).tolist() for each in columns.values()), strict=True)
        )
    text.detach()


def _write_parquet(results: Mapping[str, Array], file: BinaryIO) -> None:
    tables.write_parquet(_columns(results), file)


def _write_npy(results: Mapping[str, Array], file: BinaryIO) -> None:
    [array] = results.values()
    np.lib.format.write_array(file, _plain(array), allow_pickle=False)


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
    if _json_items(array.shape) <= _CHUNK:
        yield _json_text(array)
        return
    rows = _CHUNK // _json_items(array.shape[1:])
    for start in range(0, len(array), rows or 1):
        yield ", " if start else "["
        yield from [_json_text(array[start : start + rows])[1:-1]] if rows else _json_pieces(array[start])
    yield "]"


def _json_text(array: Array) -> str:
    """JSON has no NaN, infinity or complex numbers, so those are strings, which `--inputs` reads back."""
    text = json.dumps(array.tolist(), default=str)
    return text.replace("NaN", '"nan"').replace("Infinity", '"inf"').replace('-"inf"', '"-inf"')


WRITERS: dict[str, Callable[[Mapping[str, Array], BinaryIO], None]] = {
    ".npz": _write_npz,
    ".npy": _write_npy,
    ".json": _write_json,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
