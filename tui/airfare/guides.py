"""What help says of each airfare view, and of its words."""

from tui.presentation import Guide

GLOSSARY = {
    "state": "A segment of the selling days, and a band of seats booked.",
    "value": "The revenue still to come from a state, on average.",
    "TD": "Moves a state's value towards the revenue just earned plus the next state's value.",
    "Monte Carlo": "Waits for departure, and moves each value towards what was really earned.",
    "fixed point": "Where TD settles. It is not the true value, since a band hides the seat count.",
    "advantage": "What changing the fare in one state gains, if the old policy plays on after it.",
    "optimum": "The best that any policy can do, worked out exactly.",
}
GUIDES = {
    "flight": Guide(
        "What does one sale teach?",
        "A flight sells in segments, and each sale corrects the value of the state it began in.",
        ["state", "value", "TD", "Monte Carlo", "fixed point"],
    ),
    "values": Guide(
        "Where do the learned values settle?",
        "Each evaluator learns from the same flights, and is shown against its exact target.",
        ["value", "TD", "Monte Carlo", "fixed point"],
    ),
    "compare": Guide(
        "Is the new policy better?",
        "The improvement test judges it from the baseline's values, without flying it.",
        ["advantage", "value"],
    ),
    "race": Guide(
        "Which policy earns most?", "All policies and learners meet the same demand.", ["optimum"]
    ),
    "policy": Guide(
        "Which fare is charged in each state?",
        "The policy in focus stands beside the best one.",
        ["state", "optimum"],
    ),
    "study": Guide(
        "What happens over many runs?",
        "One run can be lucky. The study repeats it with other demand, and gives intervals.",
        ["fixed point", "advantage", "optimum"],
    ),
}
