/* The log and the manifest. Their checksums would stop nearly every input, so the input is what lies behind
 * one, and the checksum is made to match. An empty input writes what Gravel itself stored, as seeds. */
#include "api/database.h"
#include "fuzz.h"
#include "simulated_folder.h"
#include "storage/durable/log.h"
#include "storage/durable/manifest.h"

enum {
    MANIFEST_HEADER_SIZE = 24,
    GENERATION = GV_FIRST_GENERATION + 1,
};

static const char *const history[] = {
    "CREATE NODE TABLE P(id INT64 PRIMARY KEY, name STRING DEFAULT 'x', home STRUCT(a INT8[]))",
    "CREATE REL TABLE K(FROM P TO P, w DOUBLE, MANY_TO_ONE)",
    "CREATE INDEX FOR (n:A) ON (n.x)",
    "CREATE (:P {id: 1})-[:K {w: 1.5}]->(:P {id: 2}), (:A:B {x: 1})-[:R]->(:A {x: 'text'})",
    "CHECKPOINT",
    "MATCH (p:P {id: 2}) CREATE (p)-[:K {w: 2.5}]->(:P {id: 3, home: {a: [1]}})",
    "CREATE (:C {d: date('2020-01-01')})",
    "MATCH (a:A)-[r:R]->(b) SET a.y = [1, 2], r.z = 'a text of some length', b:C REMOVE a:B",
    "MATCH (a:A)-[r:R]->(b) DELETE r, b",
    "ALTER TABLE P ADD age INT32 DEFAULT 4",
    "CREATE REL TABLE L(FROM P TO P)",
    "CREATE CONSTRAINT FOR (n:C) REQUIRE n.d IS UNIQUE",
    "DROP TABLE K",
};

static gv_status open_on(gravel_database *database, disk *drive, bool read_only) {
    gv_context context = {.memory = database->memory};
    gv_store_close(database->store);
    database->store = NULL;
    return gv_store_open_in(&context, &drive->folder, read_only, &database->store);
}

static disk *prepare(void) {
    disk *drive = disk_create();
    gravel_database *database = fuzz_open();
    if (open_on(database, drive, false) != GV_OK) {
        abort();
    }
    fuzz_prepare(database, history, GV_COUNT_OF(history));
    disk_abandon(drive, &database->store);
    gravel_database_free(database);
    drive->board = (gv_folder_board){0};
    return drive;
}

/* A mounted table would name a location. */
static bool is_all_native(gv_store *store, gv_context *context) {
    gv_graph *graph;
    if (gv_store_begin(store, context, false, &graph) != GV_OK) {
        return false;
    }
    bool is_native = true;
    GV_EACH (table, gv_graph_catalog(graph)->nodes) {
        is_native &= !*table || !(*table)->origin.location;
    }
    GV_EACH (table, gv_graph_catalog(graph)->rels) {
        is_native &= !*table || !(*table)->origin.location;
    }
    gv_graph_rollback(graph);
    return is_native;
}

/* What passes the check must be readable. */
static void examine(disk *drive) {
    static gravel_database *database;
    database = database ? database : fuzz_open();
    gv_context context = {.memory = database->memory};
    if (open_on(database, drive, true) == GV_OK && is_all_native(database->store, &context) &&
        gv_store_check(database->store, &context) == GV_OK) {
        fuzz_run(database, "MATCH (n) OPTIONAL MATCH (n)-[r]-() RETURN n, r");
    }
    gv_store_close(database->store);
    database->store = NULL;
}

static gv_status add_to_seed(void *seed, gv_context *context, const uint8_t *bytes, size_t size) {
    (void)context;
    gv_buffer *commits = seed;
    gv_buffer_append(commits, bytes, size);
    fuzz_write_file(gv_file_name_make("corpus/commits-", commits->size).text, commits->data, commits->size);
    return GV_OK;
}

void fuzz_log(const uint8_t *data, size_t size) {
    static disk *drive;
    drive = drive ? drive : prepare();
    gv_context context = {.memory = gv_memory_create(0)};
    gv_buffer frame = gv_buffer_make(context.memory);
    gv_log log;
    gv_status status = gv_log_open(&drive->folder, &context, GENERATION, GV_FOLDER_UPDATE, &log);
    if (status == GV_OK && size == 0) {
        status = gv_log_read(&log, &context, UINT64_MAX, add_to_seed, &frame);
    } else if (status == GV_OK) {
        gv_buffer_append(&frame, (char[GV_FRAME_HEADER_SIZE]){0}, GV_FRAME_HEADER_SIZE);
        gv_buffer_append(&frame, data, size);
        status = gv_log_append(&log, &context, &frame);
        status = status == GV_OK ? gv_log_trim(&log, &context) : status;
    }
    if (status != GV_OK) {
        abort();
    }
    gv_buffer_free(&frame);
    gv_memory_release(context.memory);
    examine(drive);
}

void fuzz_manifest(const uint8_t *data, size_t size) {
    static disk *drive;
    drive = drive ? drive : prepare();
    disk_file *file = disk_find(&drive->folder, GV_MANIFEST_NAME)->file;
    uint8_t *body = file->bytes + MANIFEST_HEADER_SIZE;
    if (size == 0) {
        fuzz_write_file("corpus/stored", body, file->size - MANIFEST_HEADER_SIZE);
        return;
    }
    uint64_t checksum = gv_hash_bytes(data, size);
    memcpy(body - sizeof checksum, &checksum, sizeof checksum);
    memcpy(body, data, size);
    file->size = MANIFEST_HEADER_SIZE + size;
    examine(drive);
}
