"""Users' own policies, learners and evaluators, against built-in ones that do the same."""

import json
import random
from pathlib import Path

import numpy as np
import pytest

from engine import api, recording
from engine.airfare.evaluators import EVALUATORS
from engine.airfare.learners import LEARNERS
from engine.bandit.strategy import STRATEGIES
from engine.config import plugins
from engine.config.reading import read_text
from engine.errors import InputError, StepError
from engine.experiment.run import Edit
from engine.storage.export import plain_data
from engine.studies import new_run, new_sweep
from tests.helpers import ROOT, last_line, run_of, summary_of

SMALL = {"episodes": 25, "runs": 2, "base_fare": 120}
LOSSES = {
    "cancellations": {"chance": [0.04, 0.04, 0.02, 0.02], "refund": 0.8},
    "overbooking": {"limit": 540, "show_up": 0.97, "denied_cost": 300},
}
STANDARD = api.load("airfare").policies["standard"].table


def airfare(*code, **settings):
    return api.load("airfare", SMALL | settings, plugins=code)


def written(source):
    Path("mine.py").write_text(source)
    return "mine.py"


def revenue_of(table, **settings):
    exact = api.exact(airfare(policies={"it": {"table": table}}, **settings))
    return exact["policies"]["it"]["revenue"]


def without_the_code(run, monkeypatch):
    """Its recording, as one who lacks the plugin's file opens it."""
    recording.save(recording.Recording(run), Path("r.pricelab"))
    for registry in (STRATEGIES, EVALUATORS, LEARNERS):
        monkeypatch.setattr(registry, "_own", {})
    reopened, steps = recording.load(Path("r.pricelab")).run, range(run.length)
    assert list(reopened.rows(steps)) == list(run.rows(steps))
    with pytest.raises(InputError, match=r"mine is a plugin.*--plugin"):
        reopened.fork([]).advance()
    return reopened


def copy(flight):
    segment, band = flight.state
    return STANDARD[segment][band]


def flat(flight, fare=0):
    return fare


class Copy:
    def __init__(self, fare=0):
        self.fare, self.earned, self.sold = fare, 0, 0

    def choose(self, flight):
        return copy(flight)

    def learn(self, flight, adjustment, reward, after):
        assert (adjustment, after.departed) == (copy(flight), flight.segment == 3)
        self.earned, self.sold = self.earned + reward, self.sold + after.sold

    def policy(self, flight):
        return self.fare if self.earned else 12


def steady(values, step, alpha=0.25):
    error = step.reward + step.discount * values[step.next_state] - values[step.state]
    values[step.state] += alpha * error


class Returns:
    def update(self, values, step):
        to_come = 0
        for each in reversed([*step.earlier, step] if step.departs else []):
            to_come = each.reward + step.discount * to_come
            values[each.state] += (to_come - values[each.state]) / each.visits


@pytest.mark.parametrize("losses", [{}, LOSSES])
def test_a_policy_and_a_learner_meet_the_demand_of_the_built_in_ones(losses):
    scenario = airfare(copy, Copy, **losses)
    trace, study, exact = api.trace(scenario, 1), api.study(scenario), api.exact(scenario)
    for name in ("copy", "Copy"):
        for key in ("booked", "fare", "sold", "reward"):
            assert np.array_equal(trace[name][key], trace["standard"][key])
        assert study[name]["revenue"] == pytest.approx(study["standard"]["revenue"])
    assert exact["policies"]["copy"]["revenue"] == pytest.approx(revenue_of(STANDARD, **losses))
    stated = revenue_of([[0] * 5] * 4, **losses)
    assert study["Copy"]["policy_revenue"] == pytest.approx([stated] * 2)


def test_an_evaluator_gives_the_values_of_the_built_in_one_with_its_rule():
    constant = {"evaluators.td.alpha": 0.25, "evaluators.td.decay": 0}
    scenario = airfare(steady, Returns, discount=0.9, **constant)
    run, study = run_of(scenario), api.study(scenario)["aggressive"]
    for own, built_in in (("steady", "td"), ("Returns", "monte-carlo")):
        np.testing.assert_allclose(study[f"{own}.values"], study[f"{built_in}.values"])
        for step in range(run.length + 1):
            np.testing.assert_allclose(*(run.values("standard", e, step) for e in (own, built_in)))
        assert np.isnan(run.solution_at(0).target("standard", own)).all()
    assert last_line(run.explain("standard", 50, "td")) == last_line(
        run.explain("standard", 50, "steady")
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda flight: {-5: 0.25, 3: 0.75},
        lambda flight: flight.random.choice([-5, 3, 3, 3]),
        lambda flight: flight.random.choices([-5, 3], [1, 3])[0],
        lambda flight: flight.random.choice([-5, 3]) if flight.random.random() > 0.5 else 3,
        lambda flight: -5 if 0.5 <= flight.random.random() < 0.75 else 3,
    ],
)
def test_a_random_policy_is_scored_by_its_chances(function):
    expected = revenue_of([[{"-5": 0.25, "3": 0.75}] * 5] * 4)
    assert api.score(airfare(), function).revenue == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "source",
    [
        "import random\ndef f(flight):\n    return 3 if random.random() < 1e-9 else 0",
        "import numpy\nr = numpy.random.default_rng()\ndef f(flight):\n  return 0 * r.random()",
        "import os\ndef f(flight):\n    return 3 * (os.urandom(1)[0] % 2)",
        "def f(flight):\n    return 3 * (flight.random.gauss(0, 1) > 0)",
        "def f(flight):\n    return 3 * (flight.number > 10)",
        "def f(flight, calls=[]):\n    calls.append(1)\n    return 3 * (len(calls) > 1e6)",
        "kept = [0]\ndef f(flight):\n    if not flight.segment:\n"
        "        kept[0] = flight.random.choice([0, 3])\n    return kept[0]",
    ],
)
def test_any_other_function_is_simulated_and_has_no_exact_figure(source):
    scenario = airfare(written(source))
    data = json.loads(json.dumps(plain_data(summary_of(scenario).as_data(), nulls=True)))
    found = data["learners"]["f"]
    assert (found["revenue"]["mean"], set(found["curve"]["median_revenue"])) == (None, {None})
    assert found["simulated_revenue"]["mean"] == pytest.approx(205 * 120, rel=0.08)
    assert np.isnan(run_of(scenario).policy_revenue("f", 100))
    assert new_sweep(scenario, ["episodes=2,3"]).measure.name == "earned"
    with pytest.raises(InputError, match=r"mine.py, line \d: f cannot be scored exactly"):
        api.score(scenario, plugins.admitted("f"))


def test_a_cache_is_not_memory_and_a_learners_draws_are_seeded():
    cache = {}

    def cached(flight):
        return cache.setdefault(flight.state, copy(flight))

    def noisy(flight):
        return 3 * (flight.random.gauss(0, 1) > 0)

    scenario = airfare(cached, noisy)
    assert (list(scenario.policies)[-1], list(scenario.learners)) == ("cached", ["noisy"])
    one, again, other = (api.trace(scenario, run)["noisy"]["fare"].tolist() for run in (0, 0, 1))
    assert one == again != other
    with pytest.raises(InputError, match="noisy is listed under learners"):
        airfare(noisy, **{"policies.noisy.x": 1})


def test_parameters_are_settings_and_a_recording_needs_no_code(monkeypatch):
    scenario = airfare(flat, Copy, Returns)
    sweep = new_sweep(scenario, ["policies.flat.fare=-15,0,12"])
    sweep.run()
    assert sweep.summary().as_data()["best"]["settings"] == {"policies.flat.fare": 0}
    edits = [Edit(step=40, setting=f"{who}.fare=-5") for who in ("policies.flat", "learners.Copy")]
    run = new_run(scenario, 0, edits).advance()
    assert run.arrays("flat")["fare"].tolist() == [120] * 40 + [114] * 60
    learner = run._simulator._learners[0]._memory.player._own
    assert (learner.fare, learner.sold) == (-5, run.column("Copy", "sold").sum())

    recording.save(recording.Recording(run), Path("it.pricelab"))
    monkeypatch.setattr(plugins, "_admitted", {})
    replay = recording.load(Path("it.pricelab")).run
    for step, fare in ((40, 0), (100, -5)):
        expected = pytest.approx(revenue_of([[fare] * 5] * 4))
        assert replay.solution_at(step).policies["flat"].revenue == expected
        assert replay.policy_revenue("Copy", step) == expected
    assert replay.explain("flat", 100, "Returns") == run.explain("flat", 100, "Returns")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("def f(flight):\n    return 0 / flight.seats_left", "line 2: ZeroDiv.*500 booked"),
        ("def f(flight):\n    return 1", "line 1: f returned 1 at segment 0"),
        ("def f(flight):\n    return {0: 0.5}", "line 1: f returned"),
        ("def f(flight):\n    flight.random.choice([1])\n    raise SystemExit", "line 3: SystemE"),
        ("class C:\n    def choose(self, flight):\n        pass", "line 2: choose returned None"),
        ("class C:\n def choose(self, flight): return 0\n def learn(self): 1", "line 2: TypeE"),
        ("def f(values, step):\n    values[step.next_state] = 1", "line 2: KeyError"),
        ("def f(values, step):\n    values[step.state] = 1e99", "line 2: .*diverged"),
        ("def f(values, step):\n    return 5", "line 1: .*return nothing"),
    ],
)
def test_a_fault_names_the_file_and_line(source, words):
    with pytest.raises(InputError, match=f"mine.py, {words}"):
        api.study(airfare(written(source)))


def test_the_steps_before_a_fault_stand():
    def fragile(values, step):
        assert step.visits < 5

    run, whole = new_run(airfare(fragile, Copy)), run_of(airfare(Copy))
    with pytest.raises(StepError):
        run.advance()
    assert run.length > 15
    for name in run.names:
        assert np.array_equal(run.column(name, "sold"), whole.column(name, "sold")[: run.length])


def test_one_file_serves_both_studies():
    classes = "".join(
        f"class {name.title()}:\n    def choose(self, {name}):\n        return {answer}\n"
        for name, answer in (("shop", 20), ("flight", 0))
    )
    file = written(classes)
    assert api.load("bandit", plugins=[file]).contenders[-2:] == ["ucb1-tuned", "Shop"]
    assert airfare(file).contenders == ["standard", "aggressive", "Flight"]


@pytest.mark.parametrize(
    ("module", "kind", "study", "roster"),
    [
        ("bandit/strategies/ucb1", "ucb1", "bandit", "strategies"),
        ("airfare/evaluators/td0", "td0", "airfare", "evaluators"),
    ],
)
def test_a_module_in_the_built_ins_form_is_compiled_like_them(
    module, kind, study, roster, monkeypatch
):
    source = (ROOT / "engine" / f"{module}.py").read_text("utf-8")
    with pytest.raises(InputError, match=rf"mine.py, line \d+: ValueError: {kind} is built in"):
        api.load(study, plugins=[written(source)])

    source = source.replace(f'"{kind}"', '"mine"')
    length = {"bandit": "steps", "airfare": "episodes"}[study]
    settings = {length: 50, roster: {"built": {"kind": kind}, "mine": {"kind": "mine"}}}
    assert "mine" in getattr(api.load(study, plugins=[written(source)]), roster)
    trace = api.trace(api.load(study, settings, plugins=["mine.py"]))
    if study == "bandit":
        assert trace["mine"]["price"].tolist() == trace["built"]["price"].tolist()
    else:
        found = trace["standard"]
        assert found["mine.flight_value"].tolist() == found["built.flight_value"].tolist()

    run = run_of(api.load(study, settings, plugins=["mine.py"]))
    reopened = without_the_code(run, monkeypatch)
    if study == "airfare":
        for step in (3, 42, 200):
            np.testing.assert_array_equal(
                *(r.values("standard", "mine", step) for r in (run, reopened))
            )

    lines = source.splitlines()
    at = next(n for n, line in enumerate(lines) if line.startswith('        """'))
    lines[at] = "        self.nonsense + 1"
    with pytest.raises(InputError, match=f"mine.py, line {at + 1}: .*attribute 'nonsense'"):
        api.trace(api.load(study, settings, plugins=[written("\n".join(lines))]))


def test_a_compiled_learner_may_choose_only_a_listed_fare(monkeypatch):
    source = """
from engine.airfare.learners import LEARNERS
from engine.airfare.learners.q_learning import QLearning
from engine.jit.compiling import jitable

@LEARNERS.register
class Mine(QLearning):
    kind: str = "mine"
    always: float = 9.0

    @jitable
    def choose(self, q, flight, state):
        return self.always
"""
    scenario = airfare(written(source))
    for action in (10, -1, 2**31, 0.5):
        with pytest.raises(InputError, match=r"mine.py, line 11: mine chose no .* from 0 to 9"):
            new_run(
                scenario, edits=[Edit(step=6, setting=f"learners.mine.always={action}")]
            ).advance()
    assert without_the_code(run_of(scenario), monkeypatch).sale("mine", 7).adjustment == 12


def test_an_answer_may_be_in_single_precision_but_not_a_truth_value():
    scenario = airfare(adjustments=[0, 12.3], policies={"it": {"table": [[12.3] * 5] * 4}})
    expected = api.exact(scenario)["policies"]["it"]["revenue"]
    assert api.score(scenario, lambda flight: np.float32(12.3)).revenue == pytest.approx(expected)
    with pytest.raises(InputError, match=r"returned np\.False_"):
        api.score(scenario, lambda flight: np.False_)


@pytest.mark.parametrize("state", [1, (-1, 0), (1,)])
def test_an_evaluator_can_read_only_states(state):
    def peek(values, step):
        values[step.state] = values[state]

    with pytest.raises(StepError, match=r"a state is \(segment, band\)"):
        run_of(airfare(peek))


def test_a_score_allows_for_possible_markets():
    """One seat and one segment: a fare earns itself times the chance that anyone comes."""
    factors = np.linspace(0.2, 2, 39)
    market = {"capacity": 1, "segment_days": [1], "adjustments": [0, -50], "bands": [0]}
    scenario = api.load(
        "clearance",
        market
        | {
            "policies": {"it": {"table": [[0]]}},
            "demand.mean": [[1, 2]],
            "uncertainty": {"markets": [[[f, 1]] for f in factors], "unsupported": [[0]]},
        },
    )
    score, earned = api.score(scenario, lambda flight: 0), 1 - np.exp(-factors)
    assert score.revenue == pytest.approx(1 - np.exp(-1))
    assert score.uncertainty.revenue == pytest.approx((earned.mean(), earned[0], earned[-1]))
    assert score.uncertainty.gap[1:] == pytest.approx((0, 1 - earned[0] / (0.5 - np.exp(-2) / 2)))
    assert score.uncertainty.unsupported == 1
    assert api.score(airfare(), copy).uncertainty is None


def test_a_score_is_exact_and_can_be_saved():
    scenario = api.load("airfare")
    score = api.score(scenario, copy)
    assert (round(score.revenue, 4), score.optimum) == (207.3545, api.exact(scenario)["optimum"])
    assert score.gap == pytest.approx(1 - 207.3545 / score.optimum, abs=1e-6)

    fares = random.Random(1).choices(scenario.adjustments, k=7)
    score = api.score(
        scenario, lambda flight: {fares[flight.booked % 7]: 1} if flight.segment else 0
    )
    Path("old.toml").write_text(read_text("airfare"))
    for file in ("new.toml", "old.toml"):
        score.save(file, "mine")
        saved = api.exact(api.load(file))["policies"]
        assert list(saved) == ["standard", "aggressive", "mine"]
        assert saved["mine"]["revenue"] == pytest.approx(score.revenue)
    assert "# One flight is on sale" in Path("old.toml").read_text()
    with pytest.raises(InputError, match="replace=True"):
        score.save("old.toml", "mine")
