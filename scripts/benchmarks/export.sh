# shellcheck shell=bash
title="export of 34 columns"
baseline_title="the database's own client"

# shellcheck source=scripts/lib/feed.sh
source "$root/scripts/lib/feed.sh"
write_feed
create_feed_table
plain_load >&2

prepare() {
    rm -f out.csv
}

baseline() {
    case $engine in
    postgresql) sql "\\copy (SELECT * FROM t) TO 'out.csv' WITH (FORMAT csv)" ;;
    *) sql "SELECT * FROM t;" >out.csv ;;
    esac
}

fix() {
    batchfix export --query "SELECT * FROM t" -o out.csv
}

check() {
    if [[ $1 == fix ]]; then
        cmp <(sort out.csv) <(sort feed.csv) >&2
    else
        (($(wc -l <out.csv) == feed_rows))
    fi || die "$title on $engine: wrong result of $1"
}
