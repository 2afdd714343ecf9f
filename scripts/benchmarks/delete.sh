# shellcheck shell=bash
title="delete, without backout"
baseline_title="pt-archiver, tuned"
engines=mariadb

baseline() {
    pt_archiver --purge --primary-key-only
}

fix() {
    run_plan "delete = true, backout = false"
}

check() {
    expect_deleted
}
