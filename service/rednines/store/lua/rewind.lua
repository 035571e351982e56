#!lua flags=allow-oom
-- Retries a failed webhook delivery: moves the endpoint's cursor in the game's events back to that delivery, resets the
-- count of attempts, and makes the delivery due.
-- KEYS: the ten keys that shard.lua names, then game, events. ARGV: game id, endpoint, the delivery's seq, now.
local game, log = unpack(KEYS, SHARD_KEYS + 1)
local id, endpoint, seq, now = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local member, field, reached_field = id .. '|' .. endpoint, 'hook:' .. endpoint, 'reached:' .. endpoint
local commit, cursor, reached, owed, expires, archived =
  unpack(redis.call('HMGET', game, 'commit', field, reached_field, 'endpoints', 'expires', 'archived'))
if not commit then return 0 end

local after, attempts = string.match(cursor or count_events(archived, log) .. ' 0', '(%d+) (%d+)')
after = tonumber(after)
if after < seq and attempts == '0' then return 1 end  -- The delivery is already waiting to be sent.

-- Changing the (game, endpoint) pair's due time in the outbox queue cancels any worker's lease on it. If a worker may
-- be sending now, the retry is scheduled for just after that lease ends, so that the two attempts do not overlap.
local due = tonumber(redis.call('ZSCORE', outbox, member)) or 0
local is_claimed = due >= now and (attempts == '0' or redis.call('ZSCORE', claimed, member))
keep_for_deliveries(game, log, endpoint, owed, expires, now)
reached = math.max(after, tonumber(reached) or 0)
redis.call('HSET', game, field, math.min(after, seq - 1) .. ' 0', reached_field, reached)
schedule(outbox, member, is_claimed and due + 1 or now)
return 1
