"""This package holds the widgets with which the user reads and edits a summary before it is applied."""
