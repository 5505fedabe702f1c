"""What each strategy shows of a decision is what it had when it chose."""

import numpy as np
import pytest
from scipy import stats

from engine import recording
from engine.bandit.decision import Band, Beliefs, Bonuses, Chances, Coin, Reason, Scores
from engine.formatting import plain
from tests.helpers import BANDIT_KINDS, ROOT, only, random_bandit, run_of

PRICES = np.array([20.0, 30, 40, 50, 60])


def deciding_numbers(picture):
    match picture:
        case Bonuses():
            assert (picture.bonuses >= -1e-5 * np.abs(picture.means)).all()
            return picture.means + picture.bonuses
        case Beliefs():
            assert min(picture.a.min(), picture.b.min()) > 1 - 1e-4
            return picture.draws
        case Band():
            assert (picture.low <= picture.centre).all()
            assert (picture.centre <= picture.high).all()
            return picture.scores
        case Chances():
            assert picture.chances.sum() == pytest.approx(1, abs=1e-5)
            return picture.chances
        case Coin():
            return picture.means
        case Scores():
            return picture.scores


@pytest.mark.parametrize("source", ["bandit-1", "bandit-1-full", "every kind"])
def test_the_picture_and_the_sentence_agree_with_the_choice(source):
    if source == "every kind":
        run = run_of("bandit", only(*BANDIT_KINDS), "steps=300")
    else:
        run = recording.load(ROOT / "tests" / "fixtures" / f"{source}.pricelab").run
    for name in run.names:
        for step in np.unique(np.geomspace(1, run.length, 25).astype(int)).tolist():
            arm, reason, picture, sentence = run.reasoning(name, step)
            numbers = deciding_numbers(picture)
            assert plain(run.scenario.prices[arm]) in sentence
            if reason in (Reason.HIGHEST_SCORE, Reason.UNTRIED, Reason.COMMITTED):
                assert numbers[arm] == pytest.approx(numbers.max())


@pytest.mark.parametrize("seed", range(12))
def test_any_market_can_be_explained(seed):
    run = run_of(random_bandit(seed))
    for name in run.names:
        for step in {1, run.length}:
            assert run.reasoning(name, step).sentence.endswith(".")


def test_the_numbers_are_those_from_before_the_customer():
    run = run_of("bandit", only("ucb1", "thompson", "epsilon-greedy"), "steps=500")

    def counts(name, step):
        arms, bought = (run.column(name, key)[: step - 1] for key in ("arm", "bought"))
        return np.bincount(arms, minlength=5), np.bincount(arms, bought, 5)

    pulls, sales = counts("ucb1", 200)
    shown, means = run.reasoning("ucb1", 200).picture, PRICES * sales / pulls
    np.testing.assert_allclose(shown.means, means / means.max())
    np.testing.assert_allclose(shown.bonuses, 0.7 * np.sqrt(2 * np.log(200) / pulls), rtol=1e-5)

    pulls, sales = counts("thompson", 200)
    shown = run.reasoning("thompson", 200).picture
    assert np.array_equal([shown.a, shown.b], [1 + sales, 1 + pulls - sales])
    assert stats.beta.pdf(shown.draws / shown.margins, shown.a, shown.b).min() > 1e-3

    tosses = [run.reasoning("epsilon-greedy", step) for step in range(50, 500)]
    assert all(t.picture.explored == t.sentence.startswith("Explored") for t in tosses)
    assert {(t.picture.chance, t.picture.explored) for t in tosses} == {(0.1, True), (0.1, False)}
