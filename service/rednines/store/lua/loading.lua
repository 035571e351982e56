-- A game's commit id, state and number of events, its list of callers, and a receipt if it has
-- that one, or else its packed receipts.
local function load(game, log, field)
  local commit, state, archived, tokens, receipt =
    unpack(redis.call('HMGET', game, 'commit', 'state', 'archived', 'tokens', field))
  local packed = archived and field ~= '' and not receipt and redis.call('HGET', game, 'receipts')
  return {commit, state, (tonumber(archived) or 0) + redis.call('LLEN', log), tokens, receipt, packed}
end
