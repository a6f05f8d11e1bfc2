"""This private package recognises noise (small talk) by its likeness to known examples, which are called prototypes."""
