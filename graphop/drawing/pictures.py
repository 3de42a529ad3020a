"""Draws a graph's outline as Mermaid, DOT or SVG. No name or expression can act as markup."""

import html
import re
import textwrap
from collections.abc import Callable, Iterator

from graphop.base.errors import GraphopError, InputError, suggest
from graphop.drawing.outline import Box, Outline, every_box

_COLUMNS = 44
_ROWS = 4  # Of one expression.
_DISPLAYED_BOXES = 200  # Past this, a layout takes seconds, and nobody could read it.
_FILLS = {"input": "#dbeafe", "output": "#dcfce7", "index": "#fef3c7", "carry": "#fef3c7", "loop": "#fde68a"}
_INK, _FAINT, _LOOP_FILL, _LOOP_EDGE = "#1f2937", "#6b7280", "#fffbeb", "#d97706"
# Mermaid reads labels as HTML and as Markdown, in which an underscore within a word marks nothing up.
_MERMAID_MARKUP = re.compile(r"[^\w ,.:()[\]]|(?<![^\W_])_|_(?![^\W_])")


def draw(outline: Outline, format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"there is no picture format {format}; {suggest(format, FORMATS)}", "bad_setting")
    return FORMATS[format](outline)


def notebook_display(outline: Outline) -> dict[str, str]:
    """By MIME type. Every notebook shows SVG, but only some show Mermaid."""
    if len(_identifiers(outline)) > _DISPLAYED_BOXES:
        return {}
    try:
        return {"image/svg+xml": svg(outline)}
    except GraphopError:
        return {"text/markdown": f"```mermaid\n{mermaid(outline)}```"}


def mermaid(outline: Outline) -> str:
    identifiers = _identifiers(outline)

    def quoted(*lines: str) -> str:
        return f'"{"<br/>".join(_MERMAID_MARKUP.sub(lambda found: f"#{ord(found[0])};", each) for each in lines)}"'

    def statements(box: Box) -> Iterator[str]:
        label = quoted(*_label(box))
        shape = f"([{label}])" if box.op in ("input", "output") else f"({label})"
        own = f"{identifiers[box]}{shape}{f':::{box.op}' if box.op in _FILLS else ''}"
        if box.op != "loop":
            yield own
            return
        yield f"subgraph loop_{identifiers[box]} [{quoted(box.name)}]"
        yield from (f"  {line}" for line in [*(line for inner in box.body for line in statements(inner)), own])
        yield "end"

    lines = [line for box in outline.boxes for line in statements(box)]
    for source, target, label, feeds_back in outline.edges:
        lines.append(f"{identifiers[source]} {'-.->' if feeds_back else '-->'}|{quoted(label)}| {identifiers[target]}")
    used = {box.op for box in identifiers}
    lines += [f"classDef {op} fill:{fill},color:{_INK}" for op, fill in _FILLS.items() if op in used]
    return "flowchart TD\n" + "".join(f"  {line}\n" for line in lines)


def dot(outline: Outline) -> str:
    identifiers = _identifiers(outline)

    def escaped(text: str) -> str:
        return html.escape(text).replace("\\", "\\\\").replace("]", "&#93;")  # Graphviz's HTML parser trips on "]".

    def statements(box: Box) -> Iterator[str]:
        title, *details = map(escaped, _label(box))
        label = "<br/>".join([f"<b>{title}</b>", *details])
        own = f'{identifiers[box]} [label=<{label}>, fillcolor="{_FILLS.get(box.op, "white")}"]'
        if box.op != "loop":
            yield own
            return
        yield f"subgraph cluster_{identifiers[box]} {{"
        yield f'  graph [label=<{title}>, labeljust=l, style="rounded,filled", fillcolor="{_LOOP_FILL}"]'
        yield from (f"  {line}" for line in [*(line for inner in box.body for line in statements(inner)), own])
        yield "}"

    font = f'fontname="Helvetica,Arial,sans-serif", fontcolor="{_INK}"'
    lines = [
        f'graph [{font}, fontsize=12, color="{_LOOP_EDGE}", nodesep=0.35, ranksep=0.3, pad=0.15, newrank=true]',
        f'node [{font}, fontsize=12, color="{_FAINT}", shape=box, style="rounded,filled", margin="0.2,0.07", height=0]',
        f'edge [{font}, fontsize=10, color="{_FAINT}", arrowsize=0.7]',
        *(line for box in outline.boxes for line in statements(box)),
    ]
    for source, target, label, feeds_back in outline.edges:
        # Laid out forwards, since with `constraint=false` among clusters Graphviz loses edges, or crashes.
        ends, style = ((target, source), ", style=dashed, dir=back") if feeds_back else ((source, target), "")
        lines.append(f"{' -> '.join(identifiers[end] for end in ends)} [label=<&nbsp;{escaped(label)}&nbsp;>{style}]")
    lines.append(f"{{rank=source; {' '.join(identifiers[box] for box in outline.boxes if box.op == 'input')}}}")
    return "digraph G {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def svg(outline: Outline) -> str:
    try:
        import pygraphviz
    except ImportError as error:
        fix = "run `pip install pygraphviz`" if isinstance(error, ModuleNotFoundError) else "install that library"
        message = f"drawing SVG needs pygraphviz, which does not load ({error}); {fix}, or draw Mermaid or DOT"
        raise GraphopError(message, "missing_package") from None
    picture: bytes = pygraphviz.AGraph(string=dot(outline)).draw(format="svg", prog="dot")
    return picture.decode()


FORMATS: dict[str, Callable[[Outline], str]] = {"mermaid": mermaid, "dot": dot, "svg": svg}


def _identifiers(outline: Outline) -> dict[Box, str]:
    """Numbers, since a name may be a keyword of the format."""
    return {box: f"n{number}" for number, (box, _) in enumerate(every_box(outline.boxes))}


def _label(box: Box) -> list[str]:
    wrapper = textwrap.TextWrapper(_COLUMNS, max_lines=_ROWS, placeholder=" ...", break_on_hyphens=False)
    return [box.name.rpartition(".")[2], *(row for line in box.lines for row in wrapper.wrap(line))]
