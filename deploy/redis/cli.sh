#!/bin/sh
# valkey-cli inside the server's container, with the password kept off the command line.
REDISCLI_AUTH=$(cut -d ' ' -f 2 /run/secrets/redis_auth) exec valkey-cli -p 6379 "$@"
