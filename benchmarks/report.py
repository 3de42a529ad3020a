"""Words the results: Markdown tables, which also read well in a terminal, and a chart."""

import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.case import LazyModule
from benchmarks.limits import FOOTPRINTS, Limits
from benchmarks.session import Row

pyplot = LazyModule("matplotlib.pyplot")

GROUP_TARGETS = {"jobs": 4.5, "sampling": 5.0, "pipelines": 4.5, "distributions": 4.0}
# A job that takes at most 1.3 times as long as the machine's limit has met its target, whatever its ratio.
AT_THE_LIMIT = 1 / 1.3
LABELS = {"case": 34, "shape": 14}


def duration(seconds: float) -> str:
    unit, scale = next(pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 0)] if seconds >= pair[1])
    value = seconds / (scale or 1e-9)
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def line(cells: Sequence[str], widths: Iterable[int]) -> str:
    first, *others = zip(cells, widths, strict=True)
    return "| " + " | ".join([first[0].ljust(first[1]), *(cell.rjust(width) for cell, width in others)]) + " |"


def heading(columns: dict[str, int]) -> str:
    first, *others = columns.values()
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in others)]
    return line(list(columns), columns.values()) + "\n" + line(rule, columns.values())


def verdict(row: Row) -> str:
    if row.ratio is None or row.ratio >= row.target:
        return ""
    return " limit" if row.ratio >= 1 and (row.share_of_limit or 0) >= AT_THE_LIMIT else " MISSED"


def library_columns(peers: Sequence[str]) -> dict[str, int]:
    return LABELS | {library: max(8, len(library)) for library in ["graphop", *peers]}


def timing_columns(peers: Sequence[str], has_limits: bool) -> dict[str, int]:
    ratios = {"ratio": 6, "target": 11} if peers else {}
    return library_columns(peers) | ratios | ({"of limit": 8} if has_limits else {})


def brief_columns() -> dict[str, int]:
    return LABELS | {"graphop": 8, "peer": 14, "its time": 8, "ratio": 6, "target": 12}


def row_line(row: Row, cells: dict[str, str], columns: dict[str, int]) -> str:
    cells = cells | {"case": row.case, "shape": "x".join(map(str, row.shape))}
    return line([cells.get(column, "") for column in columns], columns.values())


def timing_line(row: Row, columns: dict[str, int]) -> str:
    cells = {library: duration(seconds) for library, seconds in row.seconds.items()}
    if row.rival:
        cells |= {
            "peer": row.rival,
            "its time": cells[row.rival],
            "ratio": f"{row.ratio:.{1 if row.ratio >= 1 else 2}f}x",
        }
    cells["target"] = f"{row.target:g}x{verdict(row)}"
    cells["of limit"] = f"{row.share_of_limit:.0%}" if row.share_of_limit else ""
    return row_line(row, cells, columns)


def sweep_columns(sizes: list[int]) -> dict[str, int]:
    return {"case": LABELS["case"]} | {f"{size:.0e}".replace("e+0", "e"): 6 for size in sizes} | {"target": 6}


def sweep_line(rows: list[Row], sizes: list[int]) -> str:
    """One case's ratios, which may stop short of the largest sizes."""
    ratios = [f"{row.ratio:.1f}x" if row.ratio else "" for row in rows] + [""] * (len(sizes) - len(rows))
    return line([rows[0].case, *ratios, f"{rows[0].target:g}x"], sweep_columns(sizes).values())


def memory_table(rows: list[Row], peers: Sequence[str]) -> str:
    columns = library_columns(peers)
    lines = [
        row_line(row, {library: f"{peak / 1e6:.1f} MB" for library, peak in row.peak_bytes.items()}, columns)
        for row in rows
    ]
    return "\n".join([heading(columns), *lines])


def limits_table(limits: Limits) -> str:
    columns = {"GB a second": 11} | {f"{footprint >> 20} MiB": 7 for footprint in FOOTPRINTS}
    rates = {"read": limits.read, "write": limits.write}
    lines = [line([name, *(f"{rate / 1e9:.0f}" for rate in rates[name])], columns.values()) for name in rates]
    arithmetic = (
        f"A second holds {limits.words / 1e9:.1f} billion Philox words or {limits.exps / 1e9:.1f} billion exps."
    )
    return "\n".join([heading(columns), *lines, "", arithmetic])


def summary(rows: list[Row]) -> str:
    lines = []
    for group in [*GROUP_TARGETS, None]:
        if ratios := [row.ratio for row in rows if row.ratio and group in (None, row.group)]:
            target = f" (target {GROUP_TARGETS[group]:g}x)" if group else ""
            mean = statistics.geometric_mean(ratios)
            lines.append(f"- Geometric mean of {group or 'all'}, {len(ratios)} rows: {mean:.1f}x{target}.")
    if missed := [f"{row.case} ({row.ratio:.1f}x)" for row in rows if verdict(row) == " MISSED"]:
        lines.append(f"- Below target: {', '.join(missed)}.")
    return "\n".join(lines)


def draw_chart(rows: list[Row], path: Path) -> None:
    rows = [row for row in reversed(rows) if row.ratio]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "graphop", "font.size": 9})
    figure, axes = pyplot.subplots(figsize=(8, 0.9 + 0.24 * len(rows)), layout="constrained")
    places = range(len(rows))
    bars = axes.barh(
        places, [row.ratio - 1 for row in rows], left=1, color="#4c8fc7", tick_label=[row.case for row in rows]
    )
    axes.bar_label(bars, [f"{row.ratio:.1f}x {row.rival}" for row in rows], padding=4)
    axes.scatter([row.target for row in rows], places, marker="|", color="#d1495b", label="target", zorder=3)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_xlabel("The fastest peer's time over graphop's")
    axes.margins(x=0.2, y=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower right", frameon=False)
    figure.savefig(path, metadata={"Date": None})
