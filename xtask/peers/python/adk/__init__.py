"""The Agent Development Kit, as a client."""
