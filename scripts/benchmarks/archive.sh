# shellcheck shell=bash
title="delete to an archive, with backout"
baseline_title="pt-archiver, tuned"
engines=mariadb

checksum_of() {
    echo "SELECT COUNT(*), SUM(CRC32(CONCAT_WS('|', id, owner_id, region, amount, note, touched))) FROM $1;"
}

prepare() {
    lay_table
    create_table t_old
    checksum=$(sql "$(checksum_of "t WHERE region = 'EU'")")
}

baseline() {
    pt_archiver --dest t=t_old --bulk-insert
}

fix() {
    run_plan "delete = { archive = 't_old' }"
}

check() {
    expect_deleted
    expect_sql "$checksum" "$(checksum_of t_old)"
}
