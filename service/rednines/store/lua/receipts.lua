-- Stores an idempotency receipt, the record by which a retried request is recognised. `quiet_caller` names the caller
-- of a request that added no event. Nothing else bounds such requests, so only each caller's first 250 get a receipt.
local function keep_receipt(game, receipt)
  if receipt.quiet_caller then
    local counter = 'quiet:' .. receipt.quiet_caller
    local kept = (tonumber(redis.call('HGET', game, counter)) or 0) + 1
    if kept > 250 then return end
    redis.call('HSET', game, counter, kept)
  end
  redis.call('HSET', game, receipt.field, receipt.text)
end
