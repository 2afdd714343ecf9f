# shellcheck shell=bash
title="other keys, tables and actions; SHAPES='a b' picks some"
baseline_title="plain SQL"

raise="UPDATE t SET amount = amount + 1 WHERE"
raising="update = { amount = 'amount + 1' }"

# Lays t anew with these further columns, their values, and this primary key.
rebuild() {
    sql "ALTER TABLE t RENAME TO was;
         CREATE TABLE t (id BIGINT NOT NULL, region VARCHAR(8) NOT NULL, amount DECIMAL(12, 2) NOT NULL, $1, PRIMARY KEY ($3));
         INSERT INTO t SELECT id, region, amount, $2 FROM was ORDER BY $4;
         DROP TABLE was;"
    analyze t
}

analyze() {
    sql "ANALYZE $([[ $engine != mariadb ]] || echo TABLE) $1;" >/dev/null
}

# Each shape changes the table, and `plain` and `fields` where they differ from the usual update.

shape_composite_key() {
    rebuild "a INTEGER NOT NULL, b VARCHAR(64) NOT NULL" "owner_id, SUBSTR(note, 2, 12)" "a, b" "4, 5"
}

shape_text_key() {
    rebuild "code VARCHAR(64) NOT NULL" "SUBSTR(note, 2, 40)" code 4
}

shape_uuid_key() {
    local type=UUID value="CAST(SUBSTR(note, 33, 32) AS UUID)"
    [[ $engine != mariadb ]] || value="CONCAT(SUBSTR(note, 33, 12), '4', SUBSTR(note, 46, 3), '8', SUBSTR(note, 50, 15))"
    [[ $engine != sqlite ]] || type=TEXT value="SUBSTR(note, 33, 32)"
    rebuild "code $type NOT NULL" "$value" code 4
}

shape_wide_rows() {
    rebuild "$(printf 'c%d VARCHAR(64), ' {1..14}) last INTEGER" "$(printf 'note, %.0s' {1..14}) 0" id 1
}

shape_trigger() {
    local log="INSERT INTO log VALUES (NEW.id)"
    sql "CREATE TABLE log (id BIGINT);"
    case $engine in
    sqlite) sql "CREATE TRIGGER logged AFTER UPDATE ON t BEGIN $log; END;" ;;
    mariadb) sql "CREATE TRIGGER logged AFTER UPDATE ON t FOR EACH ROW $log;" ;;
    postgresql) sql "CREATE FUNCTION logged() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN $log; RETURN NULL; END';
                     CREATE TRIGGER logged AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION logged();" ;;
    esac
}

shape_one_in_a_thousand() {
    plain="$raise id % 1000 = 7;" fields="where = 'id % 1000 = 7', $raising"
}

shape_every_row() {
    plain="$raise 1 = 1;" fields="where = '1 = 1', $raising"
}

shape_stale_statistics() {
    sql "ALTER TABLE t RENAME TO was;"
    create_table t
    [[ $engine != postgresql ]] || sql "ALTER TABLE t SET (autovacuum_enabled = off);"
    [[ $engine != mariadb ]] || sql "ALTER TABLE t STATS_AUTO_RECALC = 0;"
    sql "INSERT INTO t SELECT * FROM was WHERE id <= 10;"
    analyze t
    sql "INSERT INTO t SELECT * FROM was WHERE id > 10; DROP TABLE was;"
}

shape_bad_keys() {
    rebuild "cap INTEGER NOT NULL, CHECK (amount <= cap)" "CASE WHEN owner_id % 100 = 0 THEN amount ELSE 5000 END" id 1
    plain="$raise region = 'EU' AND amount < cap;" exits=4
}

shape_subquery() {
    local known="EXISTS (SELECT 1 FROM owner WHERE owner.id = t.owner_id)"
    sql "CREATE TABLE owner (id INTEGER PRIMARY KEY); INSERT INTO owner SELECT DISTINCT owner_id FROM t;"
    analyze owner
    plain="$raise region = 'EU' AND $known;" fields="where = [[region = 'EU' AND $known]], $raising"
}

shape_query_source() {
    fields+=", from = { query = [[SELECT id, 1 AS step FROM t WHERE region = 'EU']] }"
    fields=${fields/amount + 1/amount + :step}
}

shape_ordered_groups() {
    fields+=", partition_by = 'owner_id', order_by = 'id DESC'"
}

shape_guard_and_validations() {
    fields+=", guard = 'SELECT id FROM :after(t) WHERE amount < 0', post = function()
        assert.equal(run.completed, db.value [[SELECT SUM(a.amount - b.amount) FROM :after(t) a JOIN :before(t) b USING (id)]])
    end"
}

shape_lua() {
    fields="$matching_rows, sets = 'amount', update = function(row) return { amount = row.amount + 1 } end"
}

shape_batch() {
    local statement="UPDATE t SET amount = amount + 1 FROM :batch b WHERE t.id = b.id"
    [[ $engine != mariadb ]] || statement="UPDATE :batch b JOIN t ON t.id = b.id SET amount = amount + 1"
    fields="$matching_rows, batch = '$statement', capture = { { table = 't', columns = { 'amount' } } }"
}

shape_cascade() {
    sql "CREATE TABLE line (id BIGINT PRIMARY KEY, t_id BIGINT NOT NULL, FOREIGN KEY (t_id) REFERENCES t (id) ON DELETE CASCADE);
         CREATE INDEX line_t ON line (t_id); INSERT INTO line SELECT id, id FROM t;"
    analyze line
    plain="DELETE FROM t WHERE region = 'EU';" fields="$matching_rows, delete = true"
    [[ $engine != sqlite ]] || plain="PRAGMA foreign_keys = ON; $plain"
}

prepare() {
    matching_rows="where = [[region = 'EU']]"
    plain="$raise region = 'EU';" fields="$matching_rows, $raising" exits=0
    lay_table
    "shape_$shape"
    echo "return { table = 't', $fields }" >fix.lua
}

baseline() {
    sql "$plain"
}

fix() {
    batchfix run fix.lua
}

check() {
    local sums="SELECT COUNT(*), ROUND(SUM(amount * (id % 97))) FROM t;"
    [[ $1 == fix ]] || expected=$(sql "$sums")
    expect_sql "$expected" "$sums"
}

benchmark() {
    for shape in ${SHAPES:-$(compgen -A function shape_ | sed 's/^shape_//')}; do
        title=${shape//_/ }
        compare
    done
}
