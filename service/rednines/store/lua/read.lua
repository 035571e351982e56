#!lua flags=no-writes
-- Reads a game and some of its events at one instant. KEYS: game, events. ARGV: first, last index.
local game = redis.call('HMGET', KEYS[1], 'commit', 'state')
game[3] = redis.call('LRANGE', KEYS[2], ARGV[1], ARGV[2])
return game
