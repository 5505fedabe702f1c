"""Demand in each segment at each fare, by maximum likelihood. A sell-out is a lower bound."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import gammainc, gammaln, log_ndtr

from engine.arrays import Flags, Floats, Ints
from engine.fit.reading.log import significant

# A fare's or a cell's own log effect is held within about this, so that it is 0 without data.
_OWN_EFFECT_SD = {"fare": 2.0, "cell": 1.0}
# A segment's sd is held within about this share of a first guess, for the same reason.
_SD_LEEWAY = 0.5
_LEAST_SD = 0.05
_FEW_EXACT = 5


class Observed(NamedTuple):
    """Distinct outcomes of a segment on sale, and how many flights had each."""

    segment: Ints
    action: Ints  # the nearest listed fare
    percent: Floats  # the fare's own adjustment
    sold: Ints
    censored: Flags
    popularity: Floats  # multiplies the mean
    weight: Floats


class DemandModel(NamedTuple):
    name: str
    aic: float
    demand: dict[str, Any]  # as a scenario's [demand] has it
    slope: float  # its sign is that of the change in demand with the fare

    def means(self, percents: Floats) -> Floats:
        """[segment, action], for the percents that it was fitted with."""
        mean = np.array(self.demand["mean"], float)
        if self.demand["model"] == "poisson":
            return mean
        return np.asarray(np.add.outer(mean - 0.5, self.demand["mean_per_percent"] * percents))


class _Term(NamedTuple):
    """Parameters of which each observation uses one, times its `factor`."""

    which: Ints
    factor: Floats | float
    start: Floats
    prior_sd: Floats | float = math.inf  # how closely the parameters are held to their start
    lowest: Floats | float = -math.inf


# The log-likelihood of each observation, and its derivative by each predictor.
_Family = Callable[..., tuple[Floats, list[Floats]]]


class SeatDemand:
    def __init__(self, seen: Observed, segments: int, percents: Floats) -> None:
        exact, censored = (
            np.bincount(seen.segment, seen.weight * rows, segments)
            for rows in (~seen.censored, seen.censored)
        )
        # Segments in which too few flights had seats to spare for demand to be measured.
        self.hidden = (exact < _FEW_EXACT) & (exact <= censored)
        # As for a Kaplan–Meier mean, where all are lower bounds the largest counts as exact.
        largest = np.zeros(segments, np.int64)
        np.maximum.at(largest, seen.segment, seen.sold)
        promoted = (exact == 0)[seen.segment] & (seen.sold == largest[seen.segment])
        self._seen = seen._replace(censored=seen.censored & ~promoted)
        self._segments, self._percents = segments, percents
        self._means = self._by_segment(seen.sold)
        # The search is easiest with fares measured from each segment's mean, in units of range.
        self._centres, self._span = self._by_segment(seen.percent), float(np.ptp(percents))
        self._x = (seen.percent - self._centres[seen.segment]) / self._span
        self._everyone = np.zeros_like(seen.segment)

    def _by_segment(self, values: Floats | Ints) -> Floats:
        segment, weight = self._seen.segment, self._seen.weight
        flights = np.bincount(segment, weight, self._segments)
        return np.asarray(np.bincount(segment, weight * values, self._segments) / flights.clip(1))

    @cached_property
    def simplest(self) -> tuple[DemandModel, DemandModel | None]:
        """Poisson and normal demand, each with one slope in the fare."""
        return self.poisson(), self.normal()

    def candidates(self) -> list[DemandModel]:
        """The models that a scenario can hold, the lowest AIC first."""
        models = [*self.simplest, self.normal(sd_varies=True)]
        models += [self.poisson("fare"), self.poisson("fare", "cell")]
        return sorted((model for model in models if model), key=lambda model: model.aic)

    def poisson(self, *own: str, flat: bool = False) -> DemandModel:
        """The log mean is a segment's level, plus a slope in the fare, plus any `own` effects."""
        seen, segments, fares = self._seen, self._segments, len(self._percents)
        cells = seen.segment * fares + seen.action
        places = {"fare": (seen.action, fares), "cell": (cells, segments * fares)}
        terms = [
            _Term(seen.segment, 1.0, np.log(self._means + 1e-3), 10.0),
            _Term(self._everyone, self._x * (not flat), np.zeros(1), 10.0),
            *(_Term(places[k][0], 1.0, np.zeros(places[k][1]), _OWN_EFFECT_SD[k]) for k in own),
        ]
        misfit, (level, [slope], *effects) = _maximise(self._poisson, [terms], seen.weight)
        log_mean = level[:, None] + slope * (self._percents - self._centres[:, None]) / self._span
        for effect in effects:
            log_mean += effect.reshape(-1, fares)
        size = (segments + (not flat), segments + fares - 1, len(np.unique(cells)))[len(own)]
        name = ("poisson", "poisson by fare", "poisson by segment and fare")[len(own)]
        means = significant(np.exp(log_mean.clip(-20, math.log(999_999))), 5).tolist()
        size = max(size, segments + len(own))
        return DemandModel(name, misfit + 2 * size, {"model": "poisson", "mean": means}, slope)

    def normal(self, *, sd_varies: bool = False, flat: bool = False) -> DemandModel | None:
        """The mean, and maybe the sd, is a segment's level plus a slope in the fare."""
        seen, segments = self._seen, self._segments
        spread = np.sqrt(self._by_segment((seen.sold - self._means[seen.segment]) ** 2) + 0.1)
        least = np.full(segments, _LEAST_SD)
        if (measured := spread[~self.hidden]).size:  # hidden segments borrow from the others
            spread[self.hidden], least[self.hidden] = measured.min(), measured.min() / 2
        mean_terms = [
            _Term(seen.segment, 1.0, self._means + 0.5, 10 * (self._means + spread)),
            _Term(self._everyone, self._x * (not flat), np.zeros(1), 100 * self._means.max() + 10),
        ]
        sd_terms = [
            _Term(seen.segment, 1.0, spread, _SD_LEEWAY * spread, least),
            _Term(self._everyone, self._x * sd_varies, np.zeros(1), 10 * spread.max()),
        ]
        misfit, found = _maximise(self._normal, [mean_terms, sd_terms], seen.weight)
        slope, sd_slope = (float(f"{found[i][0] / self._span:.6g}") for i in (1, 3))
        mean, sd = found[0] - slope * self._centres, found[2] - sd_slope * self._centres
        demand = {
            "model": "normal",
            "mean": mean.round(3).tolist(),
            "sd": sd.round(3).tolist(),
            "mean_per_percent": slope,
            "sd_per_percent": sd_slope,
        }
        lowest = min(mean.min(), sd.min() - 1e-3 + min(0, *(sd_slope * self._percents)))
        if lowest < 0 or max(mean.max(), sd.max(), abs(slope), abs(sd_slope)) > 1e6:
            return None
        size = 2 * segments + (not flat) + sd_varies
        return DemandModel(
            "normal, sd by fare" if sd_varies else "normal", misfit + 2 * size, demand, slope
        )

    def _poisson(self, log_mean: Floats) -> tuple[Floats, list[Floats]]:
        sold, censored = self._seen.sold, self._seen.censored
        log_mean = log_mean + np.log(self._seen.popularity)
        mean = np.exp(log_mean.clip(-50, 50))
        exactly = sold * log_mean - mean - gammaln(sold + 1)
        chance, slope = exactly.copy(), sold - mean
        tail = np.log(gammainc(sold[censored], mean[censored]).clip(1e-300))
        chance[censored] = np.where(tail > -600, tail, exactly[censored])
        slope[censored] = sold[censored] * np.exp(exactly - chance)[censored]
        return chance, [slope]

    def _normal(self, mean: Floats, sd: Floats) -> tuple[Floats, list[Floats]]:
        """Demand is rounded down and never negative, so k seats stand for k up to k + 1."""
        sold, censored, usable = self._seen.sold, self._seen.censored, sd > _LEAST_SD / 2
        sd, busy = np.where(usable, sd, _LEAST_SD / 2), self._seen.popularity
        mean = busy * mean
        low = (np.where(sold > 0, sold, -1e9) - mean) / sd
        high = (np.where(censored, 1e9, sold + 1) - mean) / sd
        # Mirrored into the left tail, where small chances keep their digits.
        near, far = log_ndtr(np.minimum(high, -low)), log_ndtr(np.minimum(low, -high))
        chance = near + np.log1p(-np.exp(np.minimum(far - near, -1e-15)))
        at_low, at_high = (
            np.exp(np.minimum(-(z**2) / 2 - chance, 50)) / math.sqrt(2 * math.pi)
            for z in (low, high)
        )
        return chance, [
            busy * (at_low - at_high) / sd,
            usable * (low * at_low - high * at_high) / sd,
        ]


def _maximise(
    family: _Family, predictors: list[list[_Term]], weight: Floats
) -> tuple[float, list[Floats]]:
    """−2 × the log-likelihood at its maximum, and each term's parameters."""
    terms, rows = [term for group in predictors for term in group], np.arange(len(weight))
    design = sparse.block_diag(
        [
            sparse.hstack(
                [
                    sparse.coo_array(
                        (term.factor * np.ones(len(rows)), (rows, term.which)),
                        (len(rows), len(term.start)),
                    )
                    for term in group
                ]
            )
            for group in predictors
        ],
        format="csr",
    )
    start, prior_sd, lowest = (
        np.concatenate([getattr(term, name) * np.ones(len(term.start)) for term in terms])
        for name in ("start", "prior_sd", "lowest")
    )

    def evaluate(parameters: Floats) -> tuple[float, Floats]:
        chance, slopes = family(*np.split(design @ parameters, len(predictors)))
        return -float(weight @ chance), np.concatenate(slopes)

    # Steps are measured in rough standard errors, so that all parameters settle together.
    weights = np.tile(weight, len(predictors))
    unit = (design.power(2).T @ (weights * evaluate(start)[1] ** 2) + prior_sd**-2.0) ** -0.5

    def objective(steps: Floats) -> tuple[float, Floats]:
        misfit, slopes = evaluate(start + unit * steps)
        strain = unit * steps / prior_sd
        gradient = strain / prior_sd - design.T @ (weights * slopes)
        return misfit + float(strain @ strain) / 2, unit * gradient

    bounds = [(low, None) for low in (lowest - start) / unit]
    settings = {"ftol": 1e-12, "gtol": 1e-4, "maxiter": 400}
    steps = minimize(
        objective, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=settings
    ).x
    found = start + unit * steps
    ends = np.cumsum([len(term.start) for term in terms])
    return 2 * evaluate(found)[0], np.split(found, ends[:-1])
