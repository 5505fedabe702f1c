"""The model of a price test: the chance of a sale = a level for each day and group × a curve."""

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag
from scipy.special import chdtrc, stdtrit

from engine.arrays import Floats, Ints
from engine.fit.offers.price_list import nearest, price_list
from engine.fit.offers.regression import indicators, poisson, regress
from engine.fit.offers.rows import Offers, combined, totals
from engine.fit.offers.shapes import draw_curves

DRAWS = 4_000
GRID = 80  # about this many steps from the lowest price to the highest
LEAST_VISITORS = 20  # to a level, on average: sparser days are taken several together
LEAST_WITHIN = 0.15  # of the variance of price must lie within days, for each to have a level
# Prior standard deviations, in logs. The last three matter only when days have no levels.
LEVEL, WEEKDAY, DRIFT, DAY_NOISE = 3.0, 0.3, 0.4, 0.1
DRIFT_KNOTS = 24
SPELL_NOISE = 2.0  # divided by the days of a price tried only once, which may be a promotion
PLACE_NOISE = 0.25  # assumed where too few places share a price to show how much they differ
LEAST_DAYS, LEAST_SPELLS = 3, 2
MOST_LIKELY = 0.95  # no chance is taken to vary less than this one does


class Posterior:
    """`chances[draw, price on the grid]` of a sale, for the log's own mix of days and groups."""

    def __init__(
        self, rows: Offers, groups: Ints, cost: float, current: float | None, places: Ints | None
    ) -> None:
        """`places[row]` are given if each, such as a store, kept to one price."""
        self.prices = price_list(np.unique(rows.prices))
        arms = nearest(self.prices, rows.prices)
        self.visitors, self.sales = rows.counts_by(arms)
        # Of very many prices, each listed one stands for its neighbours, at their mean.
        self.centres = totals(arms, rows.prices * rows.visitors) / self.visitors
        if (self.prices[arms] == rows.prices).all():
            self.centres = self.prices
        parts = -(-GRID // (len(self.prices) - 1))
        fine = np.linspace(self.prices[:-1], self.prices[1:], parts, endpoint=False)
        self.grid = np.unique([*fine.flat, *self.prices, *self.centres, current or self.prices[0]])

        together = np.ceil(LEAST_VISITORS * (combined(rows.days, groups).max() + 1) / self.total)
        days = combined(rows.days // together)
        cell = combined(days, groups, arms)
        row = np.empty(cell.max() + 1, int)
        row[cell] = np.arange(len(cell))
        self._days, self._groups, self._arms = days[row], groups[row], arms[row]
        self._visitors, self._sales = rows.counts_by(cell)
        self.day_count = int(days.max()) + 1
        self.between_days = self._share_within_days() < LEAST_WITHIN
        # One odd spell can make any price look good, if no other was on offer beside it.
        offered = np.zeros((len(self.prices), self.day_count + 1), int)
        offered[arms, days + 1] = 1
        again = (offered.sum(1) >= LEAST_DAYS) & ((np.diff(offered) > 0).sum(1) >= LEAST_SPELLS)
        self.well_tried = again | (not self.between_days)
        self._spell_sd = ~self.well_tried * SPELL_NOISE / offered.sum(1).clip(1)
        self.at_random = places is None and not self.between_days
        self._strata = self._groups if self.between_days else combined(self._days, self._groups)
        self._design, self._precision = self._terms(rows.days[row])

        self._fit(np.ones(len(row)))
        self.dispersion, widening = self._overdispersion(rows, cell, places)
        # Where most buy, sales vary less than Poisson counts. Groups share that weight, or the
        # curve would lean to the keener one. Past a billion visitors, rounding outweighs the rest.
        pool = combined(self._days, self._arms)
        chance = totals(pool, self._visitors * self._fitted) / totals(pool, self._visitors)
        worth = min(1 / widening, 1e9 / self.total) / (1 - chance[pool])
        self._fit(worth)
        self._draw(cost, worth)

    @property
    def total(self) -> float:
        return float(self.visitors.sum())

    def at(self, prices: Floats) -> Floats:
        """[draw, price], for prices on the grid."""
        return self.chances[:, np.searchsorted(self.grid, prices)]

    def _share_within_days(self) -> float:
        arms, visitors, days = self._arms, self._visitors, self._days
        daily = totals(days, visitors * arms) / totals(days, visitors)
        overall = np.average(arms, weights=visitors)
        return float(visitors @ (arms - daily[days]) ** 2 / (visitors @ (arms - overall) ** 2))

    def _terms(self, dates: Floats) -> tuple[sparse.csr_array, Floats]:
        """An effect for each price, nearly free; an intercept; and perhaps weekdays and drift."""
        x, ranks = self.centres - self.centres[0], np.arange(len(self.prices))
        columns = [indicators(self._arms), np.ones((len(dates), 1))]
        walk = 4 * (1 + np.minimum.outer(ranks, ranks)) / len(ranks)
        priors = [100 * np.outer(x, x) / x[-1] ** 2 + walk, np.eye(1) * 100]
        if self.between_days:
            time = (dates - dates.min()) / np.ptp(dates) * DRIFT_KNOTS
            ramps = (time[:, None] - np.arange(DRIFT_KNOTS)).clip(0, 1)
            columns += [np.eye(7)[dates.astype(int) % 7], ramps, columns[0] * self._spell_sd]
            priors += [np.eye(7) * WEEKDAY**2, np.eye(DRIFT_KNOTS) * DRIFT**2 / DRIFT_KNOTS]
            priors += [np.eye(len(ranks))]
        design = sparse.hstack([sparse.csr_array(part) for part in columns], format="csr")
        return design, np.linalg.inv(block_diag(*priors))

    def _fit(self, worth: Floats) -> None:
        """In each cell, a visitor counts as `worth` of one."""
        counts = worth * self._visitors, worth * self._sales
        self._found = regress(
            poisson, self._design, self._strata, *counts, self._precision, LEVEL**-2
        )
        self._fitted = np.exp(self._found.predictor).clip(1e-12, MOST_LIKELY)

    def _overdispersion(self, rows: Offers, cell: Ints, places: Ints | None) -> tuple[float, float]:
        """How many times more sales vary than chance explains, and that with its own doubt."""
        chance, information = self._fitted[cell], self._found.information
        residuals = rows.sales - rows.visitors * np.exp(self._found.predictor)[cell]
        variance = rows.visitors * chance * (1 - chance)
        days, groups, arms = self._days[cell], self._groups[cell], self._arms[cell]
        time_effects = np.linalg.solve(information + self._precision, information).diagonal()
        daily = (
            time_effects[len(self.prices) + 1 :].sum() if self.between_days else self.day_count - 1
        )

        def pearson(units: Ints, alike: Ints, levels: float) -> tuple[float, float]:
            """Among units that are alike, so that a misfit of the curve is not taken for noise."""
            sums = [(totals(c, residuals) ** 2 / totals(c, variance)).sum() for c in (units, alike)]
            return max(sums[0] - sums[1], 0), max(units.max() - alike.max() - levels, 0)

        tests = [pearson(combined(days, arms), arms, daily)]
        # Rows also differ by whatever the log leaves out, so they judge only if days are too few.
        if tests[0][1] < 5 and rows.visitors.max() > 1 and self.centres is self.prices:
            levels = daily if self.between_days else self._strata.max() - groups.max()
            tests.append(pearson(np.arange(len(cell)), combined(groups, arms), levels))
        found = [(x / df, df) for x, df in tests if df >= 2 and chdtrc(df, x) < 0.03]
        if places is not None:  # their own levels go with the price, the larger ones' most of all
            (x, df), sizes = pearson(combined(places, arms), arms, 0), totals(places, variance)
            seen = (x / df * np.mean(sizes**2) / sizes.mean() ** 2, df) if df >= 2 else None
            found.append(seen or (1 + PLACE_NOISE**2 * (sizes @ sizes) / sizes.sum(), 5))
        if self.between_days:  # few days cannot show how much days differ: three more are assumed
            assumed = 1 + DAY_NOISE**2 * variance.sum() / self.day_count
            found.append(((tests[0][0] + 3 * assumed) / (tests[0][1] + 3), tests[0][1] + 3))
        dispersion, freedom = max([*found, (1.0, np.inf)])
        return float(dispersion), float(dispersion * (stdtrit(freedom, 0.975) / 1.96) ** 2)

    def _draw(self, cost: float, worth: Floats) -> None:
        count, (effects, information, predictor) = len(self.prices), self._found
        curve, random = effects[:count], np.random.default_rng(0)
        # The curve's likelihood alone, as independent normal observations: seen = basis @ curve.
        whole, prior = information + self._precision, self._precision[:count, :count]
        cross = whole[count:, :count]
        precision = whole[:count, :count] - cross.T @ np.linalg.solve(whole[count:, count:], cross)
        centring = np.eye(count) - 1 / count
        sizes, directions = np.linalg.eigh(centring @ (precision - prior) @ centring)
        sizes, directions = np.sqrt(sizes[1:].clip(1e-9)), directions[:, 1:].T
        basis, seen = sizes[:, None] * directions, directions @ precision @ curve / sizes

        span = np.ptp(self.prices)
        line = -basis @ (self.centres - self.prices[0]) / span
        fall = float(line @ seen / (line @ line + 0.01))
        self.trend = -fall * float(np.linalg.norm(line))  # in standard errors
        # People test prices around the one they think best: this fall would put it in the middle.
        margin = max(self.prices[0] + span / 2 - cost, span / 4)
        usual = span / margin
        tried = np.searchsorted(self.grid, self.centres)
        curves = draw_curves(self.grid, tried, seen, basis, fall, usual, DRAWS, random)

        # The log fixes the curve's height where most of its sales are.
        fitted = self._visitors * np.exp(predictor)
        weights = totals(self._arms, worth * fitted)
        curves += ((curve - curves[:, tried]) @ weights / weights.sum())[:, None]
        curves += random.standard_normal((DRAWS, 1)) / np.sqrt(weights.sum())
        levels = self._visitors * np.exp(predictor - curve[self._arms])
        self.chances: Floats = np.exp((curves + np.log(levels.sum() / self.total)).clip(-50, 0))
        # What each price would have sold on the same days and to the same groups as the rest.
        alike = totals(self._arms, levels) / levels.sum() * self.total
        self.rates: Floats = (self.sales / alike).clip(0, 1)
