"""What the peers from before protocol 1.0 share."""
