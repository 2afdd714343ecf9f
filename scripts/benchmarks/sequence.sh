# shellcheck shell=bash
title="sequence next, 100 times"
baseline_title="one statement by the client"

prepare() {
    empty_database
    batchfix sequence create memo
}

# There is no table t to write out.
settle() {
    sync
}

baseline() {
    for _ in {1..100}; do sql "UPDATE batchfix_sequence SET next_value = next_value + 1;"; done
}

fix() {
    for _ in {1..100}; do batchfix sequence next memo; done
}

check() {
    expect_sql 101 "SELECT next_value FROM batchfix_sequence;"
}
