"""A log of offers as advice for each product in it, and as a bandit scenario."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.bandit.demand import chances
from engine.errors import InputError, printable
from engine.fit import writing
from engine.fit.offers import words
from engine.fit.offers.answer import Answer
from engine.fit.offers.columns import MOST_GROUPS, OtherColumns, Split
from engine.fit.offers.formulas import FORMULAS
from engine.fit.offers.rows import Offers, read_offers
from engine.fit.options import typed
from engine.fit.reading.log import Log
from engine.formatting import listing


class OfferFit:
    """`answers` has one entry for each product; a log of a single product has the name ""."""

    def __init__(self, log: Log) -> None:
        rows, self._spare = read_offers(log)
        self._log, self.source, self.row_count = log, log.source, len(log)
        self.offer_count, self.sale_count = int(rows.visitors.sum()), int(rows.sales.sum())
        self.answers: dict[str, Answer] = {}
        self.unanswered: dict[str, str] = {}
        self.split_by: list[str] = []
        for name, part, columns in self._products(rows, ()):
            try:
                self.answers[name] = Answer(part, columns, self._current(name, part))
            except InputError as error:
                self.unanswered[name] = str(error)
        if not self.answers:
            name, cause = next(iter(self.unanswered.items()))
            pool = [
                f"{typed('where', by + '=*')} would pool its values." for by in self.split_by[:1]
            ]
            whose = f"for {listing(self.split_by)} {name}, " if name else ""
            raise log.error(*(whose + cause).splitlines(), *pool)
        self.largest = max(self.answers, key=lambda name: self.answers[name].offers.sum())
        self.main = self.answers[self.largest]
        found = [*self._on_products(), *log.notices, self._lead()]
        self.findings = list(map(printable, found))

    def _products(
        self, rows: Offers, path: tuple[str, ...]
    ) -> Iterator[tuple[str, Offers, OtherColumns]]:
        log, columns = self._log, OtherColumns(self._log, self._spare, rows)
        split: Split | None
        if log.options.by and not path:
            column = log.named(log.options.by, "--by")
            split = columns.split(column.name, *log.labels(column))
        elif not (split := columns.product()):
            yield " / ".join(path), rows, columns
            return
        if len(split.labels) + len(self.answers) > MOST_GROUPS:
            raise log.error(
                f"{split.name} makes over {MOST_GROUPS} products, which is the limit.",
                f"Pick some with --where, and add {typed('by', split.name)} to keep them apart.",
            )
        self.split_by += [split.name] * (split.name not in self.split_by)
        for name, part in split.parts(rows):
            yield from self._products(part, (*path, name))

    def _current(self, name: str, rows: Offers) -> float | None:
        log, text = self._log, self._log.options.current
        if not text:
            return None
        if column := log.called(text):
            return float(log.amounts(column)[rows.log_rows[rows.days == rows.days.max()][-1]])
        price = log.typed_number(text, "--current")
        # One number cannot be today's price of every product.
        return None if name and not rows.prices.min() <= price <= rows.prices.max() else price

    def _lead(self) -> str:
        if not self.split_by:
            return words.headline(self.main)
        steps = [f"{words.step(answer)} for {name}" for name, answer in self.answers.items()]
        return f"Each {listing(self.split_by)} needs its own answer: {listing(steps)}."

    def _on_products(self) -> list[str]:
        if not self.split_by:
            return words.findings(self.main)
        each = {name: words.findings(answer) for name, answer in self.answers.items()}
        shared = [said for said in each[self.largest] if all(said in own for own in each.values())]
        return [
            f"The scenario is for {self.largest}, the largest; --where picks another.",
            *(
                f"{name}: {said}"
                for name, own in each.items()
                for said in own
                if said not in shared
            ),
            *(
                f"{name}: no advice, as {why.splitlines()[0]}"
                for name, why in self.unanswered.items()
            ),
            *shared,
        ]

    def demand_draws(self, count: int, seed: int = 0) -> Floats:
        """[draw, price of the scenario]: chances of a sale, from the posterior."""
        every = self.main.model.at(self.main.scenario_prices)
        return np.random.default_rng(seed).choice(every, count, replace=count > len(every))

    def rows(self) -> list[dict[str, object]]:
        if not self.split_by:
            return self.main.rows()
        return [{"group": name} | row for name, each in self.answers.items() for row in each.rows()]

    def as_data(self) -> dict[str, object]:
        groups = {
            name: answer.as_data() | {"findings": [*words.findings(answer), words.headline(answer)]}
            for name, answer in self.answers.items()
        }
        groups |= {
            name: {"advice": None, "no_advice": why} for name, why in self.unanswered.items()
        }
        sizes = {"rows": self.row_count, "offers": self.offer_count, "sales": self.sale_count}
        body = {"split_by": self.split_by, "groups": groups} if self.split_by else groups[""]
        return {"format": 1, "study": "bandit"} | body | sizes | {"findings": self.findings}

    @cached_property
    def scenario_text(self) -> str:
        answer = self.main
        demand, prices = answer.demand(), answer.scenario_prices.tolist()
        today = answer.current or float(answer.prices[np.argmax(answer.offers)])
        fixed = {
            "advice": answer.advice.price,
            "today" if answer.current else "most-offered": today,
        }
        if answer.advice.price == today:
            del fixed["advice"]
        about = [f"This is {self.largest} alone."] * bool(self.largest)
        found = [*about, words.headline(answer), *words.findings(answer), *self._log.notices]
        lines = [
            *writing.opening("bandit", self.source, found),
            writing.setting("steps", 10_000, "customers in one run"),
            writing.setting("runs", 1_000, "runs in the whole study"),
            writing.setting("prices", prices, "what the shop may charge"),
            writing.setting("unit_cost", answer.unit_cost, "a sale earns price - unit_cost"),
            "",
            f"# The chance that a customer buys: {FORMULAS[demand.curve]}.",
            "[demand]",
            *(writing.setting(key, value) for key, value in demand.model_dump().items()),
            "",
            "# What the log saw, allowing for its days and groups. A strategy with",
            "# use_history = true starts from it.",
            "[history]",
            *(writing.setting(key, value) for key, value in answer.history().items()),
        ]
        for kind in ("curve", "thompson"):
            lines += ["", f"[strategies.{kind}]", writing.setting("kind", kind)]
        for name, price in fixed.items():
            lines += ["", f"[strategies.{name}]", 'kind = "fixed"', writing.setting("price", price)]
        lines += writing.uncertainty(
            self.demand_draws(writing.POSSIBLE_MARKETS),
            np.array(chances(demand, prices, prices)),
            "one for each price",
            writing.setting("prices", prices),
        )
        return "\n".join(lines) + "\n"
