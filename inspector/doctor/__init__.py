"""Private. Why a provider would refuse a context, and the smallest repair."""
