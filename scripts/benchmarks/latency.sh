# shellcheck shell=bash
# shellcheck source=update.sh
source "$root/scripts/benchmarks/update.sh"
title="p99 of an application that updates 200 random rows a second, during an update"
engines="postgresql mariadb"
unit=ms

measure() {
    local from to
    coproc "$tools/application" "$url" "$rows"
    local pid=$!
    exec {from}<&"${COPROC[0]}"
    to=${COPROC[1]}
    read -r _ <&"$from"
    "$1" >&2
    exec {to}>&-
    cat <&"$from"
    exec {from}<&-
    wait "$pid" || die "the application saw an error during the $1 on $engine"
}
