-- Wakes a game's readers. In a Cluster, a classic message would go to every node.
local function publish(is_sharded, channel, message)
  if is_sharded then return redis.call('SPUBLISH', channel, message) end
  return redis.call('PUBLISH', channel, message)
end
