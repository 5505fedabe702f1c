"""Everything that a price test says about one product."""

import math

import numpy as np

from engine.arrays import Floats
from engine.bandit.demand import Curve, Demand, DemandTable, Logit
from engine.bandit.market import best_on_curve
from engine.errors import InputError
from engine.experiment.statistics import Interval, wilson_interval
from engine.fit.offers.advice import (
    TAILS,
    WORTH_HAVING,
    advise,
    best_price_interval,
    gain_over,
    optimism,
)
from engine.fit.offers.columns import OtherColumns, Split
from engine.fit.offers.formulas import Candidate, candidates, logistic_regression
from engine.fit.offers.model import Posterior
from engine.fit.offers.rows import Offers, combined
from engine.formatting import plain

MOST_PRICED_APART = 6


class Answer:
    """`prices`, `offers`, `sales`, `rates` and `gains` have an entry for each price."""

    def __init__(self, rows: Offers, columns: OtherColumns, current: float | None) -> None:
        self.row_count = int(np.count_nonzero(np.bincount(rows.log_rows)))
        self.tried = np.unique(rows.prices)
        self.unit_cost, self.current = _latest_cost(rows), current
        _require_an_answer(rows, self.unit_cost, current)
        customers, self.places = columns.customers(), columns.places()
        # Single offers that met the prices evenly need no levels: their totals are the whole story.
        single = rows.visitors.max() == 1
        if single and not columns.days_matter():
            rows = rows._replace(days=0 * rows.days)
        self.allowed_for = [s for s in customers if not single or columns.is_uneven(s.codes)]
        groups = combined(np.zeros(len(rows.days), int), *(s.codes for s in self.allowed_for))
        places = self.places.codes if self.places else None
        model = self.model = Posterior(rows, groups, self.unit_cost, current, places)
        if model.trend > 1.96:
            raise InputError(
                "demand rises with price in this log, so it cannot say which price is best.",
                "If the prices are discounts, give the full price with --list-price. It also "
                "happens when prices were raised at busy times, or when kinds of customer are "
                "mixed: compare like with like by --where COLUMN=VALUE. And check that --sold "
                "names the sales, not the refusals.",
            )
        self.prices, self.offers, self.sales = model.prices, model.visitors, model.sales
        self.rates = model.rates
        line = logistic_regression(self.tried, *rows.counts_by(combined(rows.prices)))
        wider = math.sqrt(model.dispersion)
        self.logit = line._replace(
            intercept_se=wider * line.intercept_se, slope_se=wider * line.slope_se
        )

        self.profits = (model.grid - self.unit_cost) * model.chances  # [draw, price on the grid]
        listed = self._profits(self.prices)
        mix = self.offers * (self.prices > self.unit_cost)
        base = listed @ mix / mix.sum() if current is None else self._profits([current])[:, 0]
        self.advice, self.today = advise(model, listed, base, current), float(base.mean())
        self.gains = [gain_over(base, profit) for profit in listed.T]  # as fitted, luck and all

        effective = self.offers / model.dispersion
        self.observed_band = np.clip(wilson_interval(self.rates * effective, effective), 0, 1)
        self.candidates = candidates(float(self.prices[0]), model.centres, effective, self.rates)
        self.chosen = min(self.candidates, key=lambda candidate: candidate.score)
        self.formula = self.chosen.formula
        self.best_price = self.peak(self.formula, self.prices[-1])
        self.best_reward = (self.best_price - self.unit_cost) * self._chance(self.best_price)
        low, high = best_price_interval(model.grid, self.profits)
        self.interval = min(low, self.best_price), max(high, self.best_price)
        self.apart = [
            (split.name, *found)
            for split in ([] if self.places else customers[:3])
            if len(split.labels) <= MOST_PRICED_APART and (found := self._priced_apart(rows, split))
        ]

    def _profits(self, prices: Floats | list[float]) -> Floats:
        """[draw, price]: from one visitor."""
        return np.asarray((np.array(prices) - self.unit_cost) * self.model.at(np.array(prices)))

    def _chance(self, price: float) -> float:
        if self.formula:
            return self.formula.chance(price)
        return float(self.model.at(np.array(price)).mean())

    def peak(self, formula: Curve | Logit | None, highest: float) -> float:
        """The formula's best price up to `highest`. With no formula, the best of those tried."""
        if not formula:
            return float(self.prices[self._profits(self.prices).mean(axis=0).argmax()])
        lowest = float(max(self.prices[0], self.unit_cost))
        price, _ = best_on_curve(formula, 1, self.unit_cost, lowest, float(highest))
        return float(np.clip(float(f"{price:.7g}"), lowest, highest))

    def _priced_apart(self, rows: Offers, split: Split) -> tuple[dict[str, float], Interval] | None:
        """Each group's best price and the gain over the best single one, if that is clear."""
        prices, profits = {}, []
        for shift, (name, part) in enumerate(split.parts(rows)):
            narrow = np.ptp(part.prices) < 0.95 * np.ptp(self.prices)
            if narrow or not 0 < part.sales.sum() < part.visitors.sum():
                return None
            model = Posterior(part, np.zeros(len(part.days), int), self.unit_cost, None, None)
            chances = model.at(self.prices.clip(max=model.grid[-1]))
            # Every model draws the same random numbers; shifted, they are independent.
            profit = np.roll((self.prices - self.unit_cost) * chances, shift, axis=0) * model.total
            prices[name] = float(self.prices[profit.mean(axis=0).argmax()])
            profits.append(profit)
        together = np.sum(profits, axis=0)
        apart = np.sum([each[:, each.mean(axis=0).argmax()] for each in profits], axis=0)
        bias = max(sum(map(optimism, profits)) - optimism(together), 0)
        gain = gain_over(together[:, together.mean(axis=0).argmax()], apart, bias)
        return (prices, gain) if gain.low > 0 and gain.mean > WORTH_HAVING else None

    @property
    def scenario_prices(self) -> Floats:
        return self.prices if self.current is None else np.union1d(self.prices, self.current)

    def demand(self) -> Demand:
        """The scenario's [demand]."""
        if self.formula:
            return self.formula
        chances = [float(f"{self._chance(price):.6g}") for price in self.scenario_prices]
        return DemandTable(curve="table", probabilities=chances)

    def history(self) -> dict[str, object]:
        """The scenario's [history]: as many offers as the log is worth, at its fair rates."""
        offers = np.rint(self.offers / self.model.dispersion).astype(int)
        sales = np.rint(offers * self.rates.clip(0, 1)).astype(int)
        return {"prices": self.prices.tolist(), "offers": offers.tolist(), "sales": sales.tolist()}

    def rows(self) -> list[dict[str, object]]:
        chances = self.model.at(self.prices)
        (low, high), gains = np.quantile(chances, TAILS, axis=0), np.array(self.gains).T
        columns = {
            "price": self.prices,
            "offers": self.offers,
            "sales": self.sales,
            "observed": self.sales / self.offers,
            "fitted": chances.mean(axis=0),
            "fitted_low": low,
            "fitted_high": high,
            "reward": (self.prices - self.unit_cost) * chances.mean(axis=0),
            **dict(zip(("gain", "gain_low", "gain_high"), gains, strict=True)),
            "chance_best": self.advice.chance_best,
            "next_split": self.advice.next_split,
        }
        rows = np.array(list(columns.values())).T.tolist()
        return [dict(zip(columns, map(_tidy, row), strict=True)) for row in rows]

    def _describe(self, candidate: Candidate) -> dict[str, object]:
        formula, bic, fit_chance = candidate
        return {
            "name": formula.curve if formula else "table",
            "parameters": formula.model_dump(exclude={"curve"}) if formula else {},
            "bic": bic,
            "fit_chance": fit_chance,
            "best_price": self.peak(formula, self.prices[-1]),
            "chosen": candidate is self.chosen,
        }

    def as_data(self) -> dict[str, object]:
        return {
            "rows": self.row_count,
            "offers": _tidy(self.offers.sum()),
            "sales": _tidy(self.sales.sum()),
            "prices": self.prices.tolist(),
            "unit_cost": self.unit_cost,
            "current": self.current,
            "advice": self.advice,
            "best_price": self.best_price,
            "best_price_interval": dict(zip(("low", "high"), self.interval, strict=True)),
            "best_reward": self.best_reward,
            "curve": self.demand().curve,
            "demand": self.demand().model_dump(),
            "logit": self.logit._asdict(),
            "dispersion": self.model.dispersion,
            "candidates": list(map(self._describe, self.candidates)),
            "priced_apart": {name: {"prices": p, "gain": gain} for name, p, gain in self.apart},
            "table": self.rows(),
        }


def _latest_cost(rows: Offers) -> float:
    known = rows.only(np.isfinite(rows.costs) & (rows.sales > 0))
    if not len(known.costs):
        return 0.0
    last = known.only(known.days == known.days.max())
    return float(f"{np.average(last.costs, weights=last.sales):.10g}")


def _require_an_answer(rows: Offers, cost: float, current: float | None) -> None:
    low, high = rows.prices.min(), rows.prices.max()
    if not rows.sales.any():
        raise InputError("there are no sales, so the log cannot say which price is best.")
    if low == high:
        raise InputError(
            f"only one price was tried, {plain(low)}, so the log cannot say how demand changes "
            "with price. Offer two or more at random, on the same days."
        )
    if (rows.sales == rows.visitors).all():
        raise InputError(
            "every offer is a sale, so the log cannot say how demand changes with price.",
            "Include the offers that were refused, or count them with --visitors.",
        )
    if not 0 <= cost < high:
        raise InputError(
            f"--unit-cost {plain(cost)} must be 0 or more, and below the highest price tried, "
            f"{plain(high)}."
        )
    if current is not None and not (low <= current <= high and current > cost):
        raise InputError(
            f"--current {plain(current)} must be above the unit cost and within the prices tried, "
            f"{plain(low)} to {plain(high)}, for the log to measure a gain over it.",
            "Include that price in a test, or leave --current out.",
        )


def _tidy(number: float) -> float:
    return int(number) if number % 1 == 0 else float(number)
