"""The real agents run here against a stand-in for their providers, with no network but loopback.

A test asks the `agent_home` fixture for a `home.AgentHome`, gives it one of the scripted `models`, runs the agent, and
looks at the requests that it made. `python3 run.py --agents` installs the agents and runs every such test.
"""
