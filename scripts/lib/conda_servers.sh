# shellcheck shell=bash disable=SC2154
# The servers of scripts/servers that Debian lacks: MySQL, and the current PostgreSQL. micromamba installs them from
# conda-forge, once. BATCHFIX_MYSQL_VERSION and BATCHFIX_POSTGRESQL_VERSION choose a release other than the newest.

# Puts the package's programs first in PATH, also for a restart. They lie where a server that is not root can read them.
use_conda_package() {
    local cache=/var/tmp/batchfix-conda-$EUID
    local prefix=$cache/$1${2:+-$2}
    command -v micromamba >/dev/null || die "$1 comes from conda-forge, which takes micromamba"
    [[ -d $cache ]] || mkdir -m 755 "$cache"
    [[ -O $cache && ! -L $cache ]] || die "$cache belongs to someone else"
    (
        umask 022
        flock 9
        [[ ! -f $prefix/complete ]] || exit 0
        echo "Installing with micromamba: $1" >&2
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$1${2:+=$2}" >&2
        touch "$prefix/complete"
    ) 9>"$cache/lock"
    programs=$prefix/bin
}

start_current-postgresql() {
    use_conda_package postgresql "${BATCHFIX_POSTGRESQL_VERSION:-}"
    PATH=$programs:$PATH start_postgresql
}

start_mysql() {
    use_conda_package mysql-server "${BATCHFIX_MYSQL_VERSION:-}"
    reserve mysql
    ln -s "$programs/mysqld" "$folder/mysqld"
    local memory=(innodb_buffer_pool_size=1G innodb_redo_log_capacity=1G)
    [[ $durable ]] || memory=(innodb_redo_log_capacity=32M innodb_flush_log_at_trx_commit=2 innodb_flush_method=nosync
        innodb_doublewrite=0 innodb_use_native_aio=0 sync_binlog=0 loose_innodb_log_writer_threads=0)
    printf '%s\n' "[mysqld]" "datadir=$home/data" "tmpdir=$home" "socket=$home/socket" "port=$port" loose_mysqlx=0 \
        bind_address=127.0.0.1 skip_name_resolve max_connections=300 "${memory[@]}" "${settings[@]}" >"$home/my.cnf"
    printf '%s\n' "CREATE USER dba IDENTIFIED BY '$password';" "GRANT ALL ON *.* TO dba WITH GRANT OPTION;" \
        "DROP USER root@localhost;" >"$home/login.sql"
    as_server "$folder/mysqld" --defaults-file="$home/my.cnf" --initialize-insecure --init-file="$home/login.sql"
    set_url mysql mysql
    launch
}
