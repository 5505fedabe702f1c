"""A log of offers as a bandit scenario, with its findings in words."""

import math
from functools import cached_property

from engine.arrays import Floats
from engine.errors import printable
from engine.fit import writing
from engine.fit.offers.model import CLEARLY_BETTER, OfferModel
from engine.fit.offers.rows import read_offers
from engine.fit.reading.log import Log
from engine.formatting import amount, count, decimals_for, plain

_FORMULAS = {
    "logit": "1 / (1 + exp(-(intercept + slope * price)))",
    "logistic": "a / (1 + exp(b * price))",
    "exponential": "a * exp(-b * price)",
    "linear": "a - b * price, and never below 0",
    "table": "the share who bought at each price",
}
_DOUBTFUL_FIT = 0.01
_FAR = 20  # a peak this many times above the highest price tried is not worth naming


class OfferFit:
    """`prices`, `offers`, `sales`, `rates` and `observed_band` have an entry for each price."""

    def __init__(self, log: Log) -> None:
        rows = read_offers(log)
        self.source, self.row_count = log.source, len(log)
        self.unit_cost = log.typed_number(log.options.unit_cost or "0", "--unit-cost")
        if not 0 <= self.unit_cost < rows.prices.max():
            raise log.error(
                f"--unit-cost {log.options.unit_cost} must be 0 or more, and below the highest "
                f"price tried, {plain(rows.prices.max())}."
            )
        model = self._model = OfferModel(rows, self.unit_cost)
        if model.trend > 0:
            raise log.error(
                "demand rises with price in this log, so it cannot say which price is best.",
                "That happens when prices were raised at busy times, or when products or kinds of "
                "customer are mixed. Compare like with like by --where COLUMN=VALUE, and check "
                "that --sold names the sales, not the refusals.",
            )
        self.prices, self.offers, self.sales = model.table
        self.rates, self.observed_band = model.rates, model.observed_band
        self.logit, self.dispersion = model.logit, model.dispersion
        self.candidates, self.best = model.candidates, model.best
        self.chosen = next(candidate for candidate in self.candidates if candidate.chosen)
        found = [*log.notices, *self._on_data(), *self._on_curve(), *self._conclusion()]
        self.findings = list(map(printable, found))

    def chance(self, prices: Floats) -> Floats:
        """The fitted chance of a sale. A table is joined by straight lines."""
        return self._model.chance(prices)

    def band(self, prices: Floats) -> tuple[Floats, Floats]:
        """The 95% range of that chance."""
        return self._model.band(prices)

    def rows(self) -> list[dict[str, object]]:
        fitted, (low, high) = self.chance(self.prices), self.band(self.prices)
        columns = {
            "price": self.prices,
            "offers": self.offers,
            "sales": self.sales,
            "observed": self.rates,
            "fitted": fitted,
            "fitted_low": low,
            "fitted_high": high,
            "reward": (self.prices - self.unit_cost) * fitted,
        }
        return [
            {name: _tidy(values[index]) for name, values in columns.items()}
            for index in range(len(self.prices))
        ]

    def as_data(self) -> dict[str, object]:
        return {
            "format": 1,
            "study": "bandit",
            "rows": self.row_count,
            "offers": _tidy(self.offers.sum()),
            "sales": _tidy(self.sales.sum()),
            "prices": self.prices.tolist(),
            "unit_cost": self.unit_cost,
            "best_price": self.best.price,
            "best_price_interval": {"low": self.best.low, "high": self.best.high},
            "best_reward": self.best.reward,
            "curve": self.chosen.name,
            "logit": self.logit._asdict(),
            "dispersion": self.dispersion,
            "candidates": [candidate._asdict() for candidate in self.candidates],
            "table": self.rows(),
            "findings": self.findings,
        }

    @cached_property
    def scenario_text(self) -> str:
        name = self.chosen.name
        demand = self.chosen.parameters or {"probabilities": self.rates.tolist()}
        lines = [
            *writing.opening("bandit", self.source, self.findings),
            writing.setting("steps", 10_000, "customers in one run"),
            writing.setting("runs", 1_000, "runs in the whole study"),
            writing.setting("prices", self.prices.tolist(), "what the shop may charge"),
            writing.setting("unit_cost", self.unit_cost, "a sale earns price - unit_cost"),
            "",
            f"# The chance that a customer buys: {_FORMULAS[name]}.",
            "[demand]",
            *(writing.setting(key, value) for key, value in ({"curve": name} | demand).items()),
            "",
            "# With no [strategies], five standard ones race. To choose your own, list each:",
            "# [strategies.today]",
            '# kind = "fixed"',
            "# " + writing.setting("price", float(self.prices[self.offers.argmax()])),
        ]
        return "\n".join(lines) + "\n"

    def _on_data(self) -> list[str]:
        tried = self._model.tried
        found = [
            f"{self.row_count:,} rows hold {count(round(self.offers.sum()), 'offer')} and "
            f"{count(round(self.sales.sum()), 'sale')} at {len(tried):,} prices, from "
            f"{plain(tried[0])} to {plain(tried[-1])}."
        ]
        if len(tried) > len(self.prices):
            found.append(
                f"The scenario lists {len(self.prices)} of those prices, and the table counts each "
                "offer under the nearest. The curves are fitted to the prices as they are."
            )
        found.append("The fit assumes that each price met similar customers at similar times.")
        if self.dispersion > 1:
            found.append(
                f"Rows at the same price vary {amount(self.dispersion, 1)} times as much as chance "
                "explains, so the intervals and tests allow for that."
            )
        if not self.unit_cost:
            found.append("No --unit-cost was given, so the best price is the best for revenue.")
        return found

    def _on_curve(self) -> list[str]:
        model, name = self._model, self.chosen.name
        if model.is_step or model.is_step_up:
            found = ["One price parts the sales from the refusals, so the observed table is used."]
        elif name == "table":
            found = ["No curve fits: the observed table has the lowest BIC, so it is used."]
        elif len(self.prices) == 2:
            found = [
                "Any curve passes through two prices, so the shape between them is an assumption: "
                f"a {name}. A third price would test it."
            ]
        elif name == "logit":
            found = [f"Demand is a logit curve: nothing else has a BIC {CLEARLY_BETTER:g} lower."]
        else:
            found = [f"Demand is {name}: that curve has the lowest BIC."]
        if self.chosen.fit_chance < _DOUBTFUL_FIT:
            found.append(
                "Some prices lie further from that curve than chance explains, so more than the "
                "price may differ between them. By observed sales alone the best would be "
                f"{plain(self.candidates[-1].best_price)}."
            )
        if not model.trend:
            found.append(
                "The log does not show that demand falls with price: chance could explain the "
                "trend. Treat the best price as a guess."
            )
        return found

    def _conclusion(self) -> list[str]:
        best, curve, (lowest, highest) = self.best, self._model.curve, self.prices[[0, -1]]
        decimals = max(decimals_for(best.price), decimals_for(highest - lowest, 2))
        price, low, high = (
            plain(value if value in self.prices else round(value, decimals)) for value in best[:3]
        )
        if not best.reward:
            return ["No price above the unit cost made a sale, so the log shows none that pays."]
        interval = f" (95% interval {low} to {high})" if low != high else ""
        earning = f"earning {amount(best.reward, decimals_for(best.reward))} a visitor"
        if best.price == highest:
            peak = curve.best_price(self.unit_cost, _FAR * highest) if curve else math.inf
            beyond = f"The curve peaks at {amount(peak, decimals_for(peak, 3))}, but higher"
            advice = (
                f" {beyond if highest < peak < _FAR * highest else 'Higher'} prices are untested."
            )
            return [f"The best price is {price}, the highest tried{interval}, {earning}.{advice}"]
        if best.price == lowest:
            advice = " Lower prices are untested."
            return [f"The best price is {price}, the lowest tried{interval}, {earning}.{advice}"]
        open_ended = best.low == lowest or best.high == highest
        advice = (
            " The interval stops at the prices tried; others are untested." if open_ended else ""
        )
        return [f"The best price is {price}{interval}, {earning}.{advice}"]


def _tidy(number: float) -> float:
    return int(number) if number % 1 == 0 else float(number)
