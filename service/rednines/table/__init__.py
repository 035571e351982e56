"""A whole game: seats, clocks, bots, events, views and records. Like the rules, it does no I/O.

Times are whole milliseconds since the epoch, and the current time is always passed in.
"""
