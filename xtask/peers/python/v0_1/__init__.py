"""The agent2agent packages, for protocol 0.1."""
