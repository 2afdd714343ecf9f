# shellcheck shell=bash
# shellcheck disable=SC2154
title="status and report"

# Runs of 5,000 and 5,000,000 keys at the default number of rows, in one database.
benchmark() {
    local command plan small=$((rows / 200 + (rows < 200)))
    rows=$((rows * 5))
    lay_table
    run_plan "name = 'small', where = 'id <= $small', update = { amount = 'amount + 1' }"
    run_plan "name = 'large', where = '1 = 1', update = { amount = 'amount + 1' }"
    expect_sql $((rows + small)) "SELECT SUM(CAST(amount AS INTEGER) - id % 1000) FROM t;"
    settle
    for command in status report; do
        rm -f ./*.figures
        for ((round = 0; round < repeat * 5; round++)); do
            for plan in small large; do
                measure show >>"$plan.figures"
                grep -q FINISHED batchfix.log || die "$title on $engine: $command $plan gave no verdict"
            done
        done
        paste large.figures small.figures | awk '{ print $1 / $2 }' >ratio.figures
        print_row "$command, $rows keys" "the same, $small keys" "$(spread small.figures " $unit")" \
            "$(spread large.figures " $unit")" "$(spread ratio.figures '')"
    done
}

show() {
    batchfix "$command" "$plan"
}
