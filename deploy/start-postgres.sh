#!/bin/sh
# Prepares the compose database, then runs the command given.
#
# The image's own entry point sets the password only on an empty volume. A volume first made with the default
# password would go on accepting it, so this one sets it at every start, before anyone can connect.
set -eu

if [ "$PGPASSWORD" = lrsearch ] && [ "$PUBLISHED_ON" != 127.0.0.1 ]; then
    echo "Refusing to open the database on $PUBLISHED_ON with the default password." \
        "Set LRSEARCH_DB_PASSWORD to one of your own, or unset LRSEARCH_DB_ADDRESS." >&2
    exit 1
fi

# One server a volume. PostgreSQL's own check compares process numbers, which mean nothing across containers.
# The server inherits this lock, and the kernel drops it with the last of its processes, however they end.
exec 9>>"$PGDATA.lock"
if ! flock --nonblock 9; then
    echo "Refusing to start a second database on $PGDATA. Stop the container that is using this volume." >&2
    exit 1
fi

# A crash leaves postmaster.pid. PostgreSQL replaces it, unless a power cut left it without a number...
if [ -e "$PGDATA/postmaster.pid" ] && ! head -n 1 "$PGDATA/postmaster.pid" | grep -Eq '^-?[1-9]'; then
    rm "$PGDATA/postmaster.pid"
fi
# ...or the number is now that of a process other than itself, its parent and this one, the container's init.
export PG_GRANDPARENT_PID="$PPID"

# Runs the statements on standard input, one a line, without listening and without logging them.
# Not for use in a pipeline, whose extra processes PostgreSQL could take for the server that crashed.
offline() {
    postgres --single -D "$1" -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null
}

if [ ! -d "$PGDATA" ]; then
    # Made under another name, so that an interrupted first start leaves nothing half done.
    new=$PGDATA.new
    rm -rf "$new"
    initdb --pgdata "$new" --auth reject --encoding UTF8 --no-instructions
    # Not a superuser, who could run programs on the server.
    offline "$new" <<END
CREATE ROLE lrsearch LOGIN
CREATE DATABASE lrsearch OWNER lrsearch
END
    echo "host lrsearch lrsearch all scram-sha-256" >"$new/pg_hba.conf"
    echo "unix_socket_directories = ''" >>"$new/postgresql.conf"
    # Or a power cut could leave these files empty, or undo the move after studies were stored.
    sync "$new/pg_hba.conf" "$new/postgresql.conf"
    mv "$new" "$PGDATA"
    sync "$(dirname "$PGDATA")"
fi

# As base64, no character of the password can end the statement.
password="convert_from(decode('$(printf %s "$PGPASSWORD" | base64 | tr -d '\n')', 'base64'), 'UTF8')"
offline "$PGDATA" <<END
DO \$\$ BEGIN EXECUTE format('ALTER ROLE lrsearch PASSWORD %L', $password); END \$\$
END

exec "$@"
