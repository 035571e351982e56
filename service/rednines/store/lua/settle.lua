#!lua flags=allow-oom
-- Moves a (game, endpoint) pair's webhook cursor (the last event dealt with), unless the sender has lost its lease.
-- Returns the game's commit id if the game has events after the new cursor.
-- KEYS: the ten keys that shard.lua names, then game, events.
-- ARGV: game id, endpoint, end of the claim, cursor, attempts, due time, a failure as JSON or ''.
local game, log = unpack(KEYS, SHARD_KEYS + 1)
local id, endpoint, claimed_until, cursor, attempts, due, failure = unpack(ARGV)
local member, field = id .. '|' .. endpoint, 'hook:' .. endpoint

if tonumber(redis.call('ZSCORE', outbox, member)) ~= tonumber(claimed_until) then return end
redis.call('ZREM', claimed, member)
local commit, has_cursor, owed, expires, archived =
  unpack(redis.call('HMGET', game, 'commit', field, 'endpoints', 'expires', 'archived'))
if not (commit and has_cursor) then
  redis.call('ZREM', outbox, member)
  return
end

expires = keep_for_deliveries(game, log, endpoint, owed, expires, due)
if failure ~= '' then
  failure = cjson.decode(failure)
  note_failure(game, failure)
  if failure.given_up then
    redis.call('ZADD', index, 0, failure.given_up)
    redis.call('HSET', game, 'failed_at', due)
  end
end
if tonumber(cursor) >= count_events(archived, log) then
  redis.call('HDEL', game, field, 'reached:' .. endpoint)
  redis.call('ZREM', outbox, member)
  sweep_by(id, expires)
  return
end
redis.call('HSET', game, field, cursor .. ' ' .. attempts)
schedule(outbox, member, due)
return commit
