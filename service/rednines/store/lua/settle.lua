#!lua flags=allow-oom
-- Moves a webhook cursor, unless another sender has claimed the pair since.
-- Returns the game's commit id if events are left to look at.
-- KEYS: game, events, outbox, index.
-- ARGV: outbox member, cursor field, end of the claim, cursor, attempts, due time, failed entry.
local game, log, outbox, index = unpack(KEYS)
local member, field, claimed_until, cursor, attempts, due, failed = unpack(ARGV)

if tonumber(redis.call('ZSCORE', outbox, member)) ~= tonumber(claimed_until) then return end
local commit = redis.call('HGET', game, field) and redis.call('HGET', game, 'commit')
if commit and failed ~= '' then redis.call('ZADD', index, 0, failed) end
if not commit or tonumber(cursor) >= redis.call('LLEN', log) then
  redis.call('HDEL', game, field)
  redis.call('ZREM', outbox, member)
  return
end
redis.call('HSET', game, field, cursor .. ' ' .. attempts)
redis.call('ZADD', outbox, due, member)
return commit
