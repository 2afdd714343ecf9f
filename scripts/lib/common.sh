# shellcheck shell=bash
# What every script starts with.

set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/scripts/lib/packages.sh"

die() {
    echo "scripts/${0##*/}: $*" >&2
    exit 2
}

# Prints the comment at the top of the script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$root/scripts/${0##*/}"
}

build() {
    make -C "$root" --silent --no-print-directory --jobs "$(nproc)" "$@"
}

# Sets `engine`, `user`, `password`, `host`, `port` and `database` from a server's URL.
parse_url() {
    [[ $1 =~ ^([a-z]+)://(([^:@/]*)(:([^@]*))?@)?(\[[^]]*\]|[^:/?]*)(:([0-9]+))?(/([^?]*))? ]] ||
        die "expected a URL like postgresql://user@host:port/database"
    local parts=("${BASH_REMATCH[@]//%/\\x}")
    engine=${parts[1]} host=${parts[6]#\[} port=${parts[8]}
    host=${host%]}
    printf -v user %b "${parts[3]}"
    printf -v password %b "${parts[5]:-}"
    printf -v database %b "${parts[10]:-}"
    password=${BATCHFIX_PASSWORD:-$password}
    case $engine in
    postgres) engine=postgresql ;;
    mysql) engine=mariadb ;;
    esac
}

# Runs the SQL on standard input with the database's own client, which prints bare rows.
run_sql() {
    if [[ $1 == sqlite:* ]]; then
        sqlite3 -batch -bail -init /dev/null "${1#sqlite:}"
        return
    fi
    local engine user password host port database mode=
    parse_url "$1"
    [[ $1 =~ [?\&]sslmode=([a-z-]+) ]] && mode=${BASH_REMATCH[1]}
    [[ $mode || $host =~ ^(|localhost|127\..*|::1)$ ]] || mode=verify-full
    if [[ $engine == postgresql ]]; then
        PGPASSWORD=${password:-${PGPASSWORD:-}} PGSSLMODE=${mode:-prefer} PGOPTIONS=--client-min-messages=warning \
            psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 \
            ${host:+--host "$host"} ${port:+--port "$port"} ${user:+--username "$user"} --dbname "$database"
    else
        local tls=()
        [[ $mode == require || $mode == verify-* ]] && tls=(--ssl)
        [[ $mode == verify-* ]] && tls+=(--ssl-verify-server-cert)
        MYSQL_PWD=$password mariadb --batch --skip-column-names --local-infile "${tls[@]}" \
            ${host:+--host "$host"} ${port:+--port "$port"} ${user:+--user "$user"} "$database"
    fi
}
