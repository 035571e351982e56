#!lua flags=no-writes
-- Reads a game and a range of its events atomically. If the range starts among the archived events, the whole
-- compressed archive is returned too. KEYS: game, events. ARGV: the indexes of the first and the last event, from 0.
local commit, state, archived = unpack(redis.call('HMGET', KEYS[1], 'commit', 'state', 'archived'))
archived = tonumber(archived) or 0
local first, last = ARGV[1] - archived, ARGV[2] - archived
local archive = first < 0 and redis.call('HGET', KEYS[1], 'archive')
local listed = last >= 0 and redis.call('LRANGE', KEYS[2], math.max(first, 0), last) or {}
return {commit, state, archived + redis.call('LLEN', KEYS[2]), archive, listed}
