"""This private package holds the commands, and uses no Qt. Only their flags and JSON keys are public."""
