"""Training: one step, one loop and one job for every system."""
