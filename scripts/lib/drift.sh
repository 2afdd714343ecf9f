# shellcheck shell=bash disable=SC2154
# For the benchmarks of audit and sync: t, and a table t_copy in which 1% of the rows differ, are missing or are extra.

lay_drift() {
    lay_table
    create_table t_copy
    sql "INSERT INTO t_copy SELECT CASE WHEN id % 300 = 0 THEN id + $rows ELSE id END, owner_id, region,
             amount + CASE WHEN id % 300 = 100 THEN 1 ELSE 0 END, note, touched FROM t;"
    [[ $engine != postgresql ]] || sql "VACUUM ANALYZE t_copy;"
    echo "return { table = 't_copy', from = { query = 'SELECT * FROM t', ${1:-} },
                   sync = { delete = true }, expect = { max_deleted = $rows } }" >fix.lua
}

# Prints the number of t's rows that t_copy lacks or has otherwise, and the number that only t_copy has.
join_by_hand() {
    sql "SELECT COUNT(*) FROM t LEFT JOIN t_copy c ON c.id = t.id WHERE c.id IS NULL OR c.owner_id <> t.owner_id
             OR c.region <> t.region OR c.amount <> t.amount OR c.note <> t.note OR c.touched <> t.touched;
         SELECT COUNT(*) FROM t_copy c LEFT JOIN t ON t.id = c.id WHERE t.id IS NULL;"
}

audit() {
    /usr/bin/time --quiet --format %M --append --output memory.figures "$program" audit fix.lua --json "$@" \
        >audit.json || (($? == 3))
}

expect_audited() {
    local count
    for count in "\"different\": $(((rows + 200) / 300))," "\"missing\": $((rows / 300))," "\"extra\": $((rows / 300)),"; do
        grep -qF "$count" audit.json || die "$title on $engine: the audit lacks $count"
    done
}
