#!lua flags=no-writes
-- Reads a game and some of its events at one instant: its archive if they start there, and
-- those that are in its list. KEYS: game, events. ARGV: the first and last index.
local commit, state, archived = unpack(redis.call('HMGET', KEYS[1], 'commit', 'state', 'archived'))
archived = tonumber(archived) or 0
local first, last = ARGV[1] - archived, ARGV[2] - archived
local archive = first < 0 and redis.call('HGET', KEYS[1], 'archive')
local listed = last >= 0 and redis.call('LRANGE', KEYS[2], math.max(first, 0), last) or {}
return {commit, state, archived + redis.call('LLEN', KEYS[2]), archive, listed}
