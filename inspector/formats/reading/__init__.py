"""This package holds the code that the readers of several agents share."""
