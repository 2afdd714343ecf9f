# shellcheck shell=bash disable=SC2119
title="audit, 1% drift"
baseline_title="a hand-written join"
source "$root/scripts/lib/drift.sh"

prepare() {
    lay_drift
}

baseline() {
    join_by_hand
}

fix() {
    audit
}

check() {
    [[ $1 == baseline ]] || expect_audited
}
