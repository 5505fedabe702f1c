import csv
import io
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from engine.airfare.solution import Solution
from engine.fit.fitting import fit
from engine.scenario import load
from engine.studies import new_run

FARES, CAPACITY, DAYS = np.array([80, 100, 120]), 110, 40


@cache
def traced(name):
    run = new_run(load(name, ["episodes=1000"])).advance()
    rows, file = list(run.rows(range(run.length))), io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return run, file.getvalue()


@cache
def daily_sales(flights=60):
    """(flight, days before, fare, sold, seats left before): a new fare each ten days."""
    random = np.random.default_rng(3)
    fares = random.choice(FARES, (flights, 4)).repeat(10, axis=1)
    booked = np.minimum(random.poisson(daily_mean(fares)).cumsum(axis=1), CAPACITY)
    sold = np.diff(booked, prepend=0)
    return [
        (flight, DAYS - 1 - day, fares[flight, day], seats, CAPACITY - booked[flight, day] + seats)
        for (flight, day), seats in np.ndenumerate(sold)
    ]


def daily_mean(fare):
    return 3 * np.exp(-0.015 * (fare - 100))


def daily_log():
    return [("flight", "days_before", "fare", "sold"), *(row[:4] for row in daily_sales())]


def dated_log(spelling):
    rows = [("Flight No", "Departure", "Booked at", "Fare")]
    for flight, days, fare, sold, _ in reversed(daily_sales()):
        leaves = date(2024, 3, 1) + timedelta(flight)
        dates = (day.strftime(spelling) for day in (leaves, leaves - timedelta(days)))
        rows += [("AB1", *dates, fare)] * sold
    return rows


@pytest.mark.parametrize("where", [(), ["policy=standard"]])
def test_a_trace_of_airfare_gives_back_its_demand(fitted, scenario_of, where):
    run, text = traced("airfare")
    result = fitted(text, study="airfare", where=where)
    found, truth = scenario_of(result), run.scenario
    for key in ("capacity", "base_fare", "segment_days", "bands"):
        assert getattr(found, key) == getattr(truth, key)
    assert set(found.adjustments) < set(truth.adjustments)
    # Later segments are seen at fewer fares, away from the base; P4 nearly always sells out.
    errors = np.subtract(found.demand.mean, truth.demand.mean)
    assert (abs(errors) < [4 * 9.6 / 1000**0.5, 1.2, 1.2, 6]).all()
    assert found.demand.sd[:3] == pytest.approx(truth.demand.sd[:3], abs=4 * 9.6 / 2000**0.5)
    assert found.demand.mean_per_percent == pytest.approx(-2, abs=0.2)


@pytest.mark.parametrize("where", [(), ["policy=by-stock"]])
def test_a_trace_of_clearance_gives_back_its_demand(fitted, where):
    result = fitted(traced("clearance")[1], study="airfare", where=where)
    assert result.scenario.adjustments == [-70, -50, -30, 0]
    truth, exact = np.array([2.5, 1.5, 1, 0.5]), result.observations - result.censored
    # Two policies meet the same demand, so pooled flights count for half.
    se = np.sqrt(truth / np.maximum(exact / (1 if where else 2), 1))
    assert (abs(np.array(result.scenario.demand.mean) - truth) < 4 * se).all()
    assert result.optimum == pytest.approx(5.639447, rel=0.03)


def test_values_from_the_log_are_those_that_the_run_learned(fitted):
    run, text = traced("airfare")
    result = fitted(text, study="airfare", where=["policy=standard"])
    for values, evaluator in ((result.td_values, "td"), (result.monte_carlo_values, "monte-carlo")):
        np.testing.assert_allclose(values, run.values("standard", evaluator, run.length))
    assert result.exact_values[0, :2] == pytest.approx([221.081, 175.327], abs=3)
    assert "cannot measure demand there" in " ".join(result.findings)


def test_sell_outs_are_censored(fitted):
    result = fitted(daily_log(), study="airfare")
    assert (result.scenario.segment_days, result.scenario.capacity) == ([10] * 4, CAPACITY)
    truth = 10 * daily_mean(FARES)
    assert (abs(result.fitted_demand - truth) < 4 * np.sqrt(truth / 15)).all()
    assert result.observed_sales[-1, 0] < 0.7 * truth[0]


@pytest.mark.parametrize("spelling", ["%Y-%m-%dT09:30:00", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"])
def test_a_row_for_each_booking_matches_daily_rows(fitted, spelling):
    expected = fitted(daily_log(), study="airfare")
    result = fitted(dated_log(spelling), study="airfare")
    assert result.scenario.segment_days == [10] * 4
    np.testing.assert_allclose(result.fitted_demand, expected.fitted_demand, rtol=1e-3)


def test_ambiguous_dates_are_asked_about(refusal):
    rows = [("departure", "booking date", "fare", "sold"), ("05/03/2024", "01/02/2024", 9, 1)]
    assert "--date-order" in refusal(rows, study="airfare")
    assert "only one fare" in refusal(rows, study="airfare", date_order="dmy")


def test_seats_left_give_the_capacity(fitted):
    rows = [("flight", "days", "fare", "sold", "seats left"), *daily_sales()]
    result = fitted(rows, study="airfare", segments="20,20", bands="0,55")
    assert (result.scenario.capacity, result.td_values.shape) == (CAPACITY, (2, 2))
    assert "capacity is taken" not in " ".join(result.findings)


def test_flights_still_on_sale_are_set_aside(fitted):
    rows = daily_log() + [("new", days, 100, 3) for days in range(39, 25, -1)]
    result = fitted(rows, study="airfare")
    assert result.flights == 60
    assert "Set aside 1 flight (14 rows)" in " ".join(result.findings)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f, days, fare, sold: (f, days, 100, sold), "only one fare"),
        (lambda f, days, fare, sold: (f, days, 100 + days // 10, sold), "same fare at the same"),
        (lambda f, days, fare, sold: (f, days, 200 - fare, sold), "demand rises"),
        (lambda f, days, fare, sold: (f, days, fare, 0), "no sales"),
        (lambda f, days, fare, sold: (f, days, fare, 40 - days), "running total"),
        (lambda f, days, fare, sold: (f % 6, days, fare, sold), "same flight and day"),
        (lambda f, days, fare, sold: (f, days - 1, fare, sold), "row 41: days_before is"),
    ],
)
def test_logs_that_cannot_answer(refusal, change, expected):
    header, *rows = daily_log()
    assert expected in refusal([header, *(change(*row) for row in rows)], study="airfare")


def test_a_capacity_that_flights_pass_is_refused(refusal):
    assert "more than its capacity of 90" in refusal(daily_log(), study="airfare", capacity="90")


def test_the_sample_log_and_its_scenario_agree(scenario_of):
    result = fit(Path("sample-bookings"))
    solution = Solution(scenario_of(result))
    assert solution.optimum.value == pytest.approx(result.optimum)
    assert solution.policies["logged"].revenue == pytest.approx(result.fitted_revenue)
    assert result.logged_revenue.low < result.fitted_revenue < result.logged_revenue.high
    assert solution.market.fares.tolist() == [90, 105, 120, 135, 150]
    assert len(result.rows()) == len(result.as_data()["table"]) == 20


@pytest.mark.parametrize("variety", [0, 0.2])
def test_fares_raised_on_busy_flights_do_not_hide_what_they_cost(fitted, variety):
    random, flights = np.random.default_rng(2), 1500
    busy, booked = random.lognormal(-(variety**2) / 2, variety, flights), np.zeros(flights, int)
    rows = [("flight", "days_before", "fare", "sold")]
    for segment, days in enumerate([60, 40, 20]):
        pace = booked / max(segment, 1) if segment else np.full(flights, 40)
        fares = np.select([pace < 36, pace < 44], [99, 129], 159)
        sold = np.minimum(random.poisson(busy * 40 * np.exp((129 - fares) / 100)), 150 - booked)
        rows += zip(range(flights), [days] * flights, fares, sold, strict=True)
        booked += sold
    result = fitted(rows, study="airfare", capacity="150")
    # A cell's standard error is about 1%. Ignoring popularity is 15% to 20% out at either end.
    np.testing.assert_allclose(result.fitted_demand[1:], [[54, 40, 29.63]] * 2, rtol=0.05)
    assert any("busier" in words for words in result.findings) == bool(variety)
