-- The first six KEYS of a script that changes a game.
-- Never use a key after emptying it: while its slot is moving, Redis would stop the script there.
local clocks, bots, expiry, outbox, index, entries = unpack(KEYS, 1, 6)

-- Replaces a game's index entries. They are listed apart from it, so as to outlive its expiry.
local function set_entries(id, listed)
  local kept = {}
  for entry in string.gmatch(listed, '%S+') do
    redis.call('ZADD', index, 0, entry)
    kept[entry] = true
  end
  for entry in string.gmatch(redis.call('HGET', entries, id) or '', '%S+') do
    if not kept[entry] then redis.call('ZREM', index, entry) end
  end
  if listed == '' then redis.call('HDEL', entries, id) else redis.call('HSET', entries, id, listed) end
end
