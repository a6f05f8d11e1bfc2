"""This private package holds the immutable values that every other layer shares, using only the standard library."""
