"""A log's columns by their roles, read as numbers, dates or labels."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.errors import InputError, suggestion
from engine.experiment.statistics import significant
from engine.fit.options import Options, flag, typed
from engine.fit.reading import names
from engine.fit.reading.cells import MARKS, amount_in, day_in, folded, label, quoted, without_times
from engine.fit.reading.sheet import Column, first_few, read_sheet
from engine.fit.reading.sources import InMemory, Row

LARGEST = 1e12
SMALLEST = 1e-9
MAX_DATES = 20_000
RULE = re.compile(r"(.*?)\s*(!=|>=|<=|==|=|>|<)\s*(.*)", re.DOTALL)
_ENOUGH_CELLS = 200
_UNSAVED = (
    "A formula with no saved result reads as empty. If that is the cause, open the workbook in a "
    "spreadsheet and save it, which calculates its formulas."
)
_LIKE_THOUSANDS = re.compile(r"(?m)^ *[1-9][0-9]{0,2}\.[0-9]{3} *$")


class Log:
    def __init__(self, path: Path | InMemory, source: str, options: Options) -> None:
        self.source, self.options = source, options
        self._study = options.study or "bandit"
        roles = [getattr(options, role) for role in (*names.ROLES[self._study], "current", "by")]
        self._named = [text for text in (*roles, *options.where) if text]
        self._named += [rule[1] for text in self._named if (rule := RULE.fullmatch(text))]
        self._named += options.flight.split(",") if options.flight else []
        sheet = read_sheet(path, options.sheet, self._familiarity, self._useful)
        self.header, self.columns, self.notices = sheet.header, sheet.columns, sheet.notices
        self.row_numbers, self._separator = sheet.row_numbers, sheet.separator
        self.groupings = sheet.groupings
        self._found = names.recognise(self.header, self._study)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def _familiarity(self, row: Row) -> int:
        named = sum(bool(names.called(name, row)) for name in self._named)
        return named + len(names.recognise(row, self._study))

    def _useful(self, header: list[str]) -> set[int]:
        named, found = self._named, names.recognise(header, self._study)
        if self._study == "airfare":
            named = [*named, *names.TRACE, *names.CANCELLED]
        elif "price" not in found and not self.options.price:
            found["survey"] = [i for i, name in enumerate(header) if names.QUESTION.fullmatch(name)]
        products = {index for index, name in enumerate(header) if names.is_product(name)}
        return products.union(*found.values(), *(names.called(name, header) for name in named))

    def keep(self, rows: Flags) -> None:
        self.row_numbers = self.row_numbers[rows]
        for column in (*self.columns.values(), *self.groupings):
            column.keep(rows)

    def error(self, cause: str, *advice: str) -> InputError:
        return InputError(f"{self.source}: {cause}", *advice)

    def refuse(self, column: Column, rows: Flags, cause: str, advice: str = "") -> None:
        """Stop at the first of these rows, if there is one."""
        if rows.any():
            raise self._error_at(column, rows, cause, advice)

    def _error_at(self, column: Column, rows: Flags, cause: str, advice: str) -> InputError:
        row, others = int(rows.argmax()), int(rows.sum()) - 1
        cell = column.cells[column.codes[row]]
        unsaved = self._separator is None and not label(cell)
        return self.error(
            f"row {self.row_numbers[row]:,}: {column.name} is {quoted(cell)}, {cause}."
            + (f" Rows like it: {others:,} more." if others else ""),
            *[_UNSAVED] * unsaved,
            advice or _leave_out(column, rows),
        )

    def called(self, name: str) -> Column | None:
        found = [index for index in names.called(name, self.header) if index in self.columns]
        if len(found) > 1:
            raise self.error(f"{len(found)} columns are called {quoted(name)}. Rename all but one.")
        return self.columns[found[0]] if found else None

    def named(self, name: str, option: str) -> Column:
        if column := self.called(name):
            return column
        hint = suggestion(name, self.header)
        raise self.error(f"{option}: there is no column {quoted(name)}.{hint}", self.column_list)

    def candidates(self, role: str) -> list[Column]:
        """The columns with an ordinary name for this role, unless an option gave them another."""
        others = (getattr(self.options, name) for name in names.ROLES[self._study] if name != role)
        taken = {index for name in others if name for index in names.called(name, self.header)}
        return [self.columns[index] for index in self._found.get(role, ()) if index not in taken]

    def recognised(self, role: str) -> Column | None:
        if len(found := self.candidates(role)) > 1:
            rivals = first_few([column.name for column in found])
            raise self.error(f"several columns could be meant: {rivals}. Pick with {flag(role)}.")
        return found[0] if found else None

    def find(self, role: str) -> Column | None:
        name = getattr(self.options, role)
        return self.named(name, flag(role)) if name else self.recognised(role)

    def missing(self, **roles: str) -> InputError:
        """The error for roles with no column, each given with what it should hold."""
        options = " and ".join(f"{flag(role)} COLUMN" for role in roles)
        cause = f"found no column of {' or of '.join(roles.values())}. Say which with {options}."
        return self.error(cause, *self.bookings_hint("flight", "price"), self.column_list)

    def bookings_hint(self, *roles: str) -> list[str]:
        """A line of advice, if a log read as offers has columns for these roles in bookings."""
        found = names.recognise(self.header, "airfare")
        mistaken = self._study == "bandit" and all(role in found for role in roles)
        return ["If this is a log of bookings, add --study airfare."] * mistaken

    @property
    def column_list(self) -> str:
        return f"Its columns: {first_few([name for name in self.header if name], 40)}."

    def labels(self, column: Column) -> tuple[list[str], Ints]:
        """The distinct labels, whatever their letter case and spacing, and each row's code."""
        seen: dict[str, int] = {}
        codes = [seen.setdefault(folded(cell), len(seen)) for cell in column.cells]
        firsts = np.unique(codes, return_index=True)[1].tolist()
        return [label(column.cells[i]) for i in firsts], np.array(codes)[column.codes]

    def number_for(self, role: str) -> float | None:
        """The value of an option that takes a number or a column, if it is a number."""
        text = getattr(self.options, role) or ""
        if all(np.isnan(amount_in(text, mark)[0]) for mark in MARKS.values()) or self.called(text):
            return None
        return self.typed_number(text, flag(role))

    def typed_number(self, text: str, option: str) -> float:
        """A number in an option, where 1,200 is over a thousand unless --decimal says otherwise."""
        for mark in (MARKS[self.options.decimal or "point"], *MARKS.values()):
            if abs(number := amount_in(text, mark)[0]) <= LARGEST:
                return number
        raise InputError(f"{option}: {quoted(text)} must be a number of at most {LARGEST:,.0f}.")

    def amounts(self, column: Column) -> Floats:
        """[row]: numbers from 0 up, such as prices, less the noise of binary fractions."""
        values = self._sizes(column, counting=False)
        self.refuse(column, (values > 0) & (values < SMALLEST), f"which is below {SMALLEST:g}")
        short = significant(values, 7)
        single = (np.float32(short) == np.float32(values)) & (values != significant(values, 11))
        return np.where(single, short, significant(values, 13))

    def counts(self, column: Column, *, whole: bool = True) -> Floats:
        values = self._sizes(column, counting=True)
        self.refuse(column, whole & (values % 1 > 0), "which is not a whole number")
        return values

    def _sizes(self, column: Column, *, counting: bool) -> Floats:
        values = self.numbers(column, counting=counting)
        self.refuse(column, np.isnan(values), "not a number")
        advice = f"Mend it, or leave such rows out with {typed('where', column.name + '>=0')}."
        self.refuse(column, values < 0, "which is below zero", advice)
        self.refuse(column, values > LARGEST, f"which is above {LARGEST:,.0f}")
        return values + 0.0  # no negative zero

    def numbers(self, column: Column, *, counting: bool = False) -> Floats:
        """[row]: NaN where a cell is no number. One decimal mark serves the whole column."""
        if self.options.decimal != "comma":
            with suppress(ValueError, TypeError):  # the quick way, when every cell is plain
                values = np.array(column.cells, float)
                text = "\n".join([cell for cell in column.cells if isinstance(cell, str)])
                settled = self.options.decimal or (self._separator == "," and not counting)
                if "_" not in text and (settled or not _LIKE_THOUSANDS.search(text)):
                    return values[column.codes]
        marks = [self.options.decimal] if self.options.decimal else list(MARKS)
        if len(column.cells) > _ENOUGH_CELLS:  # the first usually settle it, and halve the work
            first = column.cells[:_ENOUGH_CELLS]
            trials = {m: np.array([amount_in(cell, MARKS[m])[0] for cell in first]) for m in marks}
            marks = list(_readable(trials))
        readings = _readable({mark: self._read(column, mark) for mark in marks})
        if counting:
            readings = _readable(readings, lambda values: values != np.floor(values))
        if (unclear := _disagreement(readings)).any():
            return readings[self._settle_mark(column, readings, unclear, counting)]
        return next(iter(readings.values()))

    def _read(self, column: Column, mark: str) -> Floats:
        values, units = zip(*(amount_in(cell, MARKS[mark]) for cell in column.cells), strict=True)
        usual = next(filter(None, units), "")
        foreign = np.array([unit not in ("", usual) for unit in units])
        advice = "Convert them to one currency, written one way."
        self.refuse(column, foreign[column.codes], f"but other rows are in {usual}", advice)
        return np.array(values)[column.codes]

    def _settle_mark(
        self, column: Column, readings: Mapping[str, Floats], unclear: Flags, counting: bool
    ) -> str:
        """Whether 1,234 is about one or over a thousand, from the rest of the file."""
        cells = [cell for other in self.columns.values() for cell in other.cells[:_ENOUGH_CELLS]]
        readable = np.isfinite([[amount_in(c, mark)[0] for mark in MARKS.values()] for c in cells])
        seen = readable[readable.sum(axis=1) == 1].any(axis=0)
        if seen.sum() == 1:
            return list(MARKS)[int(seen.argmax())]
        if self._separator == ",":
            cell = quoted(column.cells[column.codes[unclear.argmax()]])
            self.notices.append(
                f"Read {cell} in {column.name} as {readings['point'][unclear][0]:.12g}; if that is "
                "wrong, add --decimal comma."
            )
            return "point"
        if counting:
            return max(readings, key=lambda mark: readings[mark][unclear][0])
        either = " or ".join(f"{values[unclear][0]:.12g}" for values in readings.values())
        advice = "Say which mark comes before decimals, with --decimal point or --decimal comma."
        raise self._error_at(column, unclear, f"which could be {either}", advice)

    def dates(self, *columns: Column, may_guess: bool = False) -> list[Floats]:
        """[row] for each column: day numbers. One order of day and month serves them all."""
        texts = [without_times(column.cells) for column in columns]
        distinct = set().union(*texts)
        if len(distinct) > MAX_DATES:
            raise self.error(f"{columns[0].name} holds over {MAX_DATES:,} different dates.")
        readings = {}
        orders = ["dmy", "mdy", *["ymd"] * any(re.fullmatch(r"\d{6}", text) for text in distinct)]
        for order in [self.options.date_order] if self.options.date_order else orders:
            day = {text: day_in(text, order) for text in distinct}
            days = (np.fromiter(map(day.__getitem__, cells), float) for cells in texts)
            readings[order] = np.array([d[c.codes] for d, c in zip(days, columns, strict=True)])
        readings = _readable(readings)
        if may_guess and np.isfinite([*readings.values()]).all() and _disagreement(readings).any():
            order = min(readings, key=lambda order: np.ptp(readings[order]))
            self.notices.append(
                f"Read {columns[0].name} as {order}, which puts its dates closest together; "
                "--date-order picks another."
            )
            return list(readings[order])
        chosen = next(iter(readings.values()))
        for column, found, unclear in zip(columns, chosen, _disagreement(readings), strict=True):
            self.refuse(column, np.isnan(found), "not a date with a day, a month and a year")
            advice = f"Say which with --date-order {' or --date-order '.join(readings)}."
            self.refuse(column, unclear, "where the day or the month could be first", advice)
        return list(chosen)


def _leave_out(column: Column, rows: Flags) -> str:
    """Advice that covers every one of these rows."""
    values = [label(column.cells[code]) for code in np.unique(column.codes[rows])[:9]]
    if len(values) > 8 or max(map(len, values)) > 60:
        return "Mend those rows, or leave them out of the file."
    rules = (typed("where", f"{column.name}!={value}") for value in values)
    return f"Mend it, or leave such rows out with {' '.join(rules)}."


def _readable(
    readings: dict[str, Floats], faulty: Callable[[Floats], Flags] = np.isnan
) -> dict[str, Floats]:
    """The ways of reading that have the fewest faults."""
    faults = {way: faulty(values).sum() for way, values in readings.items()}
    return {way: readings[way] for way in readings if faults[way] == min(faults.values())}


def _disagreement(readings: Mapping[str, Floats]) -> Flags:
    return np.asarray(np.max([*readings.values()], axis=0) > np.min([*readings.values()], axis=0))
