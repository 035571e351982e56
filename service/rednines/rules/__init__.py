"""Red Nines itself: frozen values and pure functions, with no I/O, clock or randomness."""

# Stored with each game, so that a change of rules never alters a game in play.
RULES_VERSION = 1
