#!lua flags=allow-oom
-- Moves a webhook cursor, unless another sender has claimed the pair since.
-- Returns the game's commit id if events are left to look at.
-- KEYS: the shard's, game, events.
-- ARGV: game id, endpoint, end of the claim, cursor, attempts, due time, failed entry.
local game, log = unpack(KEYS, SHARD_KEYS + 1)
local id, endpoint, claimed_until, cursor, attempts, due, failed = unpack(ARGV)
local member, field = id .. '|' .. endpoint, 'hook:' .. endpoint

if tonumber(redis.call('ZSCORE', outbox, member)) ~= tonumber(claimed_until) then return end
redis.call('ZREM', claimed, member)
local commit, has_cursor, owed, expires, archived =
  unpack(redis.call('HMGET', game, 'commit', field, 'endpoints', 'expires', 'archived'))
if not (commit and has_cursor) then
  redis.call('ZREM', outbox, member)
  return
end

note_endpoint(game, owed, endpoint)
if not expires then
  -- A game in format 1 is removed by Redis alone. From now on it waits for its deliveries too.
  expires = redis.call('PEXPIRETIME', game)
  if expires < 0 then expires = due + BACKSTOP end
  redis.call('HSET', game, 'expires', expires)
  expire_keys(game, log, expires + BACKSTOP)
end
if failed ~= '' then
  redis.call('ZADD', index, 0, failed)
  redis.call('HSET', game, 'failed_at', due)
end
if tonumber(cursor) >= count_events(archived, log) then
  redis.call('HDEL', game, field)
  redis.call('ZREM', outbox, member)
  sweep_by(id, expires)
  return
end
redis.call('HSET', game, field, cursor .. ' ' .. attempts)
schedule(outbox, member, due)
return commit
