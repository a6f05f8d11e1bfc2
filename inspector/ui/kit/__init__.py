"""This package holds the shared widgets, the theme and background jobs. None of them knows about sessions."""
