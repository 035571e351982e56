"""Background work. Every worker runs every job, and leases stop two from taking the same task."""
