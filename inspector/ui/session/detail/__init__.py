"""This package is the side pane that shows one message, turn or step in full."""
