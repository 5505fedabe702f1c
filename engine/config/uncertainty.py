"""The `[uncertainty]` table: equally likely markets, of which each run meets one."""

from collections.abc import Sequence
from typing import Annotated

from engine.config.schema import entries, number

MAX_FACTOR = 1_000_000
# A market is stored as factors on `demand`, so that an edit to the demand moves every market.
Factor = Annotated[float, number(0, MAX_FACTOR)]
few_markets = entries(0, 1_000)
WITHOUT = "Set uncertainty.markets = [] to take the demand as certain."


def by_market(runs: range, markets: int) -> Sequence[range]:
    """These runs, in groups that meet the same market."""
    stride = max(markets, 1)
    return [runs[first::stride] for first in range(min(stride, len(runs)))]
