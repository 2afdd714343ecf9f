# shellcheck shell=bash disable=SC2034,SC2154
# What the files of scripts/benchmarks/ build on. Each is read afresh in a scratch folder, with `engine`, `url` and
# `rows` set, and defines:
#
#   title, baseline_title   its row of the table
#   engines                 where it applies; by default everywhere
#   baseline, fix           the two things to time
#   check                   fails unless the result is right
#
# It may also replace any function below: `prepare`, which is not timed, most often. `prepare`, `measure` and `check`
# get "baseline" or "fix".

engines="sqlite postgresql mariadb"
unit=s
exits=0

prepare() {
    lay_table
}

# Prints the figure of one run.
measure() {
    local began=$EPOCHREALTIME
    "$1" >&2
    awk "BEGIN { print $EPOCHREALTIME - $began }"
}

benchmark() {
    compare
}

# Prints one row of the table.
compare() {
    local side
    rm -f ./*.figures
    for ((round = 0; round < repeat; round++)); do
        for side in baseline fix; do
            prepare "$side"
            settle
            measure "$side" >>"$side.figures"
            check "$side"
        done
    done
    paste fix.figures baseline.figures | awk '{ print $1 / $2 }' >ratio.figures
    print_row "$title" "$baseline_title" "$(spread baseline.figures " $unit")" "$(spread fix.figures " $unit")" \
        "$(spread ratio.figures '')"
}

print_row() {
    local peak
    peak=$(sort -n memory.figures | awk 'END { printf "%.0f MB", $1 / 1024 }')
    echo "| $1 | $engine | $2 | $3 | $4 | $5 | $peak |"
}

# The median of a file's numbers, a unit, and their range.
spread() {
    sort -g "$1" | awk -v unit="$2" '
        function show(x) { return sprintf(x >= 100 ? "%.0f" : "%#.3g", x) }
        { at[NR] = $1 }
        END { print show((at[int((NR + 1) / 2)] + at[int(NR / 2) + 1]) / 2) unit " (" show(at[1]) "-" show(at[NR]) ")" }'
}

sql() {
    run_sql "$url" <<<"$1"
}

expect_sql() {
    local actual
    actual=$(sql "$2")
    [[ $actual == "$1" ]] || die "$title on $engine: wrong result: $2 gave $actual, not $1"
}

# It must end with the code `exits`.
batchfix() {
    local code=0
    /usr/bin/time --quiet --format %M --append --output memory.figures "$program" "$@" --yes &>batchfix.log || code=$?
    ((code == exits)) ||
        { cat batchfix.log >&2 && die "$title on $engine: batchfix $1 failed"; }
}

# Runs a plan, named `fix`, of these fields on the matching rows of t. Further arguments go to batchfix.
run_plan() {
    echo "return { table = 't', where = [[region = 'EU']], $1 }" >fix.lua
    batchfix run fix.lua "${@:2}"
}

empty_database() {
    case $engine in
    sqlite) rm -f bench.db bench.db-* && : >bench.db ;;
    *) run_sql "$server" <<<"DROP DATABASE IF EXISTS bench; CREATE DATABASE bench;" ;;
    esac
}

# A relation of the integers from 1 to $1, in its column `seq`.
series() {
    case $engine in
    sqlite) echo "(SELECT value AS seq FROM generate_series(1, $1))" ;;
    postgresql) echo "generate_series(1::bigint, $1) AS series (seq)" ;;
    mariadb) echo "seq_1_to_$1" ;;
    esac
}

create_table() {
    local moment=TIMESTAMP
    [[ $engine != mariadb ]] || moment=DATETIME
    sql "CREATE TABLE $1 (id BIGINT PRIMARY KEY, owner_id INTEGER NOT NULL, region VARCHAR(8) NOT NULL,
             amount DECIMAL(12, 2) NOT NULL, note VARCHAR(64) NOT NULL, touched $moment NOT NULL);"
}

# Lays the table t anew in an empty database, and sets `matching` to the number of its rows in the region EU.
lay_table() {
    local note="CONCAT(MD5(CONCAT('a', seq)), MD5(CONCAT('b', seq)))"
    [[ $engine != sqlite ]] || note="hex(sha3(seq))"
    empty_database
    create_table t
    sql "INSERT INTO t
         SELECT seq, seq * 7919 % 100003, CASE WHEN SUBSTR($note, 1, 1) IN ('0', '1', '2', '3') THEN 'EU' ELSE 'US' END,
                seq % 1000, $note, '2026-01-01 12:00:00'
         FROM $(series "$rows");
         CREATE INDEX t_owner ON t (owner_id);"
    case $engine in
    sqlite) sql "ANALYZE;" ;;
    postgresql) sql "VACUUM ANALYZE t;" ;;
    mariadb) sql "ANALYZE TABLE t;" >/dev/null ;;
    esac
    matching=$(sql "SELECT COUNT(*) FROM t WHERE region = 'EU';")
}

# Writes out what `prepare` left dirty, so that the timed work does not pay for it.
settle() {
    case $engine in
    postgresql) sql "CHECKPOINT;" ;;
    mariadb) sql "FLUSH TABLES t FOR EXPORT; UNLOCK TABLES;" ;;
    esac
    sync
}

plain_update() {
    sql "UPDATE t SET amount = amount + 1 WHERE region = 'EU';"
}

batchfix_update() {
    run_plan "update = { amount = 'amount + 1' }" "$@"
}

# The amounts of the matching rows, and only those, have risen by $1.
expect_raised() {
    expect_sql "$rows" "SELECT COUNT(*) FROM t WHERE amount = id % 1000 + CASE region WHEN 'EU' THEN $1 ELSE 0 END;"
}

expect_deleted() {
    expect_sql 0 "SELECT COUNT(*) FROM t WHERE region = 'EU';"
    expect_sql $((rows - matching)) "SELECT COUNT(*) FROM t;"
}

# Tuned, on the server that BATCHFIX_DB names.
pt_archiver() {
    local engine user password host port database
    parse_url "$BATCHFIX_DB"
    pt-archiver --source "h=$host,P=$port,u=$user,p=$password,D=$database,t=t,L=1" --where "region = 'EU'" \
        --bulk-delete --limit 5000 --commit-each --no-check-charset --no-version-check "$@"
}
