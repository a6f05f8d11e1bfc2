"""The shared state of one open session, and the widgets that show it."""
