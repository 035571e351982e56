"""Background work. Every worker runs all of it, and claims keep them out of each other's way."""
