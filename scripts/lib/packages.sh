# shellcheck shell=bash
# The Debian packages that each script needs, and their installation.

packages_for() {
    case $1 in
    build) echo binutils libc6-dev make pkgconf {unixodbc,libcsv,liblua5.4,libglib2.0,libjansson,libssl}-dev ;;
    compiler) echo clang-19 libclang-rt-19-dev ;;
    sqlite) echo libsqliteodbc sqlite3 ;;
    postgresql) echo odbc-postgresql postgresql-client ;;
    mariadb) echo odbc-mariadb mariadb-client ;;
    servers) echo postgresql mariadb-server tzdata ;;
    clusters) echo pgbouncer galera-4 rsync lsof ;;
    test) echo libcmocka-dev scdoc openssl dpkg-dev git zsh chromium ;;
    lint) echo clang-format-22 clang-tidy-22 lua-check shellcheck libcmocka-dev ;;
    fuzz) echo clang-22 libclang-rt-22-dev ;;
    bench) echo percona-toolkit time libcmocka-dev ;;
    esac
}

# Installs what is missing of the named groups. Elsewhere than on Debian and its kin, only names it.
need_packages() {
    local group package wanted=() missing=() as_root=()
    for group; do
        read -ra wanted <<<"${wanted[*]} $(packages_for "$group")"
    done
    if ! command -v apt-get >/dev/null; then
        echo "This needs your system's counterparts of these Debian packages: ${wanted[*]}" >&2
        return
    fi
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    ((EUID == 0)) || as_root=(sudo)
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}
