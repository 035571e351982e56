-- Returns a game's commit id, state, number of events and list of callers, and the idempotency receipt in `field`.
-- If that receipt is not found and the game is archived, the last item is its compressed receipts, to be searched.
local function load(game, log, field)
  local commit, state, archived, tokens, receipt =
    unpack(redis.call('HMGET', game, 'commit', 'state', 'archived', 'tokens', field))
  local packed = archived and field ~= '' and not receipt and redis.call('HGET', game, 'receipts')
  return {commit, state, (tonumber(archived) or 0) + redis.call('LLEN', log), tokens, receipt, packed}
end
