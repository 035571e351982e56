#!lua flags=no-writes
-- Loads a game (see loading.lua). KEYS: game, events. ARGV: the field of an idempotency receipt to look up, or ''.
return load(KEYS[1], KEYS[2], ARGV[1])
