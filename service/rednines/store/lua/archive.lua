#!lua flags=allow-oom
-- Replaces the state, events and idempotency receipts of a game that is over with their compressed (packed) forms.
-- KEYS: game, events, the archive queue.
-- ARGV: game id, commit id, number of events, packed state, packed events, packed receipts, each receipt's field.
local game, log, queue = unpack(KEYS)
local commit, archived = unpack(redis.call('HMGET', game, 'commit', 'archived'))
if commit and not archived then
  if commit ~= ARGV[2] then return end  -- The game has changed. It stays in the queue, to be packed later.
  redis.call('HSET', game, 'archived', ARGV[3], 'state', ARGV[4], 'archive', ARGV[5], 'receipts', ARGV[6])
  redis.call('HDEL', game, 'tokens')
  for i = 7, #ARGV do redis.call('HDEL', game, ARGV[i]) end
  -- Redis rehashes a shrunken hash one step per access, and keeps its old table until done. These reads free it.
  for _ = 1, 16 + #ARGV / 8 do redis.call('HGET', game, 'commit') end
  redis.call('DEL', log)
end
redis.call('ZREM', queue, ARGV[1])
