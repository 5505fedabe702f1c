"""The columns of a recording of format 1. Users' files depend on this, so it never changes."""

from engine.bandit.run import BanditRun
from engine.config.schema import YOU
from engine.storage.trace import Column, Layout


def layout(run: BanditRun, name: str) -> Layout:
    phases = [] if name == YOU else [phase.model_dump(exclude_none=True) for phase in run.phases]
    forms = [{"batch": phase["batch"]} | phase["strategies"][name] for phase in phases]
    partial = any("window" in f or f.get("discount", 1) < 1 or f["batch"] > 1 for f in forms)
    arms, curved = len(run.scenario.prices), any(form["kind"] == "curve" for form in forms)
    return {
        "arm": Column("<u2"),
        **dict.fromkeys(("reason", "segment", "bought"), Column("u1")),
        **dict.fromkeys(("revenue", "expected_regret"), Column("<f8")),
        "scores": Column("<f4", (arms,)),
        "recalled": Column("<f4", (2, arms * partial)),
        "belief": Column("<f4", (3, arms * curved)),
    }
