"""This private package recognises each agent's session files, reads them, and writes copies that the agent resumes."""
