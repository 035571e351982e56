#!lua
-- Replaces a game's index entries and leaves the game as it is, unless it has changed.
-- KEYS: the shard's, game. ARGV: game id, commit id, the entries.
local id, commit, listed = unpack(ARGV)
if redis.call('HGET', KEYS[SHARD_KEYS + 1], 'commit') == commit then set_entries(id, listed) end
