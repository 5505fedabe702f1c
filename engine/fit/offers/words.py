"""A price test's answer in plain words."""

from engine.experiment.statistics import Interval
from engine.fit.offers.advice import POWER, WORTH_HAVING
from engine.fit.offers.answer import Answer
from engine.fit.offers.formulas import POOR_FIT
from engine.formatting import amount, count, decimals_for, listing, percent, plain

_FAR = 20  # a peak this many times above the highest price tried is not worth naming


def signed(share: float) -> str:
    return amount(100 * share, 1, signed=True) + "%"


def _interval(gain: Interval) -> str:
    return f"95% interval {signed(gain.low)} to {signed(gain.high)}"


def step(answer: Answer) -> str:
    price = plain(answer.advice.price)
    steps = {"switch": f"switch to {price}", "stay": f"stay at {price}"}
    return steps.get(answer.advice.decision, "keep testing")


def headline(answer: Answer) -> str:
    """What to do, what it gains, and how sure that is."""
    advice, current, money = answer.advice, answer.current, 1000 * answer.today
    price, gain = plain(advice.price), advice.gain
    today = "the test's mix of prices" if current is None else f"today's {plain(current)}"
    worth = (
        f"{signed(gain.mean)} {'profit' if answer.unit_cost else 'revenue'} over {today} "
        f"({_interval(gain)}), or {amount(money * gain.mean, decimals_for(money, 3), signed=True)} "
        "for every 1,000 visitors"
    )
    if advice.decision == "switch":
        return f"Switch to {price}. Expect {worth}."
    if advice.decision == "stay":
        return (
            f"Stay at {price}. No price tried earns even {percent(WORTH_HAVING)} more than {today}."
        )
    if answer.model.well_tried.sum() < 2:
        return (
            "Keep testing: the log cannot tell. Prices were tried only once or briefly, so other "
            "changes may explain their sales. Give visitors prices at random, on the same days."
        )
    lead = f"{price} leads; allowing for luck, expect {worth}"
    if gain.mean <= 0:
        lead = f"{price} leads {today} by no more than luck would ({_interval(gain)})"
    if advice.price == current:
        lead = f"{today} leads, but another price may earn up to "
        lead += f"{percent(max(other.high for other in answer.gains), 1)} more"
    return (
        f"Keep testing: the log cannot tell yet. So far {lead}. About {advice.more_visitors:,} "
        f"more visitors, given prices at random in tomorrow's split, have an {percent(POWER)} "
        "chance of settling it."
    )


def findings(answer: Answer) -> list[str]:
    """The best price, then what the answer rests on."""
    return [_best_price(answer), *_on_luck(answer), *_on_groups(answer), *_on_design(answer)]


def _on_luck(answer: Answer) -> list[str]:
    advice = answer.advice
    fitted = answer.gains[abs(answer.prices - advice.price).argmin()].mean
    if advice.price == answer.current or signed(fitted) == signed(advice.gain.mean):
        return []
    return [
        "The price that looks best owes some of that to luck, so the advice counts the table's "
        f"{signed(fitted)} as {signed(advice.gain.mean)}."
    ]


def _best_price(answer: Answer) -> str:
    best, (lowest, highest) = answer.best_price, answer.prices[[0, -1]]
    decimals = max(decimals_for(best, 3), decimals_for(highest - lowest, 2))
    price, low, high = (
        plain(value if value in answer.prices else round(value, decimals))
        for value in (best, *answer.interval)
    )
    interval = f"(95% interval {low} to {high})"
    if best == lowest:
        return f"The best price is {price}, the lowest tried {interval}. Lower prices are untested."
    if best == highest:
        peak = answer.peak(answer.formula, _FAR * highest)
        beyond = f"The curve peaks at {amount(peak, decimals_for(peak, 3))}, but higher"
        rest = beyond if 1.01 * highest < peak < 0.99 * _FAR * highest else "Higher"
        return (
            f"The best price is {price}, the highest tried {interval}. {rest} prices are untested."
        )
    found = f"The best price is about {price} {interval}."
    if best not in answer.prices:
        found += " The advice keeps to prices that customers have seen."
    if lowest == answer.interval[0] or highest == answer.interval[1]:
        found += " The interval stops at the prices tried; others are untested."
    return found


def _on_groups(answer: Answer) -> list[str]:
    return [
        f"Pricing by {name} would earn {percent(gain.mean, 1)} more than the best single price "
        f"({_interval(gain)}): {listing([f'{plain(p)} for {who}' for who, p in prices.items()])}."
        for name, prices, gain in answer.apart
    ]


def _on_design(answer: Answer) -> list[str]:
    model, groups = answer.model, [split.name for split in answer.allowed_for]
    if model.between_days:
        found = [
            "Prices changed only between days, so whatever else changed with them is mistaken for "
            f"their effect. The intervals allow for {listing([*groups, 'weekdays', 'slow drift'])}"
            ", but not for prices that followed demand. Offering prices at random within each day "
            "would settle that."
        ]
    elif answer.places:
        found = [
            f"Each {answer.places.name} kept to one price, so it counts as one trial of it, "
            "however many visitors it had. Prices at random within each would tell far more."
        ]
    elif model.day_count > 1:
        found = [f"Prices are compared within each {listing(['day', *groups])}."]
    else:
        found = [f"Prices are compared within each {listing(groups)}."] * bool(groups)
        found.append("The fit assumes that each price met similar customers at similar times.")
    if model.dispersion >= 1.05 and not answer.places:
        found.append(
            f"Sales vary {amount(model.dispersion, 1)} times as much as chance explains, so the "
            "intervals are wider."
        )
    if answer.chosen.fit_chance < POOR_FIT:
        found.append(
            "Some prices lie further from a smooth curve than chance explains, so more than the "
            "price may differ between them. The advice follows their own sales more closely than "
            "the best price does."
        )
    if model.trend > -1.96:
        found.append(
            "The log does not show that demand falls with price: chance could explain the trend. "
            "Treat the best price as a guess."
        )
    if len(answer.prices) == 2:
        found.append("The shape between two prices is an assumption. A third price would test it.")
    if not answer.unit_cost:
        found.append("With no --unit-cost, the best price is the best for revenue.")
    if answer.current is None:
        found.append("Give today's price with --current to see the gain over it.")
    if len(answer.tried) > len(answer.prices):
        found.append(
            f"Of {count(len(answer.tried), 'price')} tried, {len(answer.prices)} are listed, and "
            "each offer is counted under the nearest."
        )
    return found
