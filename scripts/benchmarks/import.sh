# shellcheck shell=bash
title="import of 34 columns, with backout"
baseline_title="\\copy, LOAD DATA or .import"

# shellcheck source=scripts/lib/feed.sh
source "$root/scripts/lib/feed.sh"
write_feed

prepare() {
    create_feed_table
}

baseline() {
    plain_load
}

fix() {
    batchfix import feed.csv --table t
}

check() {
    expect_sql "$feed_rows" "SELECT COUNT(*) FROM t WHERE number5 = id * 5 % 9973 AND date4 IS NOT NULL;"
}
