"""Redis: the link to it, keys, the stored format, Lua scripts and notifications."""
