#!lua flags=no-writes
-- KEYS: game, events. ARGV: the field of a receipt, or ''.
return load(KEYS[1], KEYS[2], ARGV[1])
