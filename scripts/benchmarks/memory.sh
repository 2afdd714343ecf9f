# shellcheck shell=bash
title="memory of an update"

# Every row matches: 100,000 and 5,000,000 keys at the default number of rows.
benchmark() {
    local sizes=($((rows / 10)) $((rows * 5)))
    for rows in "${sizes[@]}"; do
        lay_table
        settle
        rm -f ./*.figures
        measure fix >fix.figures
        expect_sql "$rows" "SELECT COUNT(*) FROM t WHERE amount = id % 1000 + 1;"
        print_row "$title, $rows keys" '' '' "$(spread fix.figures " $unit")" ''
    done
}

fix() {
    run_plan "where = '1 = 1', update = { amount = 'amount + 1' }"
}
