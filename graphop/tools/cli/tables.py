"""Reads CSV and Parquet files, and writes Parquet, through DuckDB."""

import glob
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from graphop.base.dtypes import Array
from graphop.base.errors import Problem, listing, suggest
from graphop.text.documents import normal_name, odd_character

SUFFIXES = (".csv", ".tsv", ".parquet")
# Without extensions DuckDB has no way to the network, and without a temporary folder it leaves no files.
_SETTINGS = {"autoinstall_known_extensions": False, "autoload_known_extensions": False, "temp_directory": ""}
# Its sniffer is asked only for the delimiter and the width: left to itself, it drops the rows that look odd.
_DIALECT = """header = false, quote = '"', escape = '"', comment = '', strict_mode = false, hive_partitioning = false"""
_HEAD_ROWS = 32  # The header is among these.
_BOOLS = ("true", "false")
_IS_TOTAL = "rowid = (SELECT max(rowid) FROM cells) AND regexp_full_match(lower(c0), '(grand )?(total|sum)s?:?')"


def import_duckdb() -> Any:
    try:
        import duckdb
    except ImportError as error:
        fix = "run `pip install '.[tables]'` in graphop's checkout"
        raise Problem("missing_package", f"tables need duckdb, which does not load ({error})", fix) from None
    return duckdb


@contextmanager
def _database(code: str, doing: str) -> Iterator[Any]:
    duckdb = import_duckdb()
    try:
        with duckdb.connect(config=_SETTINGS) as database:
            database.execute("SET enable_progress_bar = false")
            yield database
    except (duckdb.Error, UnicodeError) as error:
        if isinstance(error, UnicodeError) or "unicode" in str(error).lower():
            raise Problem("bad_encoding", "the file or its name is not UTF-8 text", "save it as CSV UTF-8") from None
        raise Problem(code, f"cannot {doing}: {str(error).splitlines()[0]}") from None


def read_columns(path: Path, names: Collection[str]) -> dict[str, Array]:
    """Those of the named columns that the file has, which must be at least one."""
    with _database("unreadable_file", "read it") as database:
        table = _Table(database, path, [_name(name) for name in names])
        places = {name: place for name in names if (place := table.place_of(_name(name))) is not None}
        # The column x is not for the input X, if x is an input too.
        places = {name: at for name, at in places.items() if table.header[at] == name or table.header[at] not in names}
        if not places:
            known = [name for name in table.header if name]
            fix = suggest(next(iter(names), ""), known) or "give the columns their names in the first row"
            raise Problem("unknown_column", f"there is no column {listing(names)}", fix)
        return {name: table.column(place) for name, place in places.items()}


def read_table(path: Path) -> Array:
    """All its columns, side by side."""
    with _database("unreadable_file", "read it") as database:
        table = _Table(database, path, ())
        if any(table.header) and table.header[0] == "":
            fix = "name the column that you want, or save the table without its index"
            raise Problem("bad_table", "the first column has no name, so it may be row labels", fix)
        places = [place for place, name in enumerate(table.header) if not name.startswith("__index_level_")]
        return np.stack([table.column(place) for place in places], axis=1)


class _Table:
    """Holds a file as the table `cells`, with the columns c0, c1 and so on, and only the rows under the header."""

    def __init__(self, database: Any, path: Path, wanted: Sequence[str]) -> None:
        self.database = database
        self.first_row = 0  # The rowid of the first under the header.
        if not path.is_file():
            raise Problem("unreadable_file", "there is no such file", "check the path")
        pattern = glob.escape(str(path.absolute()))  # So that it is neither a URL nor a pattern.
        self.header = (
            self.load_parquet(pattern) if path.suffix.lower() == ".parquet" else self.load_csv(pattern, wanted)
        )

    def rows(self, query: str, *parameters: Any) -> list[tuple[Any, ...]]:
        found: list[tuple[Any, ...]] = self.database.execute(query, parameters).fetchall()
        return found

    def load_parquet(self, pattern: str) -> list[str]:
        source = "read_parquet(?, hive_partitioning = false)"
        header = [_name(name) for name, *_ in self.rows(f"DESCRIBE FROM {source}", pattern)]
        self.rows(
            f"CREATE TABLE cells ({', '.join(f'c{place}' for place in range(len(header)))}) AS FROM {source}", pattern
        )
        return header

    def load_csv(self, pattern: str, wanted: Sequence[str]) -> list[str]:
        cells = self.load_lines(pattern)
        last_filled = f"SELECT coalesce(max(rowid), -1) FROM cells WHERE coalesce({', '.join(cells)}) IS NOT NULL"
        self.rows(f"DELETE FROM cells WHERE rowid > ({last_filled})")
        head = [[_name(cell or "") for cell in row] for row in self.rows(f"FROM cells LIMIT {_HEAD_ROWS}")]
        if not head:
            raise Problem("bad_table", "the file is empty")
        self.first_row, header = _find_header(head, wanted)
        self.rows("DELETE FROM cells WHERE rowid < ?", self.first_row)
        if not self.rows("FROM cells LIMIT 1"):
            raise Problem("bad_table", "the file has a header but no rows")
        if wanted and not _has_any(header, wanted):
            return header  # That is the better thing to report.
        if fault := self.first_where(f"coalesce({', '.join([*cells[len(header) :], 'NULL'])}) IS NOT NULL", "c0"):
            fix = "write decimals with a point and not a comma, and put a name, not a title, above each column"
            raise Problem("bad_table", f"{fault[0]} has more cells than the header's {len(header)}", fix)
        if fault := self.first_where(_IS_TOTAL, "c0"):
            raise Problem("bad_table", f"{fault[0]} is labelled {fault[1]!r}", "remove it, or relabel it if it is data")
        return header

    def load_lines(self, pattern: str) -> list[str]:
        """As text. Gives the columns. Only in a file of one column is a blank line a row."""
        # One way of sniffing passes over titles, and the other over short rows.
        sniffing = (
            f"SELECT len(Columns), Delimiter FROM sniff_csv(?, {_DIALECT}, all_varchar = true, ignore_errors = ?)"
        )
        guesses = [self.rows(sniffing, pattern, is_lenient)[0] for is_lenient in (False, True)]
        # Beside another delimiter, commas are likely to be decimal ones.
        width, delimiter = max(guesses, key=lambda guess: (guess[0] > 1, guess[1] != ",", guess[0]))
        cells = [f"c{place}" for place in range(width + (width > 1))]  # A spare one shows the rows that are too long.
        layout = "auto_detect = false, null_padding = true, parallel = false, delim = ?, columns = ?"
        trimmed = "nullif(trim(COLUMNS(*), ' \t\r\N{NO-BREAK SPACE}'), '')"
        is_row = (
            f"coalesce({', '.join(cells[1:])}) IS NOT NULL OR trim(c0) IS DISTINCT FROM ''" if width > 1 else "true"
        )
        lines = f"SELECT {trimmed} FROM read_csv(?, {_DIALECT}, {layout}) WHERE {is_row}"
        parameters = pattern, delimiter if width > 1 else "\x1f", dict.fromkeys(cells, "VARCHAR")
        self.rows(f"CREATE TABLE cells ({', '.join(cells)}) AS {lines}", *parameters)
        return cells

    def first_where(self, test: str, cell: str) -> tuple[str, Any] | None:
        """The first such row, in words, and that cell of it."""
        for row, found in self.rows(f"SELECT rowid, {cell} FROM cells WHERE {test} ORDER BY rowid LIMIT 1"):
            return f"row {row - self.first_row + 1}{' under the header' * (self.first_row > 0)}", found
        return None

    def place_of(self, name: str) -> int | None:
        """Case counts only where it tells two columns apart."""
        places = [place for place, each in enumerate(self.header) if each == name]
        places = places or [place for place, each in enumerate(self.header) if _has_any([each], [name])]
        if len(places) > 1:
            raise Problem("duplicate_key", f"two columns are named {name}", "rename one")
        return places[0] if places else None

    def column(self, place: int) -> Array:
        cell, label = f"c{place}", f"column {self.header[place] or place + 1}"
        if fault := self.first_where(f"{cell} IS NULL", cell):
            raise Problem("missing_value", f"{label} has no value in {fault[0]}", "fill it in, or remove the row")
        [(_, kind, *_)] = self.rows(f"DESCRIBE SELECT {cell} FROM cells")
        if kind == "VARCHAR":
            kind = self.type_of_text(cell, label)
        elif kind.startswith("DECIMAL"):
            kind = "DOUBLE"
        elif not re.fullmatch("BOOLEAN|FLOAT|DOUBLE|U?(TINYINT|SMALLINT|INTEGER|BIGINT)", kind):
            raise Problem("bad_value", f"{label} is {kind}, and not numbers", "name the columns that you want")
        return np.asarray(self.database.execute(f"SELECT {cell}::{kind} AS x FROM cells").fetchnumpy()["x"])

    def type_of_text(self, cell: str, label: str) -> str:
        if not self.first_where(f"lower({cell}) NOT IN {_BOOLS}", cell):
            return "BOOLEAN"
        if not self.first_where(f"NOT regexp_full_match({cell}, '[-+]?[0-9]+')", cell):
            for kind in ("BIGINT", "UBIGINT"):
                if not self.first_where(f"TRY_CAST({cell} AS {kind}) IS NULL", cell):
                    return kind
        if fault := self.first_where(f"TRY_CAST({cell} AS DOUBLE) IS NULL", cell):
            row, text = fault
            raise Problem("bad_value", f"{label} has {text[:40]!r} in {row}, which is not a number", _number_fix(text))
        return "DOUBLE"


def _name(text: str) -> str:
    return normal_name(text.strip())


def _has_any(row: Sequence[str], names: Sequence[str]) -> bool:
    return not {name.casefold() for name in names}.isdisjoint(map(str.casefold, row))


def _is_value(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?([\d.,]+(e[-+]?\d+)?|inf(inity)?|nan)|true|false", text.lower()))


def _find_header(head: Sequence[list[str]], wanted: Sequence[str]) -> tuple[int, list[str]]:
    """The number of rows before the values, and the columns' names, which are empty if there is no header."""
    head = [row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)] for row in head]
    widest = max(map(len, head))
    named = [place for place, row in enumerate(head) if _has_any(row, wanted)]
    # A title is a single cell of text above a wider table.
    untitled = [place for place, row in enumerate(head) if len(row) >= min(2, widest) or any(map(_is_value, row))]
    place = max(named, key=lambda each: len(head[each])) if named else untitled[0]
    if named or not any(map(_is_value, head[place])):
        return place + 1, head[place]
    above = [row for row in head[:place] if row]
    return place, above[-1] if above else [""] * widest


def _number_fix(text: str) -> str:
    if re.fullmatch(r"[-+]?[\d.' ]*,[\d,.]+(e[-+]?\d+)?", text.lower()):
        return "write a decimal point in place of a decimal comma, and no marks between thousands"
    if text.lower() in ("na", "n/a", "#n/a", "null", "none", "-", "?"):
        return "fill in the missing value, or remove the row"
    return odd_character(text) or "keep only plain numbers under the header, with no units, totals or second title"


def write_parquet(columns: Mapping[str, Array], file: BinaryIO) -> None:
    picks, arrays = [], {}
    for place, (name, column) in enumerate(columns.items()):
        arrays[f"c{place}"] = np.ascontiguousarray(column, np.float32 if column.dtype == np.float16 else None)
        # DuckDB reads NumPy's NaN as a missing value.
        picks.append((f"coalesce(c{place}, 'nan')" if column.dtype.kind == "f" else f"c{place}") + f' AS "{name}"')
    with _database("unwritable_file", "write it") as database, tempfile.TemporaryDirectory() as folder:
        database.register("results", arrays)
        database.sql(f"SELECT {', '.join(picks)} FROM results").write_parquet(str(draft := Path(folder, "results")))
        with draft.open("rb") as written:
            shutil.copyfileobj(written, file)
