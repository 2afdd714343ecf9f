# shellcheck shell=bash
title="update with number"
baseline_title="the same run with a constant"

prepare() {
    lay_table
    batchfix sequence create memo --format 'CM-%08n'
}

baseline() {
    run_plan "update = { note = [['CM-00000000']] }"
}

fix() {
    run_plan "number = { doc = 'memo' }, update = { note = ':doc' }"
}

check() {
    [[ $1 == baseline ]] || expect_sql "$matching" "SELECT COUNT(DISTINCT note) FROM t WHERE note LIKE 'CM-%';"
}
