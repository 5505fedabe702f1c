"""The parts that evaluators and learners are built from."""
