"""Any log gives a scenario that loads, or a message. FUZZ_ROUNDS=5000 runs for some minutes."""

import os
import random
import warnings
from dataclasses import fields

import pytest

from engine.errors import InputError
from engine.fit.fitting import fit
from engine.fit.options import Options
from engine.fit.reading.sources import InMemory
from tests.workbooks import workbook

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
SCRAPS = (
    *("", " ", "0", "1", "-1", "2", "0.5", "1e-9", "1e12", "1e999", "nan", "9999", "1,234"),
    *("yes", "Total", "€5", '"', ",", ";", "\t", "\n", "\r", "\0", "*", "=", ">0", "１２", "²"),
    *("2024-02-30", "01/02/03", "9999-12-31", "45000", "price", "sold>1", "fare!=", "9" * 400),
    *("1.234", "10%", "#N/A", "dmy", "comma", "flight,market", "1,1"),
)
# Columns that a log may also have, each with some cells.
EXTRAS = {
    "date": [f"0{day}/03/24" for day in range(1, 9)],
    "day": range(30),
    "cost": [0, 1e-3, 2],
    "product": "ab",
    "device": "abc",
    "store": range(9),
    "market": "xy",
    "cancelled": [0, 0, 0, 1],
    "period": [1, 2, 3],
    "capacity": [500, 9_000],
}


def offers(dice):
    scale, base = 10.0 ** dice.randint(-8, 9), dice.choice([0, 1, 1000, 10**6])
    visitors, steepness = dice.choice([1, 3, 100, 10**10]), dice.choice([0, 0.1, 1, 9])
    rows = [["price", "visitors", "sales"]]
    for _ in range(dice.choice([2, 3, 8, 70])):
        step = dice.choice([dice.randint(0, 4), dice.random() * 4])
        chance = 1.2 * 2 ** (-steepness * step) * dice.choice([1, 1, dice.random()])
        rows.append([(base + step) * scale, visitors, min(visitors, round(visitors * chance))])
    return rows


def bookings(dice):
    dated, size, scale = dice.random() < 0.3, dice.choice([1, 3, 40]), 10.0 ** dice.randint(-8, 9)
    rows = [["flight", "fare", "sold", *(["date", "departure"] if dated else ["days"])]]
    days = dice.choice([[1], [9, 4, 0], range(15)])
    for flight in range(dice.choice([1, 2, 9])):
        for day in days:
            fare = dice.choice([1, 2, 3, 1 + dice.random()])
            when = [f"2024-01-{20 - day + flight:02}", f"{20 + flight}/1/24"] if dated else [day]
            rows.append(
                [flight, fare * scale, round(size * dice.choice([1, dice.random()]) / fare), *when]
            )
    return rows


def survey(dice):
    header = [f"at_{price}" for price in dice.sample([0, 1, 2, 9.5, 10**9], dice.randint(1, 4))]
    return [header, *([dice.choice(["yes", "no", "no", ""]) for _ in header] for _ in range(9))]


def any_rows(dice, study):
    header, *rows = dice.choice([offers, offers, survey] if study == "bandit" else [bookings])(dice)
    extras = [name for name in EXTRAS if name not in header and dice.random() < 0.15]
    rows = [header + extras, *(row + [dice.choice(EXTRAS[n]) for n in extras] for row in rows)]
    for _ in range(dice.choice([0, 0, 1, 3])):
        row = dice.choice(rows)
        row[dice.randrange(len(row))] = dice.choice(SCRAPS)
    return rows


def saved(dice, rows):
    if dice.random() < 0.1:
        merged = [
            f"{dice.choice('AC')}{dice.randint(1, 4)}:{dice.choice('AD')}{dice.randint(1, 9)}"
        ]
        return damaged(dice, workbook(merged=merged * dice.randint(0, 1), Data=rows))
    separator = dice.choice(",,,;\t")
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    return damaged(dice, text.encode(dice.choice(["utf-8", "utf-16", "cp1252"]), "replace"))


def damaged(dice, content):
    content = bytearray(content)
    for _ in range(dice.choice([0, 0, 0, 2])):
        start = dice.randrange(len(content) + 1)
        content[start : start + dice.randint(0, 9)] = dice.randbytes(dice.randint(0, 3))
    return bytes(content)


def any_options(dice, study, header):
    names = [o.name for o in fields(Options) if o.metadata["study"] in (None, study)]
    options = {n: dice.choice(dice.choice([SCRAPS, header])) for n in names if dice.random() < 0.04}
    rule = f"{dice.choice(header)}{dice.choice('=<>')}{dice.choice(SCRAPS)}"
    return options | {"study": study, "where": [rule] * (dice.random() < 0.1)}


@pytest.mark.parametrize("study", ["bandit", "airfare"])
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_log_gives_a_result_or_a_message(fitted, scenario_of, study, seed):
    dice = random.Random(seed)
    header, *rows = any_rows(dice, study)
    options, in_memory = any_options(dice, study, header), dice.random() < 0.1
    with warnings.catch_warnings(action="error"):
        try:
            if in_memory:
                columns = dict(zip(header, zip(*rows, strict=True), strict=True))
                result = fit(InMemory(columns), Options(**options))
            else:
                result = fitted(saved(dice, [header, *rows]), **options)
        except InputError as error:
            assert "scenario fitted" not in str(error)  # noqa: PT017
            return
        scenario = scenario_of(result)
        assert result.as_data()["findings"]
    if study == "bandit":
        (low, high), gain = result.main.interval, result.main.advice.gain
        assert scenario.prices[0] <= low <= result.main.best_price <= high <= scenario.prices[-1]
        assert gain.low <= gain.mean <= gain.high
    else:
        assert result.fitted_revenue <= result.optimum * (1 + 1e-4)  # its demand has 5 digits
