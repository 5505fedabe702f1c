"""The many-run result of a bandit study, for the study view and the printed report."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.bandit.summary import BanditSummary, StrategyResult, Twins
from engine.experiment.statistics import Interval, Stats
from engine.formatting import amount, count, decimals_for, listing, percent, plain
from tui.bandit.shares import best_arms, segment_table, share_table
from tui.bandit.words import named
from tui.draw.axes import Horizontal
from tui.draw.canvas import Canvas
from tui.draw.chart import Series, Spans, chart
from tui.draw.headings import heading
from tui.draw.histogram import hill
from tui.draw.palette import FAINT, WHITE
from tui.draw.text import (
    FRAME,
    Block,
    Panel,
    Part,
    bold,
    faint,
    fit,
    indented,
    line,
    panels,
    paragraph,
    table,
    widest,
)
from tui.reports import verdict
from tui.scene import ink_of

TALLEST, LEAST_CHART, CHART_ALONE = 4, 8, 12  # rows
ON_REGRET = (
    "Regret is the revenue lost against the best price. Expected regret leaves out luck and "
    "counts against the best listed price."
)
ON_TABLE = (
    " ± is its 95% interval. Reactivity is the tenth step "
    "after step 100 with mean revenue at 95% of the best; a run that never gets there counts "
    "as its last step."
)
ON_STOCK_REGRET = (
    "Regret is the revenue lost against the exact optimum, which knows demand and the stock left. "
    "Expected regret leaves out luck, and counts a unit's loss when it is offered too cheaply."
)


def sections(summary: BanditSummary, width: int, height: int, focus: str = "") -> Block:
    """The spread of the runs fits in `height`, and the chart too if it can; the rest follows."""
    names, inner = summary.ranking(), width - FRAME
    focus = focus if focus in names else ""
    least = max(LEAST_CHART, len(names) + 3)
    both = height - least - 2 >= len(names)  # whether the chart shares the first screen
    rows = max(1, min(TALLEST, (height // 2 - 1 if both else height - 2) // len(names)))
    title = heading("Expected regret, run by run", "less is better")
    key = line(bold("┃"), faint(" mean"))
    fitted = summary.scenario.possible_markets
    block = verdict.standings(summary, _money(summary), width, focus) if fitted else []
    block += panels(width, None, Panel(title, _spread(summary, focus, inner, rows), end=key))
    if height - len(block) < least:
        block.pop()  # the gap
    shown = focus or names[0]
    title = heading("Mean expected regret", f"│ where 9 in 10 runs of {shown} end")
    curves = Panel(title, lambda w, h: _curves(summary, shown, w, h))
    if (room := height - len(block)) < least:
        # On a screen, the chart then begins below the fold and not across it.
        block += [[]] * max(1, room * bool(focus))
        room = max(least, CHART_ALONE)
    block += panels(width, room, curves)
    block += [[], *_allocation(summary, width, focus)]
    if not fitted:
        block += panels(width, None, Panel("In figures", _regret_table(summary, inner, focus)))
    notes = ON_STOCK_REGRET if summary.scenario.stock else ON_REGRET + ON_TABLE * (not fitted)
    return block + indented(paragraph(notes, inner, FAINT))


def _spread(summary: BanditSummary, focus: str, width: int, rows: int) -> Block:
    """A histogram of each strategy's runs, the best first. The last bin takes any beyond it."""
    scenario, names = summary.scenario, summary.ranking()
    samples = [summary.strategies[name].expected_regret for name in names]
    figures: list[list[Part]] = [
        [named(scenario, name, focus), bold(amount(sample.mean(), _decimals(summary)))]
        for name, sample in zip(names, samples, strict=True)
    ]
    labels = table(["", ""], figures)[1:]
    left = widest(labels) + 2
    columns = max(8, width - left)
    furthest = max(max(np.percentile(sample, 97), sample.mean()) for sample in samples)
    least = min(0, *(sample.min() for sample in samples))  # an unlisted price may beat the list
    axis = Horizontal(least, max(1.02 * float(furthest), -least) or 1)
    canvas = Canvas(columns, rows * len(names))
    for lane, (name, sample) in enumerate(zip(names, samples, strict=True)):
        places = axis.place(np.minimum(sample, axis.high), columns).astype(int)
        runs = np.bincount(places, minlength=columns).astype(float)
        bottom = (lane + 1) * rows - 1
        for up, text in enumerate(hill(runs, rows, 0.8)[::-1]):
            canvas.write(0, bottom - up, text, ink_of(scenario, name).colour)
        mean = int(axis.place(sample.mean(), columns))
        canvas.write(mean, bottom, "┃", WHITE, bold=True)
    margins = [row for label in labels for row in [*[line()] * (rows - 1), label]]
    lanes = zip([*margins, []], [*canvas.block(), axis.line(columns)], strict=True)
    return [line(fit(label, left), row) for label, row in lanes]


def _allocation(summary: BanditSummary, width: int, focus: str) -> Block:
    scenario, inner = summary.scenario, width - FRAME
    one_best = summary.market.is_steady and not scenario.stock
    best = best_arms(summary.market, scenario.steps) if one_best else None
    shares = {name: result.allocation.mean(axis=0) for name, result in summary.strategies.items()}
    single = best[0] if best and not scenario.segments else None
    note = "the rest of the customers had none" * bool(scenario.stock)
    title = heading("Mean share of offers", note or "* the best price" * (single is not None))
    block = panels(width, None, Panel(title, share_table(scenario, shares, single, inner, focus)))
    if not scenario.segments:
        return block
    learned = {
        name: [result.learned_arm(segment)[0] for segment in range(len(scenario.segments))]
        for name, result in summary.strategies.items()
    }
    title = heading("Price offered most to each segment", "in most runs")
    by_segment = segment_table(scenario, best, learned, inner, focus)
    return panels(width, None, Panel(title, by_segment)) + block


def _decimals(summary: BanditSummary) -> int:
    return decimals_for(max(result.regret.mean() for result in summary.strategies.values()), 3)


def _money(summary: BanditSummary) -> verdict.Money:
    return partial(amount, decimals=_decimals(summary))


def _regret_table(summary: BanditSummary, width: int, focus: str) -> Block:
    decimals = _decimals(summary)
    rows: list[list[Part]] = []
    for name in summary.ranking():
        result = summary.strategies[name]
        regret, expected = Stats.of(result.regret), Interval.of(result.expected_regret)
        figures = (expected.mean, expected.reach, regret.mean, regret.median, regret.std)
        more = _of_stock(result) if summary.scenario.stock else _of_reactivity(result)
        money = (amount(figure, decimals) for figure in figures)
        rows.append([named(summary.scenario, name, focus), *money, *more.values()])
    header = ["", "expected\nregret", "±", "regret\nmean", "median", "sd", *more]
    return table(header, rows, gap=1 if width < 90 else 2, width=width)


def _of_reactivity(result: StrategyResult) -> dict[str, str]:
    reactivity = Stats.of(result.reactivity)
    return {
        "reactivity\nmedian": amount(reactivity.median, 0),
        "never": percent(1 - result.reacted.mean()),
        "mean": amount(reactivity.mean, 0),
        "sd": amount(reactivity.std, 0),
    }


def _of_stock(result: StrategyResult) -> dict[str, str]:
    a_unit = result.revenue.sum() / max(result.sold.sum(), 1)
    return {
        "units\nsold": amount(result.sold.mean(), 0),
        "earned\na unit": amount(a_unit, decimals_for(a_unit)),
        "customers\nit lasted": amount(result.lasted.mean(), 0),
    }


def _curves(summary: BanditSummary, shown: str, width: int, height: int) -> Block:
    steps, series = np.append(0, summary.curve_steps), []
    for name, result in summary.strategies.items():
        curve = result.expected_regret_curve
        ink = ink_of(summary.scenario, name)
        series.append(
            Series(steps, np.append(0, curve), ink if name == shown else ink.greyed, name)
        )
    low, high = np.percentile(summary.strategies[shown].expected_regret, [[5], [95]])
    spans = [Spans(steps[-1:], low, high, ink_of(summary.scenario, shown))]
    axis = Horizontal(0, summary.scenario.steps, whole=True, title="customers")
    return chart(width, height, axis, series, spans=spans, including=[*high])


def conclusion(summary: BanditSummary) -> list[str]:
    """The main finding comes first."""
    twins = (_about_twins(summary, twins) for twins in summary.twins())
    if summary.scenario.possible_markets:
        fitted = (f"By the fit alone, {s[0].lower()}{s[1:]}" for s in _about_market(summary))
        return [*verdict.findings(summary, _money(summary)), *twins, *fitted]
    return [_about_winner(summary), *twins, *_about_market(summary)]


def _about_winner(summary: BanditSummary) -> str:
    best, *others = summary.ranking()
    decimals = _decimals(summary)
    loss = amount(summary.strategies[best].expected_regret.mean(), decimals)
    over = f"over {count(summary.scenario.steps, 'customer')}"
    if not others:
        return f"{best} has an expected regret of {loss} {over}."
    lead = summary.lead(best, others[0])
    if math.isnan(lead.low):
        return f"{best} has the least expected regret, {loss} {over}, but one run proves nothing."
    close = [name for name in others if not summary.lead(best, name).low > 0]
    if close:
        return (
            f"{best} has the least expected regret, {loss} {over}, but "
            f"{count(summary.runs, 'run')} cannot tell it from {listing(close)}."
        )
    return (
        f"{best} does best: its expected regret is {loss} {over}, {amount(lead.mean, decimals)} "
        f"less than {others[0]}'s (95% interval {amount(lead.low, decimals)} to "
        f"{amount(lead.high, decimals)})."
    )


def _about_twins(summary: BanditSummary, twins: Twins) -> str:
    scenario, saving = summary.scenario, twins.saving
    strategy = scenario.strategies[twins.variant]
    habits = {
        "learning each segment separately": strategy.per_segment,
        "starting from the history": strategy.informed,
        "forgetting": strategy.forgetting != (0, 1),
        f"learning every {count(scenario.batch_of(strategy), 'customer')}": (
            scenario.batch_of(strategy) != scenario.batch
        ),
    }
    habit = listing([words for words, has in habits.items() if has]).capitalize()
    pair = f"{twins.variant} against {twins.plain}"
    size = amount(abs(saving.mean), _decimals(summary))
    if saving.low > 0 and twins.pays_from:
        return f"{habit} saves {size} ({pair}), and pays from about customer {twins.pays_from:,}."
    if saving.high < 0:
        return f"{habit} costs {size} ({pair})."
    return f"{habit} makes no difference that these runs can tell ({pair})."


def _about_market(summary: BanditSummary) -> Iterator[str]:
    market, (price, reward) = summary.market, summary.optimum
    decimals = decimals_for(reward, 5)
    if market.stock:
        best, sold = summary.best_revenue, market.pace.sold[-1]
        yield (
            f"The optimum earns {amount(best, decimals_for(best, 6))}, selling {amount(sold, 1)} "
            f"of {count(market.stock, 'unit')} on average."
        )
        return
    if not market.is_steady:
        yield f"The best price at each step would earn {amount(reward, decimals)} a customer."
        return
    rewards = market.margins * market.chances_at(1)
    single = f"{plain(market.prices[rewards.argmax()])}, earns {amount(rewards.max(), decimals)}"
    if summary.scenario.segments:
        each = market.shares @ [crowd.rewards.max() for crowd in market.crowds_at(1)]
        yield (
            f"The best listed price for each segment earns {amount(each, decimals)} a customer; "
            f"the best single price, {single}."
        )
    elif price is None or price in market.prices:
        yield f"The best price, {single} a customer."
    else:
        exact = f"{amount(price, decimals_for(price))}, would earn {amount(reward, decimals)}"
        yield f"The best listed price, {single} a customer; the curve's best, {exact}."
