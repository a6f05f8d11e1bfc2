"""The chart of the context at each call."""
