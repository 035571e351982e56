#!lua flags=allow-oom
-- KEYS: counter. ARGV: limit.
return count(KEYS[1], ARGV[1])
