"""Widgets for reading and editing a summary before it is applied."""
