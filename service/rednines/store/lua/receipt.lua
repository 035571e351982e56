#!lua
-- Stores the idempotency receipt of a request that changed nothing. Returns 0 if the game has changed since it was
-- loaded, or already has that receipt.
-- KEYS: game. ARGV: commit id, and as JSON the receipt or false.
local receipt = cjson.decode(ARGV[2])
local commit, earlier = unpack(redis.call('HMGET', KEYS[1], 'commit', receipt and receipt.field or ''))
if commit ~= ARGV[1] or earlier then return 0 end
if receipt then keep_receipt(KEYS[1], receipt) end
return 1
