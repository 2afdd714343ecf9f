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

# Debian 12 has no GCC 16, so a machine without one builds with the newest Clang of its main suite.
build() {
    if [[ -z ${CC:-} ]] && ! make -C "$root" compiler &>/dev/null; then
        need_packages compiler
        export CC=clang-19
    fi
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

# Prints the value of an option of a URL, or else $3.
url_option() {
    if [[ $1 =~ [?\&]$2=([^\&]*) ]]; then
        printf %b "${BASH_REMATCH[1]//%/\\x}"
    else
        printf %s "${3:-}"
    fi
}

# Runs the SQL on standard input with the database's own client, which prints bare rows. Reads a URL as batchfix does.
run_sql() {
    if [[ $1 == sqlite:* ]]; then
        sqlite3 -batch -bail -init /dev/null "${1#sqlite:}"
        return
    fi
    local engine user password host port database mode='' authority='' certificate='' key=''
    parse_url "$1"
    if [[ $1 == *\?* ]]; then
        host=$(url_option "$1" socket "$(url_option "$1" host "$host")") port=$(url_option "$1" port "$port")
        mode=$(url_option "$1" sslmode) authority=$(url_option "$1" sslrootcert)
        certificate=$(url_option "$1" sslcert) key=$(url_option "$1" sslkey)
    fi
    [[ $mode || $host =~ ^(|/.*)$ || (! $authority && $host =~ ^(localhost|127\.0\.0\.1|::1)$) ]] || mode=verify-full
    if [[ $engine == postgresql ]]; then
        [[ $authority || $mode != verify-full || ${PGSSLROOTCERT:-} || -e ~/.postgresql/root.crt ]] ||
            authority=/etc/ssl/certs/ca-certificates.crt
        PGPASSWORD=${password:-${PGPASSWORD:-}} PGSSLMODE=${mode:-prefer} PGOPTIONS=--client-min-messages=warning \
            env ${authority:+"PGSSLROOTCERT=$authority"} ${certificate:+"PGSSLCERT=$certificate"} ${key:+"PGSSLKEY=$key"} \
            psql --no-psqlrc --quiet --no-align --tuples-only --set ON_ERROR_STOP=1 \
            ${host:+--host "$host"} ${port:+--port "$port"} ${user:+--username "$user"} --dbname "$database"
    else
        local flags=(${authority:+"--ssl-ca=$authority"} ${certificate:+"--ssl-cert=$certificate"} ${key:+"--ssl-key=$key"})
        [[ $mode == require || $mode == verify-* ]] && flags+=(--ssl)
        [[ $mode == verify-full ]] && flags+=(--ssl-verify-server-cert)
        [[ $host == /* ]] && flags+=("--socket=$host") host=''
        MYSQL_PWD=$password mariadb --batch --skip-column-names --local-infile "${flags[@]}" \
            ${host:+--host "$host"} ${port:+--port "$port"} ${user:+--user "$user"} "$database"
    fi
}
