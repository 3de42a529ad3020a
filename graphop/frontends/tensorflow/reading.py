"""Reads a GraphDef from a frozen graph, binary or text, or from a tfjs model.json."""

import codecs
import json
import os
import re
from pathlib import Path
from typing import Any

from graphop.base import limits
from graphop.base.errors import GraphError, Location, Problem
from graphop.frontends.tensorflow import tfjs
from graphop.frontends.tensorflow.protos import DecodeError, GraphDef, all_nodes, text_format
from graphop.frontends.tensorflow.tensors import check_repeats, repeated_bytes
from graphop.text.documents import odd_character, within_size_limit

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")  # Every binary graph has one: the tag of a node's op.
_SAVED_MODEL_STARTS = (b"\x08\x01\x12", b"saved_model_schema_version")
_FREEZE_IT = "load it with tf.saved_model.load, and pass one of its signatures to graphop.from_tensorflow"
_CHUNK_BYTES = 2**24


def read_graph(path: str | os.PathLike[str]) -> GraphDef:
    """The format is told from the content. Raises a GraphError."""
    try:
        graph = _parse(_read(Path(path)), Path(path))
        if not graph.node:
            raise Problem("bad_model", "the file holds no graph, or a graph with no nodes")
        return _within_limits(graph)
    except Problem as problem:
        raise GraphError([problem.diagnostic(Location(os.fspath(path)))]) from None


def as_graph_def(message: Any) -> GraphDef:
    """TensorFlow's own GraphDef is another class with the same fields. Raises a GraphError."""
    try:
        return _within_limits(_from_binary(message.SerializeToString()))
    except Problem as problem:
        raise GraphError([problem.diagnostic()]) from None


def _read(path: Path) -> bytes:
    if os.path.isdir(path):
        if any(os.path.exists(path / f"saved_model.{suffix}") for suffix in ("pb", "pbtxt")):
            raise Problem("bad_model", "this folder is a SavedModel, not a frozen graph", _FREEZE_IT)
        raise Problem("unreadable_file", f"{path} is a folder", "name the frozen graph or the model.json in it")
    source = bytearray()
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                if len(source) + len(chunk) > limits.MODEL_BYTES:
                    raise limits.exceeded("the file", limits.MODEL_BYTES, "bytes")
                source += chunk
    except (OSError, ValueError) as error:
        raise Problem("unreadable_file", f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    return bytes(source)


def _parse(source: bytes, path: Path) -> GraphDef:
    if source.startswith(_SAVED_MODEL_STARTS):
        raise Problem("bad_model", "this file is part of a SavedModel, not a frozen graph", _FREEZE_IT)
    if _CONTROL_BYTE.search(source) and not source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _from_binary(source)
    try:
        text = within_size_limit(source).decode(json.detect_encoding(source))
        return tfjs.read_model(text, path) if text.lstrip().startswith("{") else _from_text(text, path)
    except UnicodeDecodeError as error:
        raise Problem("bad_encoding", f"the file is not plain text: {error.reason}", "save it as UTF-8") from None
    except RecursionError:
        raise Problem("limit_exceeded", "the file is nested too deeply") from None


def _from_binary(source: bytes) -> GraphDef:
    try:
        return GraphDef.FromString(source)
    except (DecodeError, UnicodeDecodeError):
        raise Problem("bad_model", "the graph is cut short or damaged, or is not a TensorFlow GraphDef") from None


def _from_text(text: str, path: Path) -> GraphDef:
    lines = re.split("\r\n?|\n", text)
    try:
        return text_format.ParseLines(lines, GraphDef())
    except (text_format.ParseError, ValueError) as error:
        line, column = (error.GetLine(), error.GetColumn()) if isinstance(error, text_format.ParseError) else (1, 1)
        place = Location(str(path), line or len(lines), column or 1)
        # The parser's message repeats the place and the whole line, which may hold megabytes of weights.
        reason = re.sub(r"^[\d:]+ : ('.*': )?", "", str(error))[:200]
        fix = odd_character("".join(lines[place.line - 1 : place.line]))
        raise Problem("bad_model", f"the text is cut short, or is not a GraphDef: {reason}", fix, place) from None


def _within_limits(graph: GraphDef) -> GraphDef:
    nodes = all_nodes(graph)
    if len(nodes) > limits.GRAPH_NODES:
        raise limits.exceeded("the graph", limits.GRAPH_NODES, "nodes")
    repeated = 0
    for node in nodes:
        try:
            for attr in node.attr.values():
                repeated += sum(map(repeated_bytes, [attr.tensor] if attr.HasField("tensor") else attr.list.tensor))
            check_repeats(repeated)
        except Problem as problem:
            raise Problem(problem.code, f"node {node.name!r}: {problem.message}", problem.fix) from None
    return graph
