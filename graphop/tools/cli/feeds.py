"""Reads a run's inputs from the command line and from files. Nothing is unpickled."""

import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphop.base import limits
from graphop.base.arrays import NPY_ERRORS, read_npy
from graphop.base.dtypes import Array
from graphop.base.errors import Diagnostic, FileError, Location, Problem, suggest
from graphop.compiler.python_steps import declared_value
from graphop.spec.literals import tensor_of
from graphop.spec.model import Port
from graphop.spec.seeds import holds_integers
from graphop.text.documents import YAML_SUFFIXES, Item, normal_name, odd_character, read_documents, read_file
from graphop.tools.cli import tables

SUFFIXES = (".npz", ".json", *YAML_SUFFIXES, *tables.SUFFIXES)
_PART_OF_FILE = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, ('.npz', *tables.SUFFIXES)))}))(?::(.*))?", re.IGNORECASE)


def argument_value(name: str, text: str, inputs: Mapping[str, Port]) -> Any:
    """The VALUE of `name=VALUE`."""
    if match := _PART_OF_FILE.fullmatch(text):
        try:
            return _read_part(Path(os.path.expanduser(match[1])), match[2], inputs[_input_name(name, inputs)])
        except Problem as problem:
            raise problem.input_error(f"{name}: {match[1]}") from None
    try:
        if text.lower().endswith(".npy"):
            return read_npy(Path(os.path.expanduser(text)))
        if text.lower().endswith((*SUFFIXES, ".txt", ".xlsx", ".pt", ".pkl")):
            fix = "pass an .npy, .csv or .parquet file here, or a .json or .yaml file of named inputs with --inputs"
            raise Problem("bad_value", f"{text} cannot be one input's value", fix)
        if "," in text and not any(bracket in text for bracket in "[({"):
            text = f"[{text}]"  # Shells take brackets for patterns, so they may be left out.
        documents = read_documents(text, name, faults := list[Diagnostic]())
        return tensor_of(documents[0].plain() if len(documents) == 1 and not faults else text)
    except Problem as problem:
        raise problem.input_error(name) from None


def _read_part(path: Path, part: str | None, port: Port) -> Any:
    """An array of an .npz file, a column, or a whole table."""
    if path.suffix.lower() == ".npz":
        if not part:
            fix = f"write {path.name}:KEY, or pass it with --inputs"
            raise Problem("bad_value", "the file holds arrays by name", fix)
        return _read_npz(path, lambda keys: {port.name: _key(part, keys)})[port.name]
    if part is not None:
        return _for_port(tables.read_columns(path, [part])[part], path, port)
    table = tables.read_table(path)
    is_vector = table.shape[1] == len(declared_value(port, None, None).shape or ()) == 1
    return _for_port(table[:, 0] if is_vector else table, path, port)


def _key(key: str, keys: Collection[str]) -> str:
    if key not in keys:
        raise Problem("unknown_key", f"there is no array {key!r}", suggest(key, keys))
    return key


def _for_port(array: Array, path: Path, port: Port) -> Any:
    """Text has no dtype, so its numbers are literals. So are Parquet's, if the port does not take their dtype."""
    if path.suffix.lower() == ".parquet" and array.dtype.name in port.dtypes:
        return array
    return _whole(array.tolist()) if holds_integers(port) and array.dtype.kind == "f" else array.tolist()


def read_feeds(path: Path, inputs: Mapping[str, Port]) -> dict[str, Any]:
    """The values in a file. Only a table may have names other than these inputs'."""
    findings: list[Diagnostic] = []
    feeds, is_json = {}, path.suffix.lower() == ".json"
    try:
        if path.suffix.lower() == ".npz":
            return _read_npz(path, lambda keys: _unique((_input_name(key, inputs), key) for key in keys))
        if path.suffix.lower() in tables.SUFFIXES:
            columns = tables.read_columns(path, inputs)
            return {name: _for_port(column, path, inputs[name]) for name, column in columns.items()}
    except Problem as problem:
        raise problem.input_error(str(path)) from None  # These have no lines to point at.
    try:
        document = _read_json(path) if is_json else _read_yaml(path, findings)
    except Problem as problem:
        raise FileError([problem.diagnostic(Location(str(path)))]) from None
    if not isinstance(document.value, dict):
        fix = 'write a value under each name, as in {"seed": [1, 2]}'
        raise FileError([Diagnostic("bad_feeds", "the file is not a mapping of inputs", document.location, fix)])
    for name, item in document.value.items():
        try:
            port = inputs[_input_name(name, inputs)]
            value = tensor_of(item.value if is_json else item.plain())
            feeds[port.name] = _whole(value) if is_json and holds_integers(port) else value
        except Problem as problem:
            findings.append(Diagnostic(problem.code, f"{name}: {problem.message}", item.heading, problem.fix))
    if findings:
        raise FileError(findings)
    return feeds


def _whole(value: Any) -> Any:
    """JSON has one kind of number, and many writers spell 7 as 7.0. From 2**53, a float may have been rounded."""
    if isinstance(value, list):
        return [each if type(each) is int else _whole(each) for each in value]
    return int(value) if type(value) is float and value.is_integer() and abs(value) < 2**53 else value


def _input_name(written: str, inputs: Collection[str]) -> str:
    name = normal_name(written)
    if name not in inputs:
        fix = "name the arrays, as in np.savez(file, seed=seed)" if name == "arr_0" else suggest(name, inputs)
        raise Problem("unknown_input", f"the graph has no input {name!r}", fix)
    return name


def _read_yaml(path: Path, findings: list[Diagnostic]) -> Item:
    documents = read_documents(path, str(path), findings)
    if findings:
        raise FileError(findings)
    if len(documents) > 1:
        raise Problem("bad_feeds", "a feeds file holds one document", "join them", documents[1].location)
    return documents[0] if documents else Item({}, Location(str(path)))


def _read_json(path: Path) -> Item:
    """By JSON's own parser, which allows tabs and is far faster on long lists."""
    place = Location(str(path))
    try:
        found = json.loads(read_file(path), object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        fix = odd_character(error.doc[error.pos : error.pos + 1]) or "mend the JSON, or name the file .yaml"
        raise Problem("json_syntax", error.msg, fix, Location(str(path), error.lineno, error.colno)) from None
    except UnicodeDecodeError as error:
        raise Problem("bad_encoding", f"the file is not plain text: {error.reason}", "save it as UTF-8") from None
    except RecursionError:
        raise limits.exceeded("the nesting", limits.NESTING, "levels") from None
    except ValueError:
        raise Problem("value_out_of_range", "an integer has too many digits") from None
    return Item({name: Item(value, place) for name, value in found.items()} if isinstance(found, dict) else [], place)


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise Problem("duplicate_key", f"the key {name} appears twice", "remove or rename one")
        found[name] = value
    return found


def _read_npz(path: Path, choose: Callable[[Collection[str]], Mapping[str, str]]) -> dict[str, Any]:
    """`choose` gets the file's keys, and gives the key to read for each input."""
    try:
        with zipfile.ZipFile(path) as archive:
            stored = _unique((each.filename.removesuffix(".npy"), each) for each in archive.infolist())
            members = {name: stored[key] for name, key in choose(stored).items()}
            allowed = max(limits.UNPACKED_BYTES, limits.UNPACKED_RATIO * path.stat().st_size)
            if sum(member.file_size for member in members.values()) > allowed:
                problem = limits.exceeded("unpacked, the file", allowed, "bytes")
                raise Problem(problem.code, problem.message, "if it is sound, save it with np.savez, uncompressed")
            return {name: _read_member(archive, member) for name, member in members.items()}
    except (*NPY_ERRORS, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise Problem("unreadable_file", f"cannot read it: {reason}", "save it with np.savez") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack with no bound.
        raise ValueError(f"{member.filename} is not compressed as NumPy would")
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)
