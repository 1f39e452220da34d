"""What every Python peer shares. Nothing here imports an SDK."""
