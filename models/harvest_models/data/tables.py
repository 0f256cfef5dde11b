"""CSV tables as people save them: any common separator, decimal commas, titles, notes and empty rows."""

from __future__ import annotations

import csv
import io
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from string import ascii_letters

import webencodings

MAX_BYTES = 100_000_000
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 100
_BLANKS = {"", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"}
_SUMMARY = re.compile(r"#(?!N/A|\d)|((grand |sub)?totals?|sum|average|mean):?$", re.IGNORECASE)
_DECORATION = str.maketrans({"\N{MINUS SIGN}": "-"} | dict.fromkeys("% '\N{RIGHT SINGLE QUOTATION MARK}"))
_NUMBER = {
    point: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}(\{group}\d{{3}})+)(\{point}\d*)?(?<=[\d.,])([eE][+-]?\d+)?")
    for point, group in (".,", ",.")
}


def same_text(text: str) -> str:
    """The same for texts that differ only by letter case, spacing, or how a system stores accents."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def plain_name(title: str) -> str:
    """`Moisture (%)` is `moisture_pct`."""
    return re.sub(r"[\W_]+", "_", same_text(title).replace("%", " pct")).strip("_")


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that can read it."""
    text = unicodedata.normalize("NFKC", cell).translate(_DECORATION)
    values = {
        point: float(text.replace(group, "").replace(point, "."))
        for point, group in (".,", ",.")
        if _NUMBER[point].fullmatch(text) and re.match(r"[+-]?[.,]?\d", text)
    }
    return {point: value for point, value in values.items() if math.isfinite(value)}


def _without_unit(cell: str, column: str) -> str:
    """`12 mm` is `12` under `sieve_mm`. Any other unit stays, and so is refused."""
    number = cell.rstrip(ascii_letters + "/ \N{DEGREE SIGN}")
    unit = plain_name(cell[len(number) :].replace("\N{DEGREE SIGN}", "deg")) if number != cell else ""
    is_its_own = unit and re.search(rf"_{unit.replace('_', '_?')}$", column)
    return number if number and is_its_own else cell


def _decimal_mark(cells: Iterator[str]) -> str | None:
    """The mark of the first cell that can be read only one way."""
    return next((next(iter(found)) for found in map(_readings, cells) if len(found) == 1), None)


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    columns: list[str]
    """As `plain_name` gives them."""
    lines: list[int]
    """Each row's line in the file."""
    rows: list[list[str]]
    refusal: type[ValueError] = ValueError

    def texts(self, column: str) -> list[str]:
        if (count := self.columns.count(column)) != 1:
            problem = "is there twice" if count else f"is missing; it has {', '.join(self.columns)}"
            raise self.refusal(f"{self.path}: the column {column} {problem}")
        i = self.columns.index(column)
        return [row[i] for row in self.rows]

    def numbers(self, column: str, *, blanks: bool = False) -> list[float]:
        """With `blanks`, an empty cell is NaN; without, it is an error."""
        cells = [_without_unit(cell, column) for cell in self.texts(column)]
        mark = None
        numbers = []
        for line, cell in zip(self.lines, cells, strict=True):
            if blanks and cell.casefold() in _BLANKS:
                numbers.append(math.nan)
                continue
            found = _readings(cell)
            if not found:
                raise self.refusal(f"{self.path}:{line}: {column} must be a number, not {cell[:40]!r}")
            if len(set(found.values())) == 1:
                numbers.append(found.popitem()[1])
                continue
            mark = mark or _decimal_mark(iter(cells)) or _decimal_mark(c for row in self.rows for c in row)
            # Only a spreadsheet that writes decimal commas, and so semicolons, groups thousands by points.
            if not mark and "." in cell and self.separator != ";":
                mark = "."
            if not mark:
                raise self.refusal(
                    f"{self.path}:{line}: {column} {cell!r} could be {min(found.values()):g} or "
                    f"{max(found.values()):g}; write it with no thousands mark, or with more decimals"
                )
            numbers.append(found[mark])
        return numbers


def read_table(
    path: Path | str, known: Collection[str] | Callable[[str], object], refusal: type[ValueError] = ValueError
) -> Table:
    """`known` tells the plain names that the caller can use; the row with most of them is the header.

    A row of units under the header joins the names that are not known without it.
    A bad table raises `refusal`.
    """
    path = Path(path)
    is_known = known if callable(known) else known.__contains__
    try:
        if path.stat().st_size > MAX_BYTES:
            raise refusal(f"{path}: a table can be {MAX_BYTES // 10**6} MB at most")
        text, _ = webencodings.decode(path.read_bytes(), "utf-8")
    except OSError as error:
        raise refusal(f"{path}: {error.strerror}") from error

    def records(separator: str) -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells

    def header(titles: list[str], under: list[str]) -> tuple[list[str], bool]:
        """The names that a row would give, and whether the row under it holds their units."""
        names = [plain_name(title) for title in titles]
        if any(_readings(cell) or is_known(plain_name(cell)) for cell in under):
            return names, False
        units = [plain_name(cell) for cell in under] + [""] * len(names)
        joined = [n if is_known(n) else plain_name(f"{n} {u}") for n, u in zip(names, units, strict=False)]
        are_units = any(
            unit and name.endswith(f"_{unit}")
            for name, unit in zip(joined, units, strict=False)
            if is_known(name)
        )
        return (joined, True) if are_units else (names, False)

    best: tuple[int, int, str, list[str]] = (0, 0, ",", [])
    try:
        for separator in _SEPARATORS:
            top = [cells for _, cells in islice(records(separator), _HEADER_WITHIN_ROWS)]
            for i, (titles, under) in enumerate(pairwise([*top, []])):
                names, has_units = header(titles, under)
                if (score := sum(bool(is_known(name)) for name in names)) > best[0]:
                    best = score, i + 1 + has_units, separator, names
        score, first_row, separator, columns = best
        if not score:
            wanted = "the columns needed" if callable(known) else ", ".join(sorted(known))
            raise refusal(f"{path}: found no header row naming {wanted} (it must be CSV, saved as UTF-8)")
        body = list(islice(records(separator), first_row, None))
        # A quote that is never closed would swallow the rest of the file as one cell.
        if body and any("\n" in cell for cell in body[-1][1]) and text.count('"') % 2:
            raise csv.Error("a quote is never closed")
    except csv.Error as error:
        raise refusal(f"{path}: not a CSV table ({error})") from error

    lines, rows = [], []
    for line, cells in body:
        filled = [cell for cell in cells if cell]
        if not _readings(filled[0]):
            is_note = len(filled) == 1 and len(columns) > 1
            if is_note or _SUMMARY.match(filled[0]) or [plain_name(cell) for cell in cells] == columns:
                continue
        if any(cells[len(columns) :]):
            raise refusal(f"{path}:{line}: {len(cells)} values under {len(columns)} column names")
        lines.append(line)
        rows.append(cells + [""] * (len(columns) - len(cells)))
    if not rows:
        raise refusal(f"{path}: no rows under the header")
    return Table(path, separator, columns, lines, rows, refusal)
