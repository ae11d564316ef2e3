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

# Runs the statements on standard input, one a line, without listening and without logging them.
offline() {
    postgres --single -D "$1" -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null
}

if [ ! -d "$PGDATA" ]; then
    # Made under another name, so that an interrupted first start leaves nothing half done.
    new=$PGDATA.new
    rm -rf "$new"
    initdb --pgdata "$new" --auth reject --encoding UTF8 --no-instructions
    # Not a superuser, who could run programs on the server.
    printf '%s\n' "CREATE ROLE lrsearch LOGIN" "CREATE DATABASE lrsearch OWNER lrsearch" | offline "$new"
    echo "host lrsearch lrsearch all scram-sha-256" >"$new/pg_hba.conf"
    echo "unix_socket_directories = ''" >>"$new/postgresql.conf"
    mv "$new" "$PGDATA"
fi

# As base64, no character of the password can end the statement.
password="convert_from(decode('$(printf %s "$PGPASSWORD" | base64 | tr -d '\n')', 'base64'), 'UTF8')"
echo "DO \$\$ BEGIN EXECUTE format('ALTER ROLE lrsearch PASSWORD %L', $password); END \$\$" | offline "$PGDATA"

exec "$@"
