"""Demand by time and fare: one Poisson regression, and its posterior by Laplace's method.

    log E[customers a day] = level[time] + response[period, fare] + traits · effects + own[flight]

A sell-out is a lower bound. A flight's own popularity is gamma; because it is in the likelihood,
fares that follow bookings do not bias the response. Counts may vary more or less than Poisson.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import gammainc, gammaln, softmax

from engine.arrays import Array, Floats, Ints
from engine.fit.bookings.flights import Flights, even_starts, spans
from engine.fit.bookings.layout import Layout

_MOST_LEVELS, _SALES_A_LEVEL, _MOST_PERIODS = 60, 50, 12
# Priors. The response is a cubic in the log of the fare. For each power: its mean, the sd of the
# part that all periods share, and that of the part which drifts with time.
_POWERS = ((-1.2, 1.5, 0.8), (-0.5, 1.0, 0.7), (0.0, 1.0, 0.7))
_KINK_SD, _LEVEL_SD, _TRAIT_SD = 0.015, 1.5, 0.5
_LEAST_VARIANCE, _MOST_VARIANCE = 1e-5, 2.0


class Demand(NamedTuple):
    """The posterior's mean, or one draw from it."""

    customers: Floats  # [step, fare]: on the average flight
    foreseen: Floats  # [flight]: the part of its popularity that shows at opening; the mean is 1
    variance: float  # of the rest of its popularity
    proved: Floats  # [flight]: that rest, as its sales showed it
    dispersion: Floats  # [step]: the variance of a count over its mean


class _Mode(NamedTuple):
    """The posterior's peak, for one variance of popularity."""

    variance: float
    effects: Floats
    own: Floats  # [flight]
    root: Floats  # the Cholesky factor of the precision of `effects`
    evidence: float


class Posterior:
    def __init__(self, flights: Flights, layout: Layout, actions: Ints) -> None:
        """`actions[flight, step]` are positions in the layout's fares."""
        steps, fares = len(flights.days), len(layout.fares)
        periods = layout.periods[:: -(-len(layout.periods) // _MOST_PERIODS)]
        levels = even_starts(flights, min(flights.sold.sum() // _SALES_A_LEVEL, _MOST_LEVELS))
        self._level = spans(np.union1d(levels, layout.periods), steps)
        self._period, self._lengths = spans(periods, steps), flights.lengths
        # [step] and [step, fare]: positions among the effects, which end with the traits'.
        self._response = self._level[-1] + 1 + np.add.outer(self._period * fares, range(fares))

        flight, step = self._flight, self._step = np.nonzero(flights.on_sale)
        action, period = actions[flight, step], self._period[step]
        self._sold, self._censored = flights.sold[flight, step], flights.sold_out[flight, step]
        logs = np.log(layout.fares)
        self._traits = _traits(flights, logs[actions[:, 0]])
        ones, rows = np.ones(len(step)), np.arange(len(step))
        places = (np.tile(rows, 2), np.append(self._level[step], self._response[step, action]))
        self._design = sparse.csr_array(
            (np.tile(ones, 2), places), (len(rows), self._response.max() + 1)
        )
        self._of_flight = sparse.csr_array((ones, (flight, rows)), (len(flights), len(step)))

        weights = np.bincount(period, minlength=len(periods)) + 1e-9
        usual = (np.bincount(period, logs[action], len(periods)) + 1e-9 * logs.mean()) / weights
        response, covariance = _response_prior(logs - usual[:, np.newaxis])
        level = np.full(self._level[-1] + 1, np.log(self._sold.sum() / self._lengths[step].sum()))
        traits = self._traits.shape[1]
        self._prior = np.concatenate([level, response, np.zeros(traits)])
        self._precision = linalg.block_diag(
            np.eye(len(level)) / _LEVEL_SD**2, linalg.inv(covariance), np.eye(traits) / _TRAIT_SD**2
        )
        self._dispersion = np.ones(len(periods))
        self._modes, self._chances = self._over_variances(*self._settle())
        parts = zip(*((m.variance, m.effects, m.own) for m in self._modes), strict=True)
        self.mean = self._demand(*(self._chances @ np.array(part) for part in parts))

    def draw(self, random: np.random.Generator) -> Demand:
        mode = self._modes[random.choice(len(self._modes), p=self._chances)]
        noise = linalg.solve_triangular(mode.root, random.standard_normal(len(mode.root)))
        return self._demand(mode.variance, mode.effects + noise, mode.own)

    def _demand(self, variance: float, effects: Floats, own: Floats) -> Demand:
        foreseen = np.exp(self._traits @ effects[self._design.shape[1] :])
        log_rate = effects[self._level, np.newaxis] + effects[self._response]
        customers = np.exp(log_rate.clip(-20, 12)) * self._lengths[:, np.newaxis] * foreseen.mean()
        dispersion = self._dispersion[self._period]
        return Demand(customers, foreseen / foreseen.mean(), variance, np.exp(own), dispersion)

    def _settle(self) -> tuple[_Mode, float]:
        """The dispersion and the variance of popularity, by turns; and that variance's error."""
        mode = self._peak(0.02, self._prior, np.zeros(len(self._traits)))
        periods = len(self._dispersion)
        group = self._flight * periods + self._period[self._step]

        def totals(values: Array) -> Array:
            return np.bincount(group, values, len(self._traits) * periods).reshape(-1, periods)

        counted = totals(~self._censored).astype(bool).sum(axis=0)
        for _ in range(6):
            _, score, information = self._likelihood(mode.effects, mode.own)
            known = self._of_flight @ information + 1e-9
            leverage = 1 / (known + 1 / mode.variance)[:, np.newaxis]
            # Days are compared, and whole periods, in which a rush of some days counts in full.
            daily = totals(score**2), totals(information**2)
            whole, total = (totals(score) ** 2, totals(information) ** 2), totals(information)
            excess = self._dispersion * np.maximum(
                *(a.sum(0) / ((total - b * leverage).sum(0) + 1e-9) for a, b in (daily, whole))
            )
            excess *= (counted + 2) / np.maximum(counted, 1)  # for the level and slope fitted
            pooled = (counted @ excess + 10) / (counted.sum() + 10)
            self._dispersion = ((counted * excess + 50 * pooled) / (counted + 50)).clip(0.05, 1e3)
            shares = known / (known + 1 / mode.variance)
            variance = (np.expm1(mode.own) ** 2).sum() / shares.sum()  # MacKay's update
            variance = np.clip(variance, _LEAST_VARIANCE, _MOST_VARIANCE)
            mode = self._peak(variance, mode.effects, mode.own)
        return mode, float(np.sqrt(2 / ((mode.variance + 1 / known) ** -2.0).sum()))

    def _over_variances(self, mode: _Mode, error: float) -> tuple[list[_Mode], Floats]:
        """Where fares follow bookings the response depends on the variance, so it is not fixed."""
        ends = np.clip(mode.variance + np.array([-7, 7]) * error, _LEAST_VARIANCE, _MOST_VARIANCE)
        modes = []
        for spread in np.linspace(ends[0] ** 0.5, ends[1] ** 0.5, 11):
            modes.append(mode := self._peak(spread**2, mode.effects, mode.own))
        return modes, softmax([mode.evidence for mode in modes])

    def _likelihood(self, effects: Floats, own: Floats) -> tuple[float, Floats, Floats]:
        """Its log; and for each count, its slope and minus its curvature in the log mean."""
        shared, traits = np.split(effects, [self._design.shape[1]])
        log_mean = self._design @ shared + (own + self._traits @ traits)[self._flight]
        dispersion, full = self._dispersion[self._period[self._step]], self._censored
        mean = np.exp(log_mean.clip(-40, 40)) * self._lengths[self._step] / dispersion
        sold = self._sold / dispersion
        chance, score, information = sold * np.log(mean) - mean, sold - mean, mean.copy()
        least, mean = sold[full] + (1 - 1 / dispersion[full]) / 2, mean[full]
        density = least * np.log(mean) - mean - gammaln(least)
        # P(at least so many); where that underflows, the chance of exactly so many is as good.
        tail = gammainc(least, mean)
        chance[full] = np.where(tail > 1e-250, np.log(tail + 1e-300), density - np.log(least))
        score[full] = hazard = np.exp(density - chance[full]) - mean * (tail <= 1e-250)
        information[full] = np.where(tail > 1e-250, hazard * (hazard + mean - least), mean).clip(0)
        return float(chance.sum()), score, information

    def _peak(self, variance: float, effects: Floats, own: Floats) -> _Mode:
        """Newton's method. The flights' own effects are independent, so they are solved out."""
        design, traits = self._design, self._traits
        for _ in range(40):
            chance, score, information = self._likelihood(effects, own)
            weighted = design.multiply(information[:, np.newaxis]).tocsr()
            known, scores = self._of_flight @ information, self._of_flight @ score
            shared = (self._of_flight @ weighted).toarray()
            cross = np.hstack([shared, known[:, np.newaxis] * traits])
            curvature = np.hstack([(design.T @ weighted).toarray(), shared.T @ traits])
            curvature = np.vstack([curvature, traits.T @ cross]) + self._precision
            pull = self._precision @ (effects - self._prior)
            slope = np.append(design.T @ score, traits.T @ scores) - pull
            own_slope = scores - np.expm1(own) / variance
            own_curvature = known + np.exp(own) / variance
            root = linalg.cholesky(curvature - (cross.T / own_curvature) @ cross)
            step = linalg.cho_solve((root, False), slope - cross.T @ (own_slope / own_curvature))
            own_step = (own_slope - cross @ step) / own_curvature
            rise = (step @ slope + own_step @ own_slope) / 2
            log_prior = (own - np.expm1(own)).sum() / variance - pull @ (effects - self._prior) / 2
            damping = max(1, abs(step).max(), abs(own_step).max())
            effects, own = effects + step / damping, own + own_step / damping
            if rise < 0.05:
                break
        width = np.log(variance * own_curvature).sum() / 2 + np.log(root.diagonal()).sum()
        return _Mode(variance, effects, own, root, chance + log_prior + rise - width)


def _traits(flights: Flights, opening_fare: Floats) -> Floats:
    """[flight, trait]: what was known at opening. A high first fare may mark a busy flight."""
    traits = [opening_fare, flights.booked[:, 0] / flights.capacity]
    if (day := flights.departure) is not None:
        month = (day - day.min()) // max(28, np.ptp(day) / 24)
        traits += [each == value for each in (day % 7, month) for value in np.unique(each)]
    return np.asarray(np.transpose(traits) - np.mean(traits, axis=1))


def _response_prior(dearer: Floats) -> tuple[Floats, Floats]:
    """Its mean and covariance, given [period, fare] the log of each fare over the usual one."""
    when = np.repeat(np.linspace(0, 1, len(dearer)), dearer.shape[1])
    alike = np.exp(-2 * abs(np.subtract.outer(when, when)))
    mean, covariance = np.zeros(dearer.size), _KINK_SD**2 * np.eye(dearer.size)
    for power, (centre, shared, drifting) in enumerate(_POWERS):
        term = (dearer * dearer.clip(-0.6, 0.6) ** power).ravel()  # straight, far from the data
        mean += centre * term
        covariance += np.outer(term, term) * (shared**2 + drifting**2 * alike)
    return mean, covariance
