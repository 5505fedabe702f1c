"""What help says of each bandit view, and of its words."""

from tui.presentation import Guide

GLOSSARY = {
    "pull": "One offer of a price to one customer.",
    "reward": "What an offer earns: the price less the unit cost if it sells, and otherwise 0.",
    "regret": "The revenue lost against always charging the best price.",
    "expected regret": "Regret without luck: what the chosen prices cost on average.",
    "reactivity": "How soon a strategy's mean reward comes within 5% of the best price's.",
}
GUIDES = {
    "pulls": Guide(
        "Why did this strategy offer this price?",
        "Each customer sees one price, and buys or leaves. The strategy scores every price from "
        "what it has seen so far.",
        ["pull", "reward"],
    ),
    "race": Guide(
        "Which strategy loses least?",
        "All meet the same customers. A line that flattens has found the best price.",
        ["regret", "expected regret", "reactivity"],
    ),
    "allocation": Guide(
        "Where do the offers go?",
        "A good strategy tries every price early, and then gives most offers to the best.",
        ["pull"],
    ),
    "demand": Guide(
        "How near is the estimate to true demand?",
        "Estimates are sharp only at the prices that were offered often.",
        ["reward"],
    ),
    "study": Guide(
        "What happens over many runs?",
        "One run can be lucky. The study repeats it with other customers, and gives intervals.",
        ["regret", "expected regret", "reactivity"],
    ),
}
