"""What help says of each bandit view, and of its words."""

from tui.presentation import Guide

GLOSSARY = {
    "pull": "One offer of a price to one customer.",
    "mean": "What a price has earned a customer so far, counting those who left as 0.",
    "truth": "What a price earns a customer in the long run. No strategy sees it; * is the best.",
    "explore, exploit": "To offer a price so as to learn about it, or because it looks best.",
    "belief": "A hill over what a price might earn. It narrows as customers answer.",
    "draw": "One guess, taken at random from a belief. A wide hill sometimes gives a high one.",
    "bonus": "What UCB adds to a mean for doubt. It shrinks each time the price is offered.",
    "regret": "The revenue lost against always charging the best price.",
    "expected regret": "Regret without luck: what the chosen prices cost on average.",
    "reactivity": "How soon a strategy's mean reward comes within 5% of the best price's.",
}
GUIDES = {
    "pulls": Guide(
        "Why did this strategy offer this price?",
        "Each customer sees one price, and buys or leaves. Each row is a price, as the strategy "
        "saw it just before this customer, and ▶ marks the one that it offered. The ticks and "
        "dots are that price's latest answers. x selects a price, and i or a click inspects it.",
        ["pull", "mean", "truth", "explore, exploit", "belief", "draw", "bonus"],
    ),
    "race": Guide(
        "Which strategy loses least?",
        "All meet the same customers. A line that flattens has found the best price, and a "
        "straight one has stopped learning. The strategy in focus is in colour.",
        ["regret", "expected regret", "reactivity"],
    ),
    "allocation": Guide(
        "Where do the offers go?",
        "A good strategy tries every price early, and then gives most offers to the best. With "
        "segments, each has its own best price, marked *.",
        ["pull", "explore, exploit"],
    ),
    "demand": Guide(
        "How near is the estimate to true demand?",
        "The dearer the price, the fewer buy, so earnings peak in between. Estimates are sharp "
        "only at prices that were offered often. The ranges show luck, and are not UCB's bonus.",
        ["mean", "truth"],
    ),
    "study": Guide(
        "What happens over many runs?",
        "One run can be lucky, so the study repeats it with other customers. Each heap shows "
        "where one strategy's runs ended: the further left and the narrower, the better.",
        ["regret", "expected regret", "reactivity"],
    ),
}
# What is said instead where the stock is limited.
WITH_STOCK = {
    "allocation": "stock",
    GUIDES["allocation"].question: "Will the stock last?",
    GUIDES["allocation"].explanation: "The price that earns most from each customer sells too "
    "fast, so a strategy that seeks it runs out early, and cheaply. The best pace is what a seller "
    "who knew demand would expect: they ask more, so as to sell the last unit near the end.",
    GUIDES["race"].explanation: "All meet the same customers. A sale below what the unit would "
    "fetch later is a loss at once, so a line also flattens when there is nothing left to lose.",
    GLOSSARY["truth"]: "What a price earns a customer in the long run. No strategy sees it; * is "
    "what a seller who knew it would offer now, with this stock left.",
    GLOSSARY["regret"]: "The revenue lost against the best that a seller who knew demand could do.",
}
