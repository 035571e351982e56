#!lua flags=allow-oom
-- Replaces a game's index entries without changing the game. Returns 0 if the game is no longer at the given commit.
-- KEYS: the ten keys that shard.lua names, then game. ARGV: game id, commit id or '' for any, the entries.
local id, commit, listed = unpack(ARGV)
if commit ~= '' and redis.call('HGET', KEYS[SHARD_KEYS + 1], 'commit') ~= commit then return 0 end
set_entries(id, listed)
return 1
