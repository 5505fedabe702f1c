"""Makes the pictures in docs/ from the real app:  python -m tests.pictures"""

import asyncio

from tests.helpers import ROOT
from tests.tui.driving import opened
from tui.draw.svg import svg

PICTURES = {  # the scenario, the size, the step and the keys
    "airfare": ("airfare", (116, 36), 402, []),
    "bandit": ("bandit", (120, 38), 803, []),
    "curve": ("bandit-curve", (104, 28), 400, ["4"]),
}


async def main():
    for name, (scenario, size, step, keys) in PICTURES.items():
        async with opened(scenario, size=size) as person:
            await person.go_to(step)
            await person.press(*keys)
            (ROOT / "docs" / f"{name}.svg").write_text(svg(person.picture), "utf-8")


if __name__ == "__main__":
    asyncio.run(main())
