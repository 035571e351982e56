#!lua flags=allow-oom
-- Removes a game and every trace of it. Returns 0 if the game is kept because it does not meet the condition.
-- KEYS: the ten keys that shard.lua names, then game, events, presence.
-- ARGV: game id; the condition ('' for none, 'expired', or the commit id that the game must still have); now.
local game, log, presence = unpack(KEYS, SHARD_KEYS + 1)
local id, condition, now = unpack(ARGV)
local FAILED_KEPT = 7 * 24 * 3600 * 1000
local failed_from, failed_to = '[failed|' .. id .. '|', '(failed|' .. id .. '|~'
-- pcall, so that a key of the wrong type can be removed too.
local stored = redis.pcall('HMGET', game, 'commit', 'endpoints', 'expires', 'failed_at', 'tenant')
local commit, owed, expires, failed_at, tenant = unpack(stored, 1, 5)

local function needed_until()
  local time = tonumber(expires)
  if time > tonumber(now) then return time end
  for endpoint in string.gmatch(owed, '%S+') do
    local due = redis.call('ZSCORE', outbox, id .. '|' .. endpoint)
    if due then time = math.max(time, due + 1000, now + 1000) end
  end
  if failed_at and redis.call('ZLEXCOUNT', index, failed_from, failed_to) > 0 then
    time = math.max(time, failed_at + FAILED_KEPT)
  end
  return time
end

if condition == 'expired' then
  if expires then
    local time = needed_until()
    if time > tonumber(now) then
      expire_keys(game, log, time + BACKSTOP)
      schedule(expiry, id, time)
      return 0
    end
  elseif redis.call('EXISTS', game) == 1 then
    local time = redis.call('PEXPIRETIME', game)
    redis.call('ZADD', expiry, 'GT', time < 0 and now + BACKSTOP or time, id)
    return 0
  end
elseif condition ~= '' and condition ~= commit then
  return 0
end

-- Notify readers before the delete. In a Cluster this counts as a use of the game's key, and using a deleted key stops
-- the script while its slot is moving.
redis.call('PUBLISH', game, '')
redis.call('DEL', game, log, presence)
for _, queue in ipairs({clocks, bots, expiry, archive}) do redis.call('ZREM', queue, id) end
-- Remove the game's webhook entries in batches as large as Lua can safely unpack. Removing them one by one could use a
-- set after it has been emptied, which stops the script while a Cluster slot is moving.
local owing = {}
for endpoint in string.gmatch(owed or '', '%S+') do owing[#owing + 1] = id .. '|' .. endpoint end
for first = 1, #owing, 1000 do
  for _, set in ipairs({outbox, claimed}) do
    redis.call('ZREM', set, unpack(owing, first, math.min(first + 999, #owing)))
  end
end
if condition ~= 'expired' then note_erasure(id) end
redis.call('ZREM', index, 'unreadable|' .. id)
redis.call('ZREMRANGEBYLEX', index, failed_from, failed_to)
if tenant then
  local failing = 'failing|' .. tenant .. '|' .. id .. '|'
  redis.call('ZREMRANGEBYLEX', index, '[' .. failing, '(' .. failing .. '~')
end
set_entries(id, '')
return 1
