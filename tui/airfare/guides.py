"""What help says of each airfare view, and of its words."""

from tui.presentation import Guide

GLOSSARY = {
    "state": "A tile of the map: so many days to go, with about so many seats booked.",
    "true value": "The revenue still to come from a state, on average. It is worked out exactly.",
    "TD": "Moves a state's value toward the money just earned plus the next state's value.",
    "Monte Carlo": "Waits for departure, then moves each value toward what was really earned.",
    "step size": "The share of the surprise by which a value moves. It shrinks with each visit.",
    "fixed point": "Where TD settles. It is not the true value, since a tile hides the seat count.",
    "advantage": "What changing the fare in one state gains, if the old policy plays on after it.",
    "controls": "The same test with the policies swapped, and of a policy against itself. If "
    "these also find a winner, the values are at fault.",
    "policy": "A fare for every state.",
    "bid price": "What an unsold seat is worth under the best fares. A sale for less loses money.",
    "load factor": "The share of the seats that fly filled.",
    "turned away": "Customers who would have paid the fare, but found no booking left.",
    "denied boarding": "Passengers who turn up with a booking and find no seat.",
    "optimum": "The best that any policy can do, seeing the exact seat count.",
}
GUIDES = {
    "flight": Guide(
        "What does one sale teach?",
        "Days run across the map and seats booked run up. The thick line is this flight, and the "
        "thin ones came before. A fare is set at each dot, and the tile there is the state. Yellow "
        "marks the value that learns, pink a guess that it leans on, and green money really "
        "earned. o colours the map by learned value, true value, error or visits. A learner's map "
        "shows its fares.",
        ["state", "true value", "TD", "Monte Carlo", "step size", "fixed point"],
    ),
    "values": Guide(
        "Where do the learned values settle?",
        "Each method learns from the same flights. Grey states are near their true value, orange "
        "ones too high and blue ones too low. The chart follows the white state: x or a click "
        "picks another.",
        ["true value", "TD", "Monte Carlo", "fixed point"],
    ),
    "compare": Guide(
        "Is the new policy better?",
        "The improvement test judges it from the baseline's values, without flying it. It gains "
        "in orange states and loses in blue ones. Unless all agree, the test proves nothing.",
        ["advantage", "controls", "true value"],
    ),
    "race": Guide(
        "Which policy earns most?",
        "All policies and learners meet the same demand, so luck cancels. One line is in colour, "
        "and its rivals are grey.",
        ["policy", "optimum"],
    ),
    "policy": Guide(
        "Which fare is charged in each state?",
        "Blue is a discount and orange a premium. The policy in focus stands beside the best "
        "one. Where their colours differ, it loses revenue.",
        ["policy", "state", "optimum"],
    ),
    "seats": Guide(
        "How full do flights get, and what is a seat worth?",
        "On the left are the bookings that flights hold as the days pass, under the policy in "
        "focus. On the right, a seat is worth more the fuller the flight, and less as time runs "
        "out; a figure is its band's mean. Fares come in steps, so a seat's worth may dip where "
        "the best fare steps up. All are exact, and a learner's are of the policy that it holds "
        "now.",
        ["bid price", "load factor", "turned away", "denied boarding", "optimum"],
    ),
    "study": Guide(
        "What happens over many runs?",
        "One run can be lucky. The study repeats it with other demand, and gives intervals.",
        ["true value", "fixed point", "advantage", "controls", "optimum"],
    ),
}
