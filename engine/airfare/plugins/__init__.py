"""Users' own policies, learners and evaluators, in plain Python."""
