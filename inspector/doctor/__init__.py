"""This private package finds out why a provider would refuse a session's next request, and proposes a repair."""
