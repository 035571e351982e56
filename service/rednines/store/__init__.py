"""Storage in Redis: clients, key names, encoding of games, Lua scripts and notifications."""
