# shellcheck shell=bash
title="backout of an update"
baseline_title="that update"

prepare() {
    lay_table
    [[ $1 == baseline ]] || batchfix_update
}

baseline() {
    batchfix_update
}

fix() {
    batchfix backout fix
}

check() {
    expect_raised "$([[ $1 == baseline ]] && echo 1 || echo 0)"
}
