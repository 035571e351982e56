-- The ten KEYS of a shard (one sixteenth of the games) that most scripts start with, and the functions they share.
-- Never use a key after emptying it. While a Cluster is moving the key's slot, Redis would stop the script there.
local clocks, bots, expiry, outbox, archive, index, entries, alarms, status, claimed =
  unpack(KEYS, 1, 10)
local SHARD_KEYS = 10
-- The heartbeat is a timestamp that workers keep refreshing. A gap of more than this many milliseconds is an outage.
local OUTAGE = 2000
-- The service's own expiry job (the sweep) removes a game that has had webhooks. In case it never does, Redis expires
-- the game's keys this many milliseconds later.
local BACKSTOP = 30 * 24 * 3600 * 1000

-- Workers poll only `alarms`. For each queue, it has a time no later than when the queue's first work is due.
local function set_alarm(queue, at)
  redis.call('ZADD', alarms, 'LT', at, string.match(queue, '%w+$'))
end

-- Makes the member due in the queue at the time `at`. With no `at`, removes the member from the queue.
local function schedule(queue, member, at)
  if not at then return redis.call('ZREM', queue, member) end
  redis.call('ZADD', queue, at, member)
  set_alarm(queue, at)
end

-- Makes the expiry sweep check the game no later than `at`. An earlier time is left in place, which saves a write and
-- is harmless, because the sweep removes only a game that has really expired.
local function sweep_by(id, at)
  if redis.call('ZADD', expiry, 'LT', 'CH', at, id) == 1 then set_alarm(expiry, at) end
end

-- Records that the shard can accept a play now. After a gap in the heartbeat, also records the end of an outage.
local function heartbeat(sent_at)
  -- The heartbeat is neither saved nor replicated, so that a restart or a failover shows up as a gap.
  redis.set_repl(redis.REPL_NONE)
  -- Use Redis's time. Scripts sent while Redis was frozen all run afterwards, so their own times would hide the gap.
  local seconds, microseconds = unpack(redis.call('TIME'))
  local now = seconds * 1000 + math.floor(microseconds / 1000)
  if math.abs(now - (tonumber(redis.call('HGET', status, 'beat_at')) or 0)) > OUTAGE then
    -- Prefer the sender's time if it is recent. Otherwise a turn that this same commit starts would seem to have begun
    -- during the outage, and its deadline would be extended.
    redis.call('HSET', status, 'recovered_at', math.abs(now - sent_at) < 250 and sent_at or now)
  end
  redis.call('HSET', status, 'beat_at', now)
  redis.set_repl(redis.REPL_ALL)
end

-- Records that data was erased. jobs/scrubbing.py has the embedded Redis rewrite its files, which still contain that
-- data, until the status field `scrubbed` equals this mark.
local function note_erasure(mark)
  redis.call('HSET', status, 'erased', mark)
end

-- Adds an endpoint to the game's list of all the endpoints that it has ever had a webhook for. Returns that list.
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

-- Returns the number of a game's events: those compressed into its archive, plus those in its list.
local function count_events(archived, log)
  return (tonumber(archived) or 0) + redis.call('LLEN', log)
end

-- Replaces a game's entries in the index with `listed`. The `entries` hash remembers them outside the game's own key,
-- so that they can still be removed after that key has expired. The game's entry in the list of results is added only
-- once, so it is carried over unless `listed` is empty.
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
