#!lua
-- Tests whether Redis would accept a change to a game. It has commit.lua's flags, so Redis refuses both or neither.
return 1
