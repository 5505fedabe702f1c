"""The best way to sell a limited stock, for a seller who knows demand: backward induction.

With n units sold, let V(n) be what the customers after this one will bring. Selling now gives up
the bid price, V(n) − V(n + 1), so the best offer has the highest chance × (margin − bid price), or
is nothing if that is below 0. That gain, added to V(n), is the value one customer earlier.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Array, Floats, Ints
from engine.jit.compiling import bulk_kernel, is_compiler_loaded, jitable

# V is kept only after each block of this many customers, and worked out again in between.
BLOCK = 256
NEGLIGIBLE = 1e-18  # a chance of having sold so many
# Up to this many customers, and offers to weigh, NumPy is done before a compiler could be loaded.
FEW_CUSTOMERS, FEW_OFFERS = 2_000, 4_000_000


class Truth(NamedTuple):
    margins: Floats  # [arm]
    chances: Floats  # [regime, segment, arm]
    shares: Floats  # [segment]


class Pace(NamedTuple):
    """What the optimum expects after each number of customers, from 0."""

    revenue: Floats
    sold: Floats


def blocks(rows: range) -> Iterator[range]:
    """`rows` in pieces that each lie within a block."""
    for start in range(rows.start // BLOCK * BLOCK, rows.stop, BLOCK):
        yield range(max(start, rows.start), min(start + BLOCK, rows.stop))


class Optimum:
    def __init__(
        self, truth: Truth, regimes: Callable[[Array], Ints], stock: int, steps: int
    ) -> None:
        self.truth, self.stock, self._regimes, self._steps = truth, stock, regimes, steps
        self._values: dict[int, Floats] = {}  # by customers served
        values = np.zeros(min(stock, steps) + 1)
        offers = steps * len(values) * truth.chances[0].size
        self._is_small = steps <= FEW_CUSTOMERS and offers <= FEW_OFFERS
        for rows in reversed(list(blocks(range(steps)))):
            values = values[: rows.stop + 1]  # no more can have been sold by then
            self._values[rows.stop] = values.copy()
            self._back(rows, values, np.empty((1, len(values))))

    def regimes(self, rows: range) -> Ints:
        return self._regimes(np.arange(rows.start, rows.stop) + 1)

    def bids(self, rows: range, fewest: int, most: int) -> Floats:
        """[row, units sold − fewest], within a block, for shops that had sold `fewest` to `most`
        as `rows` began. The last column serves all that have sold out."""
        end = min(-(-rows.stop // BLOCK) * BLOCK, self._steps)
        values = self._values[end][min(fewest, self.stock) : most + end - rows.start + 1].copy()
        bids = np.empty((end - rows.start, len(values)))
        self._back(range(rows.start, end), values, bids)
        return bids[: len(rows)]

    def sell(self, rows: range, bids: Floats, spread: Floats) -> Floats:
        """Move `spread` on through these customers; [revenue or sales, row] are those expected."""
        added, sell = np.zeros((2, len(rows))), _sell if self._spares_compiler else _sell_compiled
        sell(self.truth, self.regimes(rows), bids, spread, added)
        return added

    def _back(self, rows: range, values: Floats, bids: Floats) -> None:
        """Turn `values` into those before these customers. `bids` has a row for each, or one."""
        if self._spares_compiler:
            _step_back(self.truth, self.regimes(rows), values, bids)
        else:
            _step_back_compiled(self.truth, self.regimes(rows), values, bids, np.empty(len(values)))

    @property
    def _spares_compiler(self) -> bool:
        return self._is_small and not is_compiler_loaded()


def best_pace(phases: Sequence[tuple[range, Optimum]]) -> Pace:
    """Of a seller who follows each optimum for its rows: a what-if is a surprise to them too."""
    pace = np.zeros((2, phases[-1][0].stop + 1))
    fewest, spread = 0, np.ones(1)  # the chance of having sold `fewest`, one more, and so on
    for whole, optimum in phases:
        for rows in blocks(whole):
            bids = optimum.bids(rows, fewest, fewest + len(spread) - 1)
            spread = np.append(spread, np.zeros(len(rows)))
            pace[:, rows.start + 1 : rows.stop + 1] = optimum.sell(rows, bids, spread)
            likely = np.flatnonzero(spread > NEGLIGIBLE)
            fewest, spread = fewest + likely[0], spread[likely[0] : likely[-1] + 1]
    return Pace(*pace.cumsum(axis=1))


def _step_back(truth: Truth, regimes: Ints, values: Floats, bids: Floats) -> None:
    margins, before = truth.margins[:, np.newaxis], values[:-1]
    bids[:, -1] = np.inf
    for row in reversed(range(len(regimes))):
        bid = bids[row % len(bids), :-1] = before - values[1:]
        for share, chances in zip(truth.shares, truth.chances[regimes[row]], strict=True):
            before += share * (chances[:, np.newaxis] * (margins - bid)).max(axis=0, initial=0)


def _sell(truth: Truth, regimes: Ints, bids: Floats, spread: Floats, added: Floats) -> None:
    bid = bids[:, : min(len(spread), bids.shape[1]) - 1, np.newaxis]
    chance, gain, weight = np.zeros((3, *bid.shape[:2], len(truth.shares)))  # [row, sold, segment]
    for arm, margin in enumerate(truth.margins):
        chances = truth.chances[regimes, np.newaxis, :, arm]
        gains = chances * (margin - bid)
        chance, gain = np.where(gains > gain, chances, chance), np.maximum(gains, gain)
    before, after = spread[: bid.shape[1]], spread[1 : bid.shape[1] + 1]
    for row in range(len(regimes)):
        weight[row] = (before * (before > NEGLIGIBLE))[:, np.newaxis] * truth.shares
        sales = (weight[row] * chance[row]).T
        for segment in sales:
            before -= segment
        for segment in sales:
            after += segment
    for total, each in zip(added, (gain + chance * bid, chance), strict=True):
        # One by one and from the most sold, so as to round just as the compiled form does.
        terms = (weight * each)[:, ::-1].reshape(len(total), -1)
        total += terms.cumsum(axis=1)[:, -1:].sum(axis=1)


@jitable
def best_offer(margins: Floats, chances: Floats, bid: float) -> tuple[float, float]:
    """Its chance of a sale, and its gain over offering nothing."""
    chance = gain = 0.0
    for arm in range(len(margins)):
        if chances[arm] * (margins[arm] - bid) > gain:
            chance, gain = chances[arm], chances[arm] * (margins[arm] - bid)
    return chance, gain


@bulk_kernel
def _step_back_compiled(
    truth: Truth, regimes: Ints, values: Floats, bids: Floats, gains: Floats
) -> None:
    margins, chances, shares = truth
    open_counts = len(values) - 1
    for row in range(len(regimes) - 1, -1, -1):
        bid = bids[row % len(bids)]
        for sold in range(open_counts):
            bid[sold] = values[sold] - values[sold + 1]
        bid[open_counts] = np.inf
        for segment in range(len(shares)):
            # `best_offer`, with the loops turned inside out for vector instructions.
            for sold in range(open_counts):
                gains[sold] = 0.0
            for arm in range(len(margins)):
                chance, margin = chances[regimes[row], segment, arm], margins[arm]
                for sold in range(open_counts):
                    gain = chance * (margin - bid[sold])
                    gains[sold] = gain if gain > gains[sold] else gains[sold]
            share = shares[segment]
            for sold in range(open_counts):
                values[sold] += share * gains[sold]


@bulk_kernel
def _sell_compiled(
    truth: Truth, regimes: Ints, bids: Floats, spread: Floats, added: Floats
) -> None:
    margins, chances, shares = truth
    for row in range(len(regimes)):
        for sold in range(min(len(spread) - len(regimes) + row, bids.shape[1] - 1) - 1, -1, -1):
            bid, here = bids[row, sold], spread[sold]
            for segment in range(len(shares) if here > NEGLIGIBLE else 0):
                chance, gain = best_offer(margins, chances[regimes[row], segment], bid)
                weight = here * shares[segment]
                added[0, row] += weight * (gain + chance * bid)
                added[1, row] += weight * chance
                spread[sold] -= weight * chance
                spread[sold + 1] += weight * chance
