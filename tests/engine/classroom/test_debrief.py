import math
from functools import cache

import numpy as np
import pytest
from scipy.stats import poisson

from engine.classroom.game import Game, shortened
from engine.jit.compiling import without_compiling
from engine.recording import Player
from engine.scenario import load, validate
from engine.studies import definition_of, new_run
from scenarios import BUNDLED
from tests.helpers import only, random_airfare, random_bandit

MEANS = [[4.0, 2.5, 1.0], [5.0, 3.0, 2.0], [3.0, 2.5, 2.0]]
SMALL_FLIGHT = {
    "study": "airfare",
    "capacity": 7,
    "discount": 0.5,  # which a game ignores
    "base_fare": 100,
    "adjustments": [-20, 0, 30],
    "segment_days": [5, 5, 5],
    "demand": {"model": "poisson", "mean": MEANS},
}


def played(scenario, seed=0, number=0):
    game, rng = Game(shortened(scenario), Player(name="a"), number), np.random.default_rng(seed)
    while not game.over:
        game.play(int(rng.integers(len(game.rules.options(scenario)))))
    return game


def test_a_bandit_debrief_by_hand():
    debrief = (game := played(load("bandit"))).debrief()
    worth = {price: price * 2 / (1 + math.exp(0.042 * price)) for price in (20, 30, 40, 50, 60)}
    rows = list(debrief.run.rows(range(300)))
    assert debrief.optimum == pytest.approx(300 * worth[30])
    for name, rank, revenue, cost, luck in debrief.results:
        own = [row for row in rows if row["strategy"] == name]
        assert revenue == sum(row["price"] * row["bought"] for row in own)
        assert cost == pytest.approx(sum(worth[30] - worth[row["price"]] for row in own))
        assert luck == pytest.approx(revenue - sum(worth[row["price"]] for row in own))
        assert rank == 1 + sum(other.revenue > revenue for other in debrief.results)
    costs = [game.choices.count(arm) * (worth[30] - worth[p]) for arm, p in enumerate(worth)]
    assert [m.cost for m in debrief.mistakes] == pytest.approx(sorted(costs, reverse=True)[:4])
    assert {mistake.best for mistake in debrief.mistakes} == {1}


def check_against(debrief, states, q, optimum):
    """`q` gives each option's worth in a state."""
    chosen = debrief.run.column("you", debrief.run.CHOICE)
    costs = np.array([max(q(*s)) - q(*s)[c] for s, c in zip(states, chosen, strict=True)])
    assert debrief.optimum == pytest.approx(optimum)
    assert debrief.yours.cost == pytest.approx(costs.sum())
    assert sum(mistake.cost for mistake in debrief.mistakes) == pytest.approx(costs.sum())
    for mistake in debrief.mistakes:
        assert mistake.cost == pytest.approx(costs[mistake.rows].sum())
        assert mistake.best == np.argmax(q(*states[mistake.rows[0]]))


def test_an_airfare_debrief_against_a_separate_recursion():
    @cache
    def q(segment, booked):
        if segment == 3:
            return [0]
        room = 7 - booked
        return [
            sum(
                (poisson.pmf(sold, mean) if sold < room else poisson.sf(room - 1, mean))
                * (fare * sold + max(q(segment + 1, booked + sold)))
                for sold in range(room + 1)
            )
            for fare, mean in zip((80, 100, 130), MEANS[segment], strict=True)
        ]

    debrief = played(validate(SMALL_FLIGHT, "small")).debrief()
    states = [(row % 3, int(n)) for row, n in enumerate(debrief.run.column("you", "booked"))]
    check_against(debrief, states, q, 13 * max(q(0, 0)))


def test_a_debrief_with_stock_against_a_separate_recursion():
    @cache
    def q(row, left):
        if row == 60 or not left:
            return [0] * 4
        keep, sell = max(q(row + 1, left)), max(q(row + 1, left - 1))
        return [*(c * (p + sell) + (1 - c) * keep for p, c in [(1, 0.9), (2, 0.4), (4, 0.1)]), keep]

    demand = 'demand={curve="table", probabilities=[0.9, 0.4, 0.1]}'
    scenario = load("bandit", ["steps=60", "stock=12", "prices=[1, 2, 4]", demand, only("greedy")])
    debrief = played(scenario).debrief()
    left = 12 - np.append(0, debrief.run.column("you", "bought").astype(int).cumsum()[:-1])
    assert left[-1] == 0
    check_against(debrief, list(enumerate(left.tolist())), q, max(q(0, 12)))


def test_luck_averages_nothing_with_overbooking():
    scenario = load("airfare-overbooking", ["episodes=2"])
    luck = [played(scenario, number, number).debrief().yours.luck for number in range(16)]
    assert abs(np.mean(luck)) < 3.5 * np.std(luck) / 4


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("make", [random_bandit, lambda seed: random_airfare(seed, ())])
def test_choices_alone_give_the_rewards_of_the_run(make, seed):
    game = played(make(seed), seed, number=seed)
    with without_compiling():
        rewards = game.rules.rewards(new_run(game.scenario, seed), np.array(game.choices))
    np.testing.assert_allclose(rewards, game.run.arrays("you")["reward"])


@pytest.mark.parametrize("name", BUNDLED)
def test_every_bundled_game_is_a_few_dozen_decisions(name):
    short = shortened(load(name))
    assert 25 <= short.total_steps / definition_of(short).game.turn(short) <= 100


def test_what_happens_in_a_run_still_happens_in_its_game():
    change = 'changes=[{step=5000, demand={curve="linear", a=1, b=0.01}}]'
    short = shortened(load("bandit", [change, "stock=2000", "delay=1000", "batch=10"]))
    assert (short.changes[0].step, short.stock, short.delay, short.batch) == (150, 60, 30, 1)
