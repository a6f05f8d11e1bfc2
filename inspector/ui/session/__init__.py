"""This package holds the shared state of one open session, and the widgets that show it."""
