"""This private package replays a session call by call, as if a policy had been compacting it from the start.

A policy is a set of rules that say when to compact and what to keep. The package asks no model and uses no Qt.
"""
