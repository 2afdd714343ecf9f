# shellcheck shell=bash
title="update, with images"
baseline_title="one plain statement"

baseline() {
    plain_update
}

fix() {
    batchfix_update
}

check() {
    expect_raised 1
}
