"""This package works on all of a user's sessions at once: their spending, the advice on thresholds, and search."""
