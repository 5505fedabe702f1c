import csv
import io
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from engine.airfare.evaluators.td0 import Td0
from engine.airfare.market.bands import Bands
from engine.airfare.market.sales import Sales
from engine.airfare.simulation import learn_from
from engine.airfare.solution import Solution
from engine.fit.fitting import fit
from engine.scenario import load
from engine.studies import new_run
from tests.truth.routes import MARKETS, Route, routes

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
    # Demand is rounded down. P4 nearly always sells out, so it is only bounded.
    for segment, fares in enumerate(result.supported_fares[:3]):
        tried = np.isin(result.fares, fares)
        mean = truth.demand.mean[segment] - 0.5 - 2 * np.array(found.adjustments)
        se = truth.demand.sd[segment] * np.sqrt(2 / result.observations[segment, tried])
        assert (abs(result.fitted_demand[segment] - mean)[tried] < 0.5 + 4 * se).all()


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
    assert result.logged_revenue == pytest.approx(expected.logged_revenue)
    np.testing.assert_allclose(result.observed_sales, expected.observed_sales)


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
        (lambda f, days, fare, sold: (f, days, fare, sold - 9 * (days == 39)), "cancels more"),
        (lambda f, days, fare, sold: (f, days, fare, 0), "no sales"),
        (lambda f, days, fare, sold: (f, days, fare, 40 - days), "running total"),
        (lambda f, days, fare, sold: (f % 6, days, 80 + f % 2, sold), "same flight and day"),
        (lambda f, days, fare, sold: (f, days - 1, fare, sold), "row 41: days_before is"),
    ],
)
def test_logs_that_cannot_answer(refusal, change, expected):
    header, *rows = daily_log()
    assert expected in refusal([header, *(change(*row) for row in rows)], study="airfare")


def test_a_capacity_that_flights_pass_is_refused(refusal):
    assert "more than its capacity of 90" in refusal(daily_log(), study="airfare", capacity="90")


def test_too_many_bands_are_refused(refusal):
    bands = ",".join(map(str, range(1_001)))
    assert "limit is 1,000" in refusal(daily_log(), study="airfare", capacity="2000", bands=bands)


def test_the_sample_log_and_its_scenario_agree(scenario_of):
    result = fit(Path("sample-bookings"))
    solution = Solution(scenario_of(result))
    assert solution.optimum.value == pytest.approx(result.optimum)
    logged, advised = (solution.policies[name].revenue for name in ("logged", "advice"))
    assert logged == pytest.approx(result.fitted_revenue, rel=0.005)
    assert result.verdict.gain.low < advised / logged - 1 < result.verdict.gain.high
    assert result.logged_revenue.low < result.fitted_revenue < result.logged_revenue.high
    assert solution.market.fares.tolist() == [90, 105, 120, 135, 150]
    advice = result.as_data()["advice"]
    in_csv = np.zeros((4, 151))
    for row in result.rows():
        if row["advised_to_booked"] is not None:
            seats = slice(row["advised_from_booked"], row["advised_to_booked"] + 1)
            in_csv[int(row["segment"][1:]) - 1, seats] += row["fare"]
    assert in_csv[:, advice["bands"]].tolist() == advice["fares"]
    table = np.array(result.scenario.policies["advice"].table)
    np.testing.assert_allclose(result.scenario.fare(table), advice["fares"])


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
    assert any("differ in popularity" in words for words in result.findings) == bool(variety)


@pytest.fixture
def logged(tmp_path):
    def run(route, flights=300):
        route.log(tmp_path / "route.csv", 1, flights)
        return (tmp_path / "route.csv").read_text()

    return run


@pytest.mark.parametrize("kind", ["dear-weekends", "cancellations", "groups", "daily"])
def test_the_truths_recursion_agrees_with_its_simulation(kind):
    route = replace(routes(Route())[kind], periods=(8, 6, 4, 4), capacity=45, spread=0.2)

    def earned(pricing):
        days = route.season(pricing, 14_000, 0)
        return sum(fare * sold - cancelled @ route.fares for _, fare, sold, cancelled in days)

    flat, today = earned(lambda day, booked, *_: 0 * booked + 2), earned(route.today)
    se = np.hypot(flat.std(), today.std()) / today.mean() / 14_000**0.5
    exact = route.real_gain({"segment_days": [22], "bands": [0], "fares": [[120]]})
    assert exact == pytest.approx(flat.mean() / today.mean() - 1, abs=4 * se)


@pytest.mark.parametrize(
    ("market", "kind"),
    [
        ("exponential", "nudged"),
        ("exponential", "daily"),
        ("linear", "uneven-flights"),
        ("logit", "dear-weekends"),
        ("logit", "groups"),
    ],
)
def test_advice_holds_up_in_the_real_market(fitted, logged, market, kind):
    route = routes(MARKETS[market])[kind]
    result = fitted(logged(route), study="airfare")
    advice = result.as_data()["advice"]
    real, gain = route.real_gain(advice), advice["gain"]
    assert real > 0.7 * route.available_gain()
    assert abs(gain["mean"] - real) < gain["high"] - gain["low"] < 0.07  # four standard errors
    for fares, supported in zip(advice["fares"], result.supported_fares, strict=True):
        assert set(fares) <= set(supported)


def test_cancellations_are_measured(fitted, logged):
    header, *rows = csv.reader(io.StringIO(logged(Route(cancel=0.004), 100)))
    rows = [[*row[:4], float(row[4]) / (2 if int(row[5]) < 0 else 1), row[5]] for row in rows]
    data = fitted([header, *rows], study="airfare").as_data()
    chances = 1 - 0.996 ** np.array(data["segment_days"])
    assert data["cancellations"]["chance"] == pytest.approx(chances, rel=4 / 130**0.5)
    assert data["cancellations"]["refund"] == pytest.approx(0.5, abs=0.02)
    revenue = sum(row[4] * int(row[5]) for row in rows) / 100
    assert data["logged"]["revenue"]["mean"] == pytest.approx(revenue)
    assert data["logged"]["fitted_revenue"] == pytest.approx(revenue, rel=0.01)


def test_hidden_changes_of_fare_widen_the_interval(fitted, logged):
    route = replace(MARKETS["logit"], rule="daily")
    full, gappy = (
        fitted(logged(replace(route, zero_rows=rows)), study="airfare").verdict.gain
        for rows in (True, False)
    )
    assert gappy.high - gappy.low > 1.5 * (full.high - full.low)
    assert gappy.low < full.mean < gappy.high


def test_draws_of_demand_spread_as_its_errors_do(fitted, logged):
    result = fitted(logged(Route()), study="airfare")
    draws = result.demand_draws(200)
    truth = np.add.reduceat([Route.rate(day, result.fares) for day in range(60)], [0, 20, 40, 50])
    assert (abs(result.fitted_demand - truth) < 4 * draws.std(axis=0)).all()
    # Most flights open at 100, where the error is that of a Poisson mean.
    se = np.sqrt(truth[0, 1] / result.observations[0, 1])
    assert draws[:, 0, 1].std() == pytest.approx(se, rel=0.3)
    assert result.supported_fares[0] == [80, 100, 120]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda f, days, fare, sold: (f, days, 100 + days // 10, sold), "same fare at the same"),
        (lambda f, days, fare, sold: (f, days, 200 - fare, sold), "demand rises"),
        (lambda f, days, fare, sold: (f, days, fare, sold) * (f < 12), "12 whole flights"),
    ],
)
def test_no_advice_says_why_and_what_would_tell(fitted, scenario_of, change, expected):
    header, *rows = daily_log()
    result = fitted([header, *(change(*row) for row in rows)], study="airfare")
    data = result.as_data()
    assert data["advice"] is None
    assert expected in data["no_advice"]
    assert "at random" in data["no_advice"]
    assert list(scenario_of(result).policies) == ["logged"]


def test_a_model_that_misses_the_logged_revenue_does_not_advise(fitted, monkeypatch):
    monkeypatch.setattr("engine.fit.bookings.season.Season.revenue", lambda *_: 9_000)
    assert "does not reproduce" in fitted(daily_log(), study="airfare").as_data()["no_advice"]


def test_hundreds_of_fares_come_down_to_a_few_from_the_log(fitted):
    header, *rows = daily_log()
    rows = [(f, days, fare + (f * 7 + days) % 100 / 100, sold) for f, days, fare, sold in rows]
    result = fitted([header, *rows], study="airfare")
    assert set(result.fares // 1) == set(FARES)
    assert len(result.fares) <= 6
    assert set(result.fares) <= {row[2] for row in rows}


@pytest.mark.parametrize("name", ["fare_class", "kind"])
def test_fare_classes_on_sale_together_are_not_merged(fitted, refusal, name):
    header, *rows = daily_log()
    rows = [(*row, "Saver") for row in rows] + [(*row[:2], 260, 1, "Flex") for row in rows[::7]]
    log = [(*header, name), *rows]
    assert f"--where {name}=Saver" in refusal(log, study="airfare")
    saver = fitted(log, study="airfare", where=[f"{name}=Saver"])
    assert saver.fares.tolist() == FARES.tolist()
    assert name == "kind" or "one fare class" in saver.verdict.words


def test_a_ladder_that_steps_within_a_day_is_one_class(fitted):
    rows = [("flight", "days", "fare")]
    for flight, days, _, sold, left in daily_sales():
        rows += [(flight, days, 160 - (left - seat) // 25 * 20) for seat in range(sold)]
    assert fitted(rows, study="airfare").fares.tolist() == [80, 100, 120, 140, 160]


def test_other_dates_do_not_matter_when_the_days_are_given(fitted):
    rows = [("night", "lead_time", "rate", "rooms", "arrival_date_year", "status_date", "pay_date")]
    for night, days, rate, rooms in [
        (1, 20, 120, 5),
        (1, 9, 80, 7),
        (2, 20, 80, 5),
        (2, 9, 120, 7),
    ]:
        rows.append((night, days, rate, rooms, 2031, f"2031-05-{days:02}", "2031-06-01"))
    for log in (rows, [row[:-1] for row in rows]):
        assert fitted(log, study="airfare", price="rate").logged_revenue.mean == 1200


@pytest.mark.parametrize(("name", "flight"), [("market", None), ("town", "town,season")])
def test_periods_count_up_and_two_columns_name_a_flight(fitted, name, flight):
    rows = [(name, "season", "period", "price", "demand")]
    for place, season in product("AB", (1, 2)):
        rows += [(place, season, 1, 20 + 20 * season, 4), (place, season, 2, 80 - 20 * season, 20)]
    result = fitted(rows, study="airfare", flight=flight, capacity="50")
    assert result.flights == 4
    assert result.observed_sales.tolist() == [[4, 4], [20, 20]]


def test_the_scenario_has_the_logs_cancellations(fitted, logged, scenario_of):
    route = Route(cancel=0.01)
    result = fitted(logged(route), study="airfare")
    scenario = scenario_of(result)
    chances = 1 - 0.99 ** np.array(scenario.segment_days)
    assert scenario.cancellations.chance == pytest.approx(chances, rel=4 / 900**0.5)
    assert scenario.cancellations.refund == pytest.approx(1, abs=0.02)
    # The advised table, flown day by day in the real market.
    advice = result.as_data()["advice"]
    real = (1 + route.real_gain(advice)) * result.logged_revenue.mean
    assert Solution(scenario).policies["advice"].revenue == pytest.approx(real, rel=0.02)
    assert fitted(daily_log(), study="airfare").scenario.cancellations is None


def test_a_traces_cancellations_come_back(fitted):
    run = new_run(
        load("airfare-overbooking", ["overbooking={}", "cancellations.refund=1", "episodes=200"])
    ).advance()
    rows = list(run.rows(range(run.length)))
    result = fitted([list(rows[0]), *(row.values() for row in rows)], study="airfare")
    earned = np.mean([run.flight_revenues(name, run.length) for name in run.names])
    assert result.logged_revenue.mean == pytest.approx(earned, rel=0.003)
    assert result.fitted_revenue == pytest.approx(earned, rel=0.01)
    # All three policies lose the same share, so there are 200 flights' worth of draws.
    assert result.scenario.cancellations.chance == pytest.approx(
        [0.04, 0.04, 0.02, 0.02], abs=0.003
    )


@pytest.mark.parametrize(
    ("where", "scale", "expected"),
    [((), 1.6, "--where to=OSL"), (["to=*"], 1.6, "by season"), ((), 1, None)],
)
def test_routes_or_seasons_with_their_own_fares_get_no_common_table(fitted, where, scale, expected):
    rows = [("to", "departure", "days_before", "fare", "sold")]
    for flight, days, fare, sold, _ in daily_sales():
        leaves, dear = date(2024, 3, 1) + timedelta(flight), flight < 30
        rows.append(("OSL" if dear else "LIS", leaves, days, fare * scale**dear, sold))
    words = fitted(rows, study="airfare", where=where).verdict.words
    assert (expected or "") in words
    assert ("one table cannot suit" in words) == bool(expected)


def test_seats_past_the_capacity_never_reach_compiled_code():
    sales = Sales(np.array([0, 8]), np.zeros(2, int), np.array([8, 3]), np.ones(2))
    with pytest.raises(ValueError, match="capacity"):
        learn_from(Td0(), sales, 2, Bands.of([0, 5], 10))
