"""Widgets, the theme and background jobs, which know nothing of sessions."""
