/* The readers of users' files. The input's size chooses among the ways to read it. */
#include "fuzz.h"

static void read_file(const char *name, const uint8_t *data, size_t size, const char *statement) {
    static gravel_database *database;
    database = database ? database : fuzz_open();
    fuzz_write_file(name, data, size);
    fuzz_run(database, statement);
}

void fuzz_parquet(const uint8_t *data, size_t size) {
    static const char *const ways[] = {
        "LOAD FROM 'input.parquet' RETURN *",
        "LOAD FROM 'input.parquet' WHERE a > 2 RETURN *",
    };
    read_file("input.parquet", data, size, ways[size % GV_COUNT_OF(ways)]);
}

void fuzz_csv(const uint8_t *data, size_t size) {
    static const char *const ways[] = {
        "LOAD FROM 'input.csv' RETURN *",
        "LOAD FROM 'input.csv' (ignore_errors=true, null_padding=true, trim=true) RETURN *",
        "LOAD FROM 'input.csv' (auto_detect=false, escape='\\\\', comment='#', date_format='%d/%m/%Y') "
        "RETURN *",
        "LOAD WITH HEADERS (a INT8, b DECIMAL(9, 2), c STRUCT(x DATE[])) FROM 'input.csv' (ignore_errors) "
        "RETURN *",
        "LOAD CSV WITH HEADERS FROM 'input.csv' AS row RETURN row",
    };
    read_file("input.csv", data, size, ways[size % GV_COUNT_OF(ways)]);
}

void fuzz_json(const uint8_t *data, size_t size) {
    static const char *const ways[] = {
        "LOAD FROM 'input.json' RETURN *",
        "LOAD FROM 'input.json' (ignore_errors=true) RETURN *",
        "COPY (LOAD FROM 'input.json' RETURN *) TO 'output.parquet'",
    };
    read_file("input.json", data, size, ways[size % GV_COUNT_OF(ways)]);
}
