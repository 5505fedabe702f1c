"""One module for each strategy. See engine.bandit.strategy for what each may define."""
