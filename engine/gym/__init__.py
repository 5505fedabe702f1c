"""Any scenario as a Gymnasium environment. Importing this registers them."""

import gymnasium

for _study in ("Airfare", "Bandit"):
    gymnasium.register(
        f"pricelab/{_study}-v0",
        entry_point="engine.gym.environments:OneMarket",
        vector_entry_point="engine.gym.environments:ManyMarkets",
        kwargs={"study": _study.lower(), "scenario": _study.lower()},
    )
