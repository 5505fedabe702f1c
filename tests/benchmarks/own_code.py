"""The speed of users' own code: the vector environments, and modules in the built-ins' form.

python -m tests.benchmarks.own_code
"""

import time

import gymnasium
import numpy as np

COPIES, CALLS, ROUNDS = 1_024, 2_000, 5


def steps_a_second(name: str) -> float:
    """A step that only starts the next episode does not count, except for CartPole."""
    envs = gymnasium.make_vec(name, COPIES)
    envs.reset(seed=0)
    actions = [envs.action_space.sample() for _ in range(50)]
    envs.step(actions[0])
    rates = []
    for _ in range(ROUNDS):
        began = time.process_time()
        infos = [bool(envs.step(actions[call % 50])[4]) for call in range(CALLS)]
        rates.append(COPIES * (sum(infos) or CALLS) / (time.process_time() - began))
    return float(np.median(rates))


def main() -> None:
    cart_pole = steps_a_second("CartPole-v1")
    print(f"CartPole: {cart_pole / 1e6:.1f} million steps a second")
    for study in ("Airfare", "Bandit"):
        rate = steps_a_second(f"engine.gym:pricelab/{study}-v0")
        print(f"{study}: {rate / 1e6:.1f} million, {rate / cart_pole:.1f} times CartPole")


if __name__ == "__main__":
    main()
