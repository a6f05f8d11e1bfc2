"""This package is the list of a session's turns and messages."""
