-- The KEYS that every script about a shard's work starts with, and what those scripts share.
-- Never use a key after emptying it: while its slot is moving, Redis would stop the script there.
local clocks, bots, expiry, outbox, archive, index, entries, alarms, status, claimed =
  unpack(KEYS, 1, 10)
local SHARD_KEYS = 10
-- A pause in the heartbeat of more than this many milliseconds is an outage.
local OUTAGE = 2000
-- Redis itself removes a game that owes webhooks only this long after the sweep should have.
local BACKSTOP = 30 * 24 * 3600 * 1000

-- Workers poll `alarms` alone. It holds, for each queue, a time no later than its first work.
local function set_alarm(queue, at)
  redis.call('ZADD', alarms, 'LT', at, string.match(queue, '%w+$'))
end

-- With no `at`, it takes the member out of the queue.
local function schedule(queue, member, at)
  if not at then return redis.call('ZREM', queue, member) end
  redis.call('ZADD', queue, at, member)
  set_alarm(queue, at)
end

-- Too early is harmless, since the sweep looks before it acts. So most calls write nothing.
local function sweep_by(id, at)
  if redis.call('ZADD', expiry, 'LT', 'CH', at, id) == 1 then set_alarm(expiry, at) end
end

-- Notes that the shard can take a play now. After a gap, that is the end of an outage.
local function heartbeat(sent_at)
  -- Not saved or replicated: after a restart or a failover, a missing beat is the truth.
  redis.set_repl(redis.REPL_NONE)
  -- Redis's own time counts: scripts that were sent while it was frozen all run afterwards.
  local seconds, microseconds = unpack(redis.call('TIME'))
  local now = seconds * 1000 + math.floor(microseconds / 1000)
  if math.abs(now - (tonumber(redis.call('HGET', status, 'beat_at')) or 0)) > OUTAGE then
    -- The sender's time if it is fresh, so that the deadline which it has just set stands.
    redis.call('HSET', status, 'recovered_at', math.abs(now - sent_at) < 250 and sent_at or now)
  end
  redis.call('HSET', status, 'beat_at', now)
  redis.set_repl(redis.REPL_ALL)
end

-- The embedded server's files are rewritten until `scrubbed` has caught up with this mark.
local function note_erasure(mark)
  redis.call('HSET', status, 'erased', mark)
end

-- Adds an endpoint to those that a game has owed a delivery, and returns them all.
local function note_endpoint(game, endpoints, endpoint)
  if endpoints and string.find(endpoints, endpoint, 1, true) then return endpoints end
  endpoints = (endpoints or '') .. endpoint .. ' '
  redis.call('HSET', game, 'endpoints', endpoints)
  return endpoints
end

local function expire_keys(game, log, at)
  redis.call('PEXPIREAT', game, at)
  redis.call('PEXPIREAT', log, at)
end

-- The number of a game's events. The oldest may have been packed into its archive.
local function count_events(archived, log)
  return (tonumber(archived) or 0) + redis.call('LLEN', log)
end

-- Replaces a game's index entries. They are listed apart from it, so as to outlive its expiry.
-- Its place among the results is given once, and stays until `listed` is empty.
local function set_entries(id, listed)
  local before, kept = redis.call('HGET', entries, id) or '', {}
  if listed ~= '' then listed = listed .. (string.match(before, ' results:%S+') or '') end
  for entry in string.gmatch(listed, '%S+') do
    redis.call('ZADD', index, 0, entry)
    kept[entry] = true
  end
  for entry in string.gmatch(before, '%S+') do
    if not kept[entry] then redis.call('ZREM', index, entry) end
  end
  if listed == '' then redis.call('HDEL', entries, id) else redis.call('HSET', entries, id, listed) end
end
