"""This package has one folder for each agent, which holds all the code that is specific to that agent."""
