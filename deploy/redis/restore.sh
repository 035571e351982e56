#!/bin/sh
# Puts a backup into the data folder of a stopped server: restore.sh FOLDER < BACKUP.rdb
#
# With the append-only file on, a server ignores dump.rdb. So the backup becomes the
# base of a new append-only file. The old append-only file is kept beside it.
set -eu
fail() { echo "restore.sh: $1" >&2; exit 1; }

[ $# -eq 1 ] && [ ! -t 0 ] || fail "Usage: restore.sh FOLDER < BACKUP.rdb"
cd "$1" || fail "Name the folder that is the server's dir."
check=$(command -v valkey-check-rdb || command -v redis-check-rdb) ||
  fail "Put valkey-check-rdb or redis-check-rdb on PATH."

umask 077
new=$(mktemp -d restoring.XXXXXX)
trap 'rm -rf "$new"' EXIT
cat > "$new/appendonly.aof.1.base.rdb"
"$check" "$new/appendonly.aof.1.base.rdb" > /dev/null 2>&1 ||
  fail "The backup is damaged, or from a newer server. Nothing was changed."
echo "file appendonly.aof.1.base.rdb seq 1 type b" > "$new/appendonly.aof.manifest"

if [ -d appendonlydir ]; then
  old=$(mktemp -d replaced.XXXXXX)
  mv appendonlydir "$old"
  echo "The data that was replaced is in $PWD/$old."
fi
mv "$new" appendonlydir
sync
echo "Restored. Start the server."
