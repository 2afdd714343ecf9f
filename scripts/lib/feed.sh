# shellcheck shell=bash disable=SC2034,SC2154
# For the benchmarks of files: a table t of 34 columns, and feed.csv with 300,000 rows for it at the default size.

feed_rows=$((rows * 3 / 10))

create_feed_table() {
    local i columns=''
    for i in {1..24}; do columns+=", text$i VARCHAR(40)"; done
    for i in {1..5}; do columns+=", number$i INTEGER"; done
    for i in {1..4}; do columns+=", date$i DATE"; done
    empty_database
    sql "CREATE TABLE t (id BIGINT PRIMARY KEY$columns);"
}

write_feed() {
    awk -v rows="$feed_rows" 'BEGIN {
        printf "id"
        for (i = 1; i <= 24; i++) printf ",text%d", i
        for (i = 1; i <= 5; i++) printf ",number%d", i
        for (i = 1; i <= 4; i++) printf ",date%d", i
        for (row = 1; row <= rows; row++) {
            printf "\n%d", row
            for (i = 1; i <= 24; i++) printf ",%s%d", substr("NORTH FIELD", 1, (row + i) % 8 + 1), row * i % 99991
            for (i = 1; i <= 5; i++) printf ",%d", row * i % 9973
            for (i = 1; i <= 4; i++) printf ",%d-%02d-%02d", 2000 + row % 26, (row + i) % 12 + 1, row % 28 + 1
        }
        print ""
    }' >feed.csv
}

plain_load() {
    case $engine in
    sqlite) sql ".import --csv --skip 1 feed.csv t" ;;
    postgresql) sql "\\copy t FROM 'feed.csv' WITH (FORMAT csv, HEADER)" ;;
    mariadb) sql "LOAD DATA LOCAL INFILE 'feed.csv' INTO TABLE t FIELDS TERMINATED BY ',' IGNORE 1 LINES;" ;;
    esac
}
