"""A game around the rounds: seats, clocks, bots, events, views and records. Pure, like the rules.

Times are whole milliseconds since the epoch, and always an argument.
"""
