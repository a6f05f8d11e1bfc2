"""One message in full."""
