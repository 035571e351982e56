#!lua flags=allow-oom
-- Counts a use against a rate limit (see count.lua). KEYS: counter. ARGV: limit, cost.
return count(KEYS[1], ARGV[1], ARGV[2])
