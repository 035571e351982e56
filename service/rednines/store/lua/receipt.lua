#!lua
-- Keeps the receipt of a request that changed nothing, if the game is still as it was loaded.
-- KEYS: game. ARGV: commit id, and as JSON the receipt or false.
local receipt = cjson.decode(ARGV[2])
local commit, earlier = unpack(redis.call('HMGET', KEYS[1], 'commit', receipt and receipt.field or ''))
if commit ~= ARGV[1] or earlier then return 0 end
if receipt then keep_receipt(KEYS[1], receipt) end
return 1
