"""Any log gives a scenario that loads, or a message. FUZZ_ROUNDS=5000 runs for some minutes."""

import os
import random
import warnings

import pytest

from engine.errors import InputError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))
SCRAPS = (
    *(
        "",
        " ",
        "0",
        "1",
        "-1",
        "2",
        "0.5",
        "1e-9",
        "1e12",
        "1e999",
        "nan",
        "9999",
        "1,234",
        "1.234",
    ),
    *("yes", "Total", "€5", '"', ",", ";", "\t", "\n", "\r", "\0", "*", "=", ">0", "１２", "²"),
    *("2024-02-30", "01/02/03", "9999-12-31", "45000", "price", "sold>1", "fare!=", "9" * 400),
)
OPTIONS = {
    "bandit": ("price", "sold", "visitors", "unit_cost", "sheet", "current", "by", "list_price"),
    "airfare": ("sold", "flight", "days", "capacity", "booked", "seats_left", "segments", "bands"),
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


def damaged(dice, rows):
    for _ in range(dice.choice([0, 0, 1, 3])):
        row = dice.choice(rows)
        row[dice.randrange(len(row))] = dice.choice(SCRAPS)
    separator = dice.choice(",,,;\t")
    text = "\n".join(separator.join(map(str, row)) for row in rows)
    content = bytearray(text.encode(dice.choice(["utf-8", "utf-16", "cp1252"]), "replace"))
    for _ in range(dice.choice([0, 0, 0, 2])):
        start = dice.randrange(len(content) + 1)
        content[start : start + dice.randint(0, 9)] = dice.randbytes(dice.randint(0, 3))
    return bytes(content)


@pytest.mark.parametrize("study", OPTIONS)
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_log_gives_a_result_or_a_message(fitted, scenario_of, study, seed):
    dice = random.Random(seed)
    content = damaged(dice, offers(dice) if study == "bandit" else bookings(dice))
    options = {name: dice.choice(SCRAPS) for name in OPTIONS[study] if dice.random() < 0.04}
    if dice.random() < 0.1:
        options["where"] = [
            dice.choice(["price", "sold"]) + dice.choice("=<>") + dice.choice(SCRAPS)
        ]
    with warnings.catch_warnings(action="error"):
        try:
            result = fitted(content, study=study, **options)
        except InputError as error:
            assert "scenario fitted" not in str(error)  # noqa: PT017
            return
        scenario = scenario_of(result)
        assert result.as_data()["findings"]
    if study == "bandit":
        best, (low, high), gain = (
            result.main.best_price,
            result.main.interval,
            result.main.advice.gain,
        )
        assert scenario.prices[0] <= low <= best <= high <= scenario.prices[-1]
        assert gain.low <= gain.mean <= gain.high
    else:
        assert result.fitted_revenue <= result.optimum * (1 + 1e-9)
