# shellcheck shell=bash
title="each, calling a procedure"
baseline_title="a cursor procedure with statuses, on two connections"
engines="postgresql mariadb"

create_postgresql_procedures() {
    run_sql "$url" <<'SQL'
CREATE PROCEDURE credit(who BIGINT) LANGUAGE plpgsql AS $$
BEGIN
    UPDATE t SET amount = amount + 1 WHERE id = who;
END $$;

CREATE PROCEDURE work_through(part INTEGER) LANGUAGE plpgsql AS $$
DECLARE
    who BIGINT;
    done INTEGER := 0;
BEGIN
    FOR who IN SELECT id FROM stage WHERE thread_id = part AND status = 'PENDING' ORDER BY id LOOP
        CALL credit(who);
        UPDATE stage SET status = 'COMPLETED' WHERE id = who;
        done := done + 1;
        IF done % 1000 = 0 THEN COMMIT; END IF;
    END LOOP;
END $$;
SQL
}

create_mariadb_procedures() {
    run_sql "$url" <<'SQL'
DELIMITER //
CREATE PROCEDURE credit(who BIGINT) UPDATE t SET amount = amount + 1 WHERE id = who //

CREATE PROCEDURE work_through(part INTEGER)
BEGIN
    DECLARE done INTEGER DEFAULT 0;
    START TRANSACTION;
    FOR staged IN (SELECT id FROM stage WHERE thread_id = part AND status = 'PENDING' ORDER BY id) DO
        CALL credit(staged.id);
        UPDATE stage SET status = 'COMPLETED' WHERE id = staged.id;
        SET done = done + 1;
        IF done % 1000 = 0 THEN COMMIT AND CHAIN; END IF;
    END FOR;
    COMMIT;
END //
SQL
}

prepare() {
    lay_table
    "create_${engine}_procedures"
}

baseline() {
    sql "CREATE TABLE stage (id BIGINT PRIMARY KEY, thread_id INTEGER, status VARCHAR(10));
         INSERT INTO stage SELECT id, CASE WHEN id > $((rows / 2)) THEN 1 ELSE 0 END, 'PENDING' FROM t WHERE region = 'EU';"
    [[ $engine != postgresql ]] || sql "ANALYZE stage;"
    sql "CALL work_through(0);" &
    sql "CALL work_through(1);"
    wait $!
}

fix() {
    run_plan "each = 'CALL credit(:id)', backout = false"
}

check() {
    expect_raised 1
}
