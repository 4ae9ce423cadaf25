"""Reads delimited text as loggers and spreadsheets write it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from groundwatch.errors import BadInput
from groundwatch.grid import to_ns

Row = tuple[int, list[str]]

_DELIMITERS = "\t;|, "
_SAMPLE_LINES = 200
_TIME_OF_DAY = re.compile(r"(?:^|[ T])(?:(\d+):)?(\d{1,2}):(\d\d(?:[.,]\d+)?)\s*([ap]m)?\s*(?:z|utc)?$", re.I)


@dataclass(frozen=True)
class Table:
    path: Path
    delimiter: str
    #: Lower case, or empty where the file has no header.
    header: list[str]
    first_line: int
    width: int

    @classmethod
    def open(cls, path: Path, header_word: str | None = None) -> "Table":
        """Finds the delimiter that most lines agree on, and skips any title above the header.

        The header is the row with a cell that starts with `header_word`, or else the one above the numbers.
        """
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            lines = list(islice(file, _SAMPLE_LINES))
        if any("\0" in line for line in lines):
            raise BadInput(f"{path}: not UTF-8 text; save it as 'CSV UTF-8'")
        agreeing = {each: _agreement(lines, each) for each in _DELIMITERS}
        # Decimal commas and the spaces in dates split lines evenly too, so the rarer marks come first.
        enough = max(1, 0.6 * max(agreeing.values()))
        delimiter = next((each for each in _DELIMITERS if agreeing[each] >= enough), "\t")
        rows = [(n, cells) for n, cells in _rows(path, iter(lines), delimiter)]
        if not rows:
            raise BadInput(f"{path}: the file is empty")
        first = next((i for i, (_, cells) in enumerate(rows) if _holds_data(cells, rows[-1][1])), len(rows))
        if header_word:
            named = (
                i
                for i, (_, cells) in enumerate(rows)
                if len(cells) > 1 and any(c.lower().startswith(header_word) for c in cells)
            )
            first = next(named, -1) + 1
        header = [cell.lower() for cell in rows[first - 1][1]] if first else []
        first_line = rows[first][0] if first < len(rows) else rows[-1][0] + 1
        width = max([len(header), *(len(cells) for _, cells in rows[first : first + 1])])
        return cls(path, delimiter, header, first_line, width)

    def rows(self) -> Iterator[Row]:
        """Each data row with its line number. Empty rows and repeats of the header are left out."""
        with self.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            for line, cells in _rows(self.path, file, self.delimiter):
                if line < self.first_line or (self.header and cells[0].lower() == self.header[0] != ""):
                    continue
                if len(cells) > self.width:
                    raise self.error(line, f"{len(cells)} values where {self.width} were expected")
                yield line, cells + [""] * (self.width - len(cells))

    def column(self, *names: str) -> int | None:
        plain = [re.sub(r"[\W_]+", "_", name).strip("_") for name in self.header]
        return next((plain.index(name) for name in names if name in plain), None)

    def error(self, line: int, problem: str) -> BadInput:
        return BadInput(f"{self.path}, line {line}: {problem}")

    def number(self, line: int, text: str) -> float:
        """A comma is a decimal mark, unless it could as well group thousands in a comma-separated file."""
        if self.delimiter == "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(line, f"{text!r} is ambiguous; save numbers without a thousands separator")
        if (value := number(text)) is None:
            raise self.error(line, f"{text!r} is not a number")
        return value


def number(text: str) -> float | None:
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None


def instant_ns(text: str) -> int | None:
    """An ISO 8601 date and time; UTC unless it says otherwise."""
    try:
        return to_ns(datetime.fromisoformat(text.removesuffix(" UTC"))) if ":" in text else None
    except ValueError:
        return None


def time_of_day_s(text: str) -> float | None:
    """The `h:mm:ss` or `mm:ss` at the end of `text`."""
    if not (match := _TIME_OF_DAY.search(text)):
        return None
    hours, minutes, seconds, half = match.groups()
    hour = int(hours or 0) if not half else int(hours or 0) % 12 + 12 * (half.lower() == "pm")
    return 3600 * hour + 60 * int(minutes) + float(seconds.replace(",", "."))


def _rows(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith("#"):
                yield reader.line_num, cells
    except csv.Error as error:
        raise BadInput(f"{path}, line {reader.line_num}: {error}") from error


def _agreement(lines: list[str], delimiter: str) -> int:
    """How many lines split into the commonest number of cells, if that is more than one."""
    counts = Counter(re.sub(r'"[^"]*"', "", line).count(delimiter) for line in lines if line.strip()[:1] not in "#")
    separators, agreeing = counts.most_common(1)[0] if counts else (0, 0)
    return agreeing if separators else 0


def _is_value(cell: str) -> bool:
    return number(cell) is not None or instant_ns(cell) is not None or time_of_day_s(cell) is not None


def _holds_data(cells: list[str], example: list[str]) -> bool:
    """Whether a row has numbers or times where the sample's last row has them."""
    wanted = [i for i, cell in enumerate(example) if _is_value(cell)]
    return bool(wanted) and all(i < len(cells) and _is_value(cells[i]) for i in wanted[:2])
