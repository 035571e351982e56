#!/bin/sh
# Inside the server's container: writes a checked snapshot to standard output.
set -eu

# The snapshot goes to a file first, because valkey-cli can only cut the end-of-transfer marker from
# a file.
snapshot=$(mktemp /data/backup.XXXXXX)
trap 'rm -f "$snapshot"' EXIT
sh /etc/redis/cli.sh --rdb "$snapshot" >&2
valkey-check-rdb "$snapshot" >&2
cat "$snapshot"
