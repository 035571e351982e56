#!lua flags=allow-oom
-- Creates the failure record for a webhook delivery that failed under release 1.x, which kept no such records.
-- KEYS: the ten keys that shard.lua names, then game, events. ARGV: endpoint, the failure as JSON, now.
local game, log = unpack(KEYS, SHARD_KEYS + 1)
local endpoint, failure, now = ARGV[1], cjson.decode(ARGV[2]), ARGV[3]
local commit, record, owed, expires, failed_at =
  unpack(redis.call('HMGET', game, 'commit', failure.field, 'endpoints', 'expires', 'failed_at'))
if record or not commit then return end
keep_for_deliveries(game, log, endpoint, owed, expires, now)
note_failure(game, failure)
if failure.given_up and not failed_at then redis.call('HSET', game, 'failed_at', now) end
