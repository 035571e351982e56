"""The checks before a service starts, each failing with one line that gives the cure."""
