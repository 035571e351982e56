#!lua flags=allow-oom
-- Reads a game, and counts the request if the game knows the token; a made-up one gets no counter.
-- KEYS: game, counter. ARGV: the start of the token's hash, limit, one more field to read.
local game = redis.call('HMGET', KEYS[1], 'commit', 'state', ARGV[3])
return game[2] and string.find(game[2], ARGV[1], 1, true) and count(KEYS[2], ARGV[2]) or game
