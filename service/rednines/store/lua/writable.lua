#!lua
-- Tests whether Redis would accept a commit. This script has the same flags as commit.lua, so it is refused alike.
return 1
