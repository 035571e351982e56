#!lua flags=allow-oom
-- KEYS: counter. ARGV: limit, cost.
return count(KEYS[1], ARGV[1], ARGV[2])
