"""This package starts Qt, and builds the window with its features."""
