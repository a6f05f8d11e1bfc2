"""This package holds the main window, with its pages, actions and settings, and opens sessions in it."""
