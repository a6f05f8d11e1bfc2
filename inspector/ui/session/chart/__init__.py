"""This package is the chart of the context's size at each call."""
