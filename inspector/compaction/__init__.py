"""This private package holds the planners: pure functions that each take a context and propose edits to it."""
