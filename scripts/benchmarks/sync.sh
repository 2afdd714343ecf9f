# shellcheck shell=bash disable=SC2119
title="sync, 1% drift, with backout"
baseline_title="pt-table-sync"
engines=mariadb
source "$root/scripts/lib/drift.sh"

prepare() {
    lay_drift
}

baseline() {
    local engine user password host port database
    parse_url "$BATCHFIX_DB"
    # Exit code 2 says that it found differences.
    pt-table-sync --execute --no-version-check "h=$host,P=$port,u=$user,p=$password,D=$database,t=t" t=t_copy ||
        (($? == 2))
}

fix() {
    batchfix run fix.lua
}

check() {
    [[ $(join_by_hand) == $'0\n0' ]] || die "$title on $engine: the tables still differ"
}
