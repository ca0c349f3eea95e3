"""Tables of numbers, as loggers and spreadsheets save them."""

import csv
import gzip
import io
import logging
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manikin_calibration.arrays import Array
from manikin_drivers.errors import InputError, suggestion
from manikin_drivers.files import MEGABYTE, decode_text, read_file

LIMIT_BYTES, MOST_COLUMNS = 64 * MEGABYTE, 200
_MISSING = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_TIME_UNITS = {"ms": 1e-3, "millis": 1e-3, "us": 1e-6, "micros": 1e-6, "ns": 1e-9}
_TIME_WORDS = {"t", "time", "timestamp", "seconds", "stamp", *_TIME_UNITS}

log = logging.getLogger("manikin")


def _words(name: str) -> list[str]:
    """`magX`, `Mag X (uT)` and `mag_x` all begin with mag and x."""
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[XYZW]\b)", " ", name).lower())


@dataclass(frozen=True)
class Table:
    path: Path
    names: list[str]
    """Empty if it has no header."""
    values: Array
    """NaN for an empty cell, and all down a column of text."""

    @property
    def numeric(self) -> list[int]:
        return np.flatnonzero(np.isfinite(self.values).any(0)).tolist()

    def find(self, prefixes: str, parts: Sequence[str]) -> list[int] | None:
        """The columns whose names are one of the `prefixes` (a pattern) and each of the `parts`, either way round."""
        found = []
        for part in parts:
            pattern = re.compile(rf"(?:\w+ )*?(?:(?:{prefixes}) ?{part}|{part} ?(?:{prefixes}))(?: .*)?")
            matching = [at for at in self.numeric if self.names and pattern.fullmatch(" ".join(_words(self.names[at])))]
            if not matching:
                return None
            found.append(min(matching, key=lambda at: len(self.names[at])))
        return found

    def time_column(self) -> int | None:
        return next((at for at in self.numeric if self.names and _TIME_WORDS & set(_words(self.names[at]))), None)

    def seconds_per_unit(self, column: int) -> float:
        return (
            next((_TIME_UNITS[word] for word in _words(self.names[column]) if word in _TIME_UNITS), 1.0)
            if self.names
            else 1.0
        )

    def chosen(self, text: str) -> list[int]:
        """From names, or numbers that count from 1."""
        names, columns = [name.lower() for name in self.names], []
        for word in (word.strip().lower() for word in text.split(",")):
            if word not in names and not (word.isdigit() and 1 <= int(word) <= self.values.shape[1]):
                known = self.names or [str(column + 1) for column in self.numeric]
                raise InputError(f"{self.path} has no column '{word}'. {suggestion(word, known)}")
            columns.append(names.index(word) if word in names else int(word) - 1)
        return columns

    def rows(self, columns: Sequence[int]) -> Array:
        """Those that have a number in each of these."""
        values = self.values[:, columns]
        is_whole = (np.abs(values) < 1e20).all(1)
        if not is_whole.any():
            raise InputError(f"{self.path}: no row has a number in each column that is needed. Check --columns.")
        if not is_whole.all():
            log.warning("%s: %d rows with a missing value are left out", self.path, (~is_whole).sum())
        return values[is_whole]


def read_table(path: Path) -> Table:
    lines = [(number, line.strip(" \x00")) for number, line in enumerate(_text(path).split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line.strip(',;|\t "-:')]
    data = [line for _, line in lines if line[0] not in "#%"]
    middle = data[len(data) // 2 if len(data) > 4 else -1] if data else ""
    separator = next((mark for mark in ";\t|," if mark in middle.strip()), " ")
    if separator == "," and re.fullmatch(r"\s*(?:[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?(?: +|$)){2,}", middle):
        separator = " "  # then its commas are decimal marks
    names: list[str] = []
    rows: list[list[float]] = []
    usual = [_number(cell) is None for cell in _cells(middle, separator)]
    if len(usual) > MOST_COLUMNS or all(usual):
        raise InputError(f"{path}: not a table of numbers with up to {MOST_COLUMNS} columns. Check the file.")
    for number, line in lines:
        cells = _cells(line.lstrip("#% "), separator)
        values = [_number(cell) for cell in cells]
        is_row = len(cells) == len(usual) and all(
            is_text or value is not None for value, is_text in zip(values, usual, strict=True)
        )
        if (
            is_row
            and line[0] not in "#%"
            and (rows or np.isfinite([value for value in values if value is not None]).sum() > len(cells) // 3)
        ):
            rows.append([np.nan if value is None else value for value in values])
        elif not rows and sum(value is not None and np.isfinite(value) for value in values) <= len(cells) // 2:
            names = cells if _is_header(cells, len(usual)) else names
        elif line[0] not in "#%" and cells != names:
            _pass_over(
                path,
                number,
                line,
                len(usual),
                is_at_an_end=number in (lines[0][0], lines[-1][0]) and len(cells) < len(usual),
            )
    return Table(path, names, np.array(rows).reshape(-1, len(usual)))


def _is_header(cells: list[str], columns: int) -> bool:
    """A spreadsheet pads a title with empty cells, and may leave a column unnamed."""
    return len(cells) == columns and sum(map(bool, cells)) > columns // 2


def _pass_over(path: Path, number: int, line: str, columns: int, *, is_at_an_end: bool) -> None:
    """A logger's first and last lines are often cut short."""
    if not is_at_an_end:
        raise InputError(
            f"{path}, line {number}: '{line[:60]}' is not a row of {columns} values. Correct or remove it."
        )
    log.warning("%s, line %d: it is cut short, and is left out", path, number)


def _text(path: Path) -> str:
    data = read_file(path, LIMIT_BYTES)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LIMIT_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path}: its gzip data is cut or damaged. Get another copy.") from None
        if len(data) > LIMIT_BYTES:
            raise InputError(f"{path}: it unpacks to over the limit of {LIMIT_BYTES // MEGABYTE} MB. Use a part of it.")
    return decode_text(data).replace("\N{MINUS SIGN}", "-")


def _cells(line: str, separator: str) -> list[str]:
    if '"' in line and len(line) < 100_000:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split() if separator == " " else line.split(separator)
    return [cell.strip() for cell in cells]


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan if cell.lower() in _MISSING else None
