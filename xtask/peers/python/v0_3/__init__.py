"""The official SDK for protocol 0.3."""
