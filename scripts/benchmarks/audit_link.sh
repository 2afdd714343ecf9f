# shellcheck shell=bash disable=SC2030,SC2031
title="audit of a source in SQLite, 1% drift"
baseline_title="export and load with the clients"
engines="postgresql mariadb"
source "$root/scripts/lib/drift.sh"

prepare() {
    lay_drift "link = 'there'"
    create_table t_loaded
    rm -f source.db
    (engine=sqlite url=sqlite:source.db && create_table t)
    sql "SELECT * FROM t;" | tr '\t' '|' | sqlite3 source.db '.import /dev/stdin t'
}

baseline() {
    sqlite3 -csv source.db 'SELECT * FROM t' >source.csv
    case $engine in
    postgresql) sql "\\copy t_loaded FROM 'source.csv' CSV" ;;
    mariadb) sql "LOAD DATA LOCAL INFILE 'source.csv' INTO TABLE t_loaded FIELDS TERMINATED BY ',' ENCLOSED BY '\"';" ;;
    esac
}

fix() {
    audit --link there=sqlite:source.db
}

check() {
    if [[ $1 == baseline ]]; then expect_sql "$rows" "SELECT COUNT(*) FROM t_loaded;"; else expect_audited; fi
}
