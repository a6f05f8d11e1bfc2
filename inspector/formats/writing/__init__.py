"""This package holds the code that the writers of several agents share."""
