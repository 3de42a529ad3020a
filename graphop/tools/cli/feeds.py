"""Reads a run's inputs from the command line and from files. Nothing is unpickled."""

import json
import os
import zipfile
import zlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from graphop.base import limits
from graphop.base.arrays import NPY_ERRORS, read_npy
from graphop.base.errors import Diagnostic, FileError, Location, Problem, suggest
from graphop.spec.literals import tensor_of
from graphop.spec.model import Port
from graphop.spec.seeds import holds_integers
from graphop.text.documents import YAML_SUFFIXES, Item, normal_name, odd_character, read_documents, read_file

SUFFIXES = (".npz", ".json", *YAML_SUFFIXES)


def argument_value(name: str, text: str) -> Any:
    """The VALUE of `name=VALUE`."""
    try:
        if text.lower().endswith(".npy"):
            return read_npy(Path(os.path.expanduser(text)))
        if text.lower().endswith((*SUFFIXES, ".csv", ".txt", ".pt", ".pkl")):
            fix = "pass an .npy file here, or an .npz, .json or .yaml file of named inputs with --inputs"
            raise Problem("bad_value", f"{text} cannot be one input's value", fix)
        if "," in text and not any(bracket in text for bracket in "[({"):
            text = f"[{text}]"  # Shells take brackets for patterns, so they may be left out.
        documents = read_documents(text, name, faults := list[Diagnostic]())
        return tensor_of(documents[0].plain() if len(documents) == 1 and not faults else text)
    except Problem as problem:
        raise problem.input_error(name) from None


def read_feeds(path: Path, inputs: Mapping[str, Port]) -> dict[str, Any]:
    """The values in an .npz, JSON or YAML file, which may name only these inputs."""
    findings: list[Diagnostic] = []
    feeds, is_json = {}, path.suffix.lower() == ".json"
    if path.suffix.lower() == ".npz":
        try:
            return _read_npz(path, inputs)
        except Problem as problem:
            raise problem.input_error(str(path)) from None  # It has no lines to point at.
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


def _read_npz(path: Path, inputs: Collection[str]) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = _unique(
                (_input_name(each.filename.removesuffix(".npy"), inputs), each) for each in archive.infolist()
            )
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
