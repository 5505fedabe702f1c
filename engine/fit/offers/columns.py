"""What a log's other columns are: products, groups of customers, or nothing to go by."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, fdtrc, logit

from engine.arrays import Floats, Ints
from engine.fit.offers.model import LEAST_VISITORS
from engine.fit.offers.price_list import nearest, price_list
from engine.fit.offers.rows import Offers, combined, totals
from engine.fit.reading import names
from engine.fit.reading.log import Log
from engine.fit.reading.sheet import Column

SIGNIFICANT = 0.001  # the p-value below which a difference counts
FAR_APART = 1.6  # the ratio of two neighbouring prices
MOST_GROUPS = 200
_SELLER = re.compile(r"(brand|store|shop)( ?(id|name|code|no|number))?")
_PLACE = re.compile(
    r"(store|shop|branch|country|region|state|city|market|location|geo)( ?(id|name|code))?"
)
_OUTCOME = re.compile(
    r"\b(revenue|profit|margin|amount|total|paid|quantity|qty|cart|basket|checkout|click|refund"
    r"|return|bounce|duration|rating|status|viewed|pages|order|purchase)(s|ed)?\b"
)


class Split(NamedTuple):
    name: str
    labels: list[str]
    codes: Ints  # [row]

    @property
    def is_numeric(self) -> bool:
        return all(re.fullmatch(r"[-\d.,]*", label) for label in self.labels)

    def parts(self, rows: Offers) -> Iterator[tuple[str, Offers]]:
        for code, label in enumerate(self.labels):
            yield label or "(empty)", rows.only(self.codes == code)


class OtherColumns:
    """Tests of the columns with no role, among one set of rows."""

    def __init__(self, log: Log, others: list[Column], rows: Offers) -> None:
        self._rows, self._days, self._prices = rows, combined(rows.days), combined(rows.prices)
        self._arms = nearest(price_list(np.unique(rows.prices)), rows.prices)
        self._splits: list[Split] = []
        key = combined(self._days, self._prices)
        splits = [self.split(column.name, *log.labels(column)) for column in others]
        for split in sorted(splits, key=lambda split: (split.is_numeric, len(split.labels))):
            named = names.is_product(split.name) or _SELLER.fullmatch(names.words(split.name))
            if len(split.labels) < 2 or (not named and self._is_outcome(split)):
                continue
            # Among totals, a column that is not needed to tell the rows apart may count something.
            finer = combined(key, split.codes) if rows.visitors.max() > 1 else None
            needed = finer is None or finer.max() > key.max()
            if named or needed or self._marks_days(split) or self._follows_price(split):
                self._splits.append(split)
                key = key if finer is None else finer

    def split(self, name: str, labels: list[str], codes: Ints) -> Split:
        used = np.flatnonzero(np.bincount(codes := codes[self._rows.log_rows]))
        return Split(name, [labels[code] for code in used], np.searchsorted(used, codes))

    def product(self) -> Split | None:
        """The column, if any, whose values each need an answer of their own."""
        found = (split for split in self._splits if self._is_product(split))
        return max(found, key=lambda s: (names.is_product(s.name), len(s.labels)), default=None)

    def customers(self) -> list[Split]:
        """The columns whose values meet the same prices and clearly buy differently."""
        rows, found = self._rows, list[Split]()
        for split in self._splits:
            size = combined(split.codes, *(other.codes for other in found)).max() + 1
            too_many = size > min(MOST_GROUPS, rows.visitors.sum() / LEAST_VISITORS)
            if too_many or self._follows_price(split):
                continue
            days = [] if self._marks_days(split) else [self._days]
            if self._p_value(split.codes, *days, *(other.codes for other in found)) < SIGNIFICANT:
                found.append(split)
        return found

    def places(self) -> Split | None:
        """The column, if any, whose values each kept to one price, as stores in a regional test."""
        for split in sorted(self._splits, key=lambda split: -len(split.labels)):
            many = self._arms.max() + 3 <= len(split.labels) <= len(split.codes) / 3
            days = (combined(split.codes, self._days).max() + 1) / len(split.labels)
            named = _PLACE.fullmatch(names.words(split.name))
            if (named or many) and days > self._days.max() / 2 and not self._has_own_tests(split):
                seen = self._table(split.codes)[0]  # rare countries meet one price by chance
                if seen.max(axis=1).sum() > 0.95 * seen.sum():
                    return split
        return None

    def is_uneven(self, codes: Ints) -> bool:
        """Whether its values meet the prices in clearly different shares."""
        seen, even = self._table(codes)
        freedom, pearson = (len(seen) - 1) * self._arms.max(), ((seen - even) ** 2 / even).sum()
        return bool(pearson > 2 * freedom and chdtrc(freedom, pearson) < SIGNIFICANT)

    def days_matter(self) -> bool:
        return self.is_uneven(self._days) or self._p_value(self._days) < 0.01

    def _table(self, codes: Ints) -> tuple[Floats, Floats]:
        """Visitors by value and price: as seen, and if each value met the prices alike."""
        seen = np.zeros((codes.max() + 1, self._arms.max() + 1))
        np.add.at(seen, (codes, self._arms), self._rows.visitors)
        return seen, np.outer(seen.sum(axis=1), seen.sum(axis=0)) / seen.sum()

    def _is_outcome(self, split: Split) -> bool:
        """An amount, or known only after the visit: a value goes with every sale, or with none."""
        if split.is_numeric and not all(label.isdigit() for label in filter(None, split.labels)):
            return True
        visitors, sales = self._rows.counts_by(split.codes)
        rate = sales.sum() / visitors.sum()
        certain = np.where(sales == 0, 1 - rate, np.where(sales == visitors, rate, 1)) ** visitors
        return bool(
            _OUTCOME.search(names.words(split.name)) or certain.min() < SIGNIFICANT / len(sales)
        )

    def _has_own_tests(self, split: Split) -> bool:
        """Whether most of its values met several prices."""
        pairs = combined(split.codes, self._prices)
        return bool(np.median(totals(split.codes, 1 / np.bincount(pairs)[pairs])) > 1.75)

    def _shares_prices(self, split: Split) -> bool:
        seen, even = self._table(split.codes)
        return bool(even[(seen == 0) & (even > 10)].sum() < 0.05 * seen.sum())

    def _follows_price(self, split: Split) -> bool:
        """As the name of a test's arm does, or a band of prices."""
        prices = self._prices
        few = prices.max() < len(prices) / 2 or self._rows.visitors.max() > 1
        parted = combined(prices, split.codes).max() == prices.max()
        return (parted if few else not self._shares_prices(split)) or not self._has_own_tests(split)

    def _marks_days(self, split: Split) -> bool:
        """As a weekday or a holiday does."""
        return bool(0 < self._days.max() == combined(self._days, split.codes).max())

    def _is_product(self, split: Split) -> bool:
        rows = self._rows
        if names.is_product(split.name):
            return True
        if not self._has_own_tests(split):
            return False
        if _SELLER.fullmatch(names.words(split.name)):
            return True
        if self._marks_days(split):
            return False
        costed = np.isfinite(rows.costs)
        if costed.any():
            costs = combined(rows.costs[costed])
            own = combined(split.codes[costed], costs).max() < len(split.labels)
            if own and costs.max():
                return True
        if self._shares_prices(split):
            return False
        return not self._follows_price(split) or self._is_apart(split)

    def _is_apart(self, split: Split) -> bool:
        """Whether values with no price in common lie far apart, or off one smooth curve."""
        cell = combined(split.codes, self._arms)
        visitors, sales = self._rows.counts_by(cell)
        prices = totals(cell, self._rows.prices * self._rows.visitors) / visitors
        codes = (totals(cell, split.codes) / np.bincount(cell)).round()
        order = prices.argsort()
        far = prices[order][1:] > FAR_APART * prices[order][:-1]
        changes = np.diff(codes[order]) != 0
        if (far & changes).any() and not (far & ~changes).any():
            return True
        rates = (sales + 0.5) / (visitors + 1)
        weights = np.sqrt(visitors * rates * (1 - rates))
        x = (prices - prices.mean()) / prices.std()
        misfits = []
        for terms in (np.vander(x, 3), np.c_[x, codes[:, None] == np.unique(codes)]):
            design, seen = terms * weights[:, None], logit(rates) * weights
            misfits.append(((seen - design @ np.linalg.lstsq(design, seen)[0]) ** 2).sum())
        return bool(chdtrc(len(split.labels) - 1, max(misfits[0] - misfits[1], 0)) < SIGNIFICANT)

    def _p_value(self, codes: Ints, *given: Ints) -> float:
        """A score test that its values differ in level or slope, given price and other columns."""
        visitors, sales = self._rows.visitors, self._rows.sales
        expected, freedom = visitors.astype(float), len(sales) + len(given)
        for factor in 4 * [*given, self._arms]:  # iterative proportional fitting
            expected *= (totals(factor, sales) / (totals(factor, expected) + 1e-300))[factor]
        freedom -= sum(int(factor.max()) + 1 for factor in (*given, self._arms))
        residuals = sales - expected
        variance = expected * (1 - expected / visitors).clip(0.02) + 1e-9
        x = self._arms - (totals(codes, variance * self._arms) / totals(codes, variance))[codes]
        score = sum(
            (
                totals(codes, residuals * term) ** 2 / (totals(codes, variance * term**2) + 1e-9)
            ).sum()
            for term in (1, x)
        )
        used = 2 * int(codes.max())
        rest = ((residuals**2 / variance).sum() - score) / max(freedom - used, 1)
        if visitors.max() > 1 and freedom > used and rest > 1:
            return float(fdtrc(used, freedom - used, score / used / rest))
        return float(chdtrc(used, score))
