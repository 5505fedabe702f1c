"""A class: a short blind game for each student, and the grading of their files."""
