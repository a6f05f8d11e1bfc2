"""This private package counts tokens, calibrates the counts on reported usage, and knows context windows and prices."""
