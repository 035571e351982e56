"""The use cases: what callers and jobs do with games. Every change is a `Transaction`."""
