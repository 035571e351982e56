#!lua flags=allow-oom
-- Removes one of a game's entries from the index, unless the game has changed since the given commit.
-- KEYS: game, index. ARGV: commit id, entry.
if redis.call('HGET', KEYS[1], 'commit') == ARGV[1] then redis.call('ZREM', KEYS[2], ARGV[2]) end
