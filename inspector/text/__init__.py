"""Private. Wording for people and, apart from it, the text that is sent to models."""
