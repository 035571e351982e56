#!lua flags=no-writes
-- For each of these commands, whether the user may not run it. ARGV: a JSON list of commands.
redis.set_repl(redis.REPL_NONE)  -- Other scripts need this, and some servers lack it.
local denied = {}
for number, command in ipairs(cjson.decode(ARGV[1])) do
  -- A server that has no such command, as a managed one may, is no matter for the ACL.
  local exists, is_allowed = pcall(redis.acl_check_cmd, unpack(command))
  denied[number] = exists and not is_allowed
end
return denied
