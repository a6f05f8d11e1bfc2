"""This private package holds the wording that people read and, separately, the text that is sent to models."""
