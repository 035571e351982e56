#!/bin/sh
# Inside the server's container: writes a checked snapshot to standard output.
set -eu

# By way of a file, from which valkey-cli can cut the mark that ends the transfer.
snapshot=$(mktemp /data/backup.XXXXXX)
trap 'rm -f "$snapshot"' EXIT
sh /etc/redis/cli.sh --rdb "$snapshot" >&2
valkey-check-rdb "$snapshot" >&2
cat "$snapshot"
