"""All of a user's sessions: where the tokens go, which threshold suits them, and what was said in them."""
