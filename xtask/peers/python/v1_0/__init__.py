"""The official SDK for protocol 1.0."""
