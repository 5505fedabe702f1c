"""Choosing fares by their values, and learning those values from rewards.

Every rule makes the update Q(s, a) += α (r + γ future − Q(s, a)). They differ in the future:
Q-learning takes the next state's best value, SARSA the value of the fare that it picks there, and
Monte Carlo the return that really followed (Sutton and Barto, 2018, sections 6.5, 6.4 and 5.4).
"""

import math
from typing import NamedTuple

from engine.airfare.flights import Luck, Sales, World, following, index, seats_booked, sell
from engine.airfare.step_sizes import Pace, step_size
from engine.airfare.trace import Reason
from engine.arrays import Array, Floats, Ints
from engine.jit.compiling import jitable, kernel
from engine.jit.streams import uniform

# A planner's values are set from outside, so its rule is to learn nothing.
NO_RULE, Q_LEARNING, SARSA, MONTE_CARLO = range(4)
BEST, RANDOM, UNTRIED = map(int, Reason)


class Beliefs(NamedTuple):
    """All that a learner knows. Money is in base fares."""

    band_of: Ints  # [seats booked]
    fares: Floats  # [action]
    discount: float
    values: Floats  # [segment, band, action]; NaN where untried
    tries: Ints  # [segment, band, action]
    untried: Ints  # [segment, band]: how many actions have no value
    best: Ints  # [segment, band]; negative where none has
    rival: Floats  # [segment, band]: no action but the best has a higher value than this


class Method(NamedTuple):
    rule: int
    epsilon: float
    epsilon_decay: float
    pace: Pace


class Notes(NamedTuple):
    """Columns of a trace that explain its steps. A study leaves them empty."""

    reason: Array
    values: Array
    before: Floats
    future: Floats
    alpha: Floats
    after: Floats
    greedy: Array


@kernel
def act_and_learn(
    world: World,
    luck: Luck,
    beliefs: Beliefs,
    method: Method,
    sales: Sales,
    notes: Notes,
    start: int,
    stop: int,
    first_row: int,
) -> None:
    """Take steps start to stop − 1, writing from `first_row` on."""
    values, segments = beliefs.values, len(beliefs.values)
    flight, segment = start // segments, index(start % segments)
    rule, pace = method.rule, method.pace
    for step in range(start, stop):
        row = index(first_row + step - start)
        booked = seats_booked(world, luck, sales, step, row, segment)
        band = index(beliefs.band_of[booked])
        epsilon = method.epsilon / (1 + method.epsilon_decay * flight)
        action, reason = choose(beliefs, segment, band, epsilon, luck, step)
        if len(notes.reason):
            notes.reason[row] = reason
            for each in range(len(beliefs.fares)):
                notes.values[row, each] = values[segment, band, each]
        sold = sell(world, luck, sales, step, row, segment, booked, index(action))

        departs, future = segment == segments - 1, 0.0
        if rule in (Q_LEARNING, SARSA):
            if not departs:
                band = index(beliefs.band_of[booked + sold])
                action = beliefs.best[segment + 1, band]
                if rule == SARSA:  # the next step makes this same draw
                    action, _ = choose(beliefs, segment + 1, band, epsilon, luck, step + 1)
                future = values[segment + 1, band, action]
                future = 0.0 if math.isnan(future) else future
            update(beliefs, pace, sales, notes, row, segment, future)
        elif rule == MONTE_CARLO and departs:
            for back in range(segments):
                future = update(beliefs, pace, sales, notes, row - back, segment - back, future)
        flight, segment = flight + departs, following(segment, segments)


@jitable
def choose(
    beliefs: Beliefs, segment: int, band: int, epsilon: float, luck: Luck, step: int
) -> tuple[int, int]:
    """Each untried action first, in random order. Then ε-greedy."""
    u, actions = uniform(luck.choices, step), len(beliefs.fares)
    if beliefs.untried[segment, band]:
        to_skip = int(u * beliefs.untried[segment, band])
        for action in range(actions):
            to_skip -= math.isnan(beliefs.values[segment, band, action])
            if to_skip < 0:
                return action, UNTRIED
    if u < epsilon:
        return min(int(u / epsilon * actions), actions - 1), RANDOM
    return beliefs.best[segment, band], BEST


@jitable
def update(
    beliefs: Beliefs, pace: Pace, sales: Sales, notes: Notes, row: int, segment: int, future: float
) -> float:
    """Move the value of the row's action toward its target, and return that target."""
    band, action = index(beliefs.band_of[sales.booked[row]]), sales.action[row]
    values, tries = beliefs.values[segment, band], beliefs.tries[segment, band, action]
    target: float = sales.sold[row] * beliefs.fares[action] + beliefs.discount * future
    before, alpha = values[action] if tries else 0.0, step_size(pace, index(tries))
    values[action] = after = before + alpha * (target - before)

    beliefs.tries[segment, band, action] += 1
    beliefs.untried[segment, band] -= tries == 0
    best = keep_best(beliefs, segment, band, action)
    if len(notes.reason):
        notes.before[row], notes.future[row], notes.alpha[row] = before, future, alpha
        notes.after[row], notes.greedy[row] = after, best
    return target


@jitable
def keep_best(beliefs: Beliefs, segment: int, band: int, changed: int) -> int:
    """The state's best action, now that one value has changed. It seldom takes a search."""
    values = beliefs.values[segment, band]
    best: int = beliefs.best[segment, band]
    rival = max(beliefs.rival[segment, band], 0.0 if changed == best else values[changed])
    if best < 0 or values[index(best)] < rival:
        highest = rival = -1.0  # no value is negative
        for action in range(len(values)):
            if values[action] > highest:
                best, highest, rival = action, values[action], highest
            elif values[action] > rival:
                rival = values[action]
    beliefs.best[segment, band], beliefs.rival[segment, band] = best, rival
    return best
