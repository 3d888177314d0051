/* Gravel, an embedded graph database. This is its whole C interface.
 *
 * Errors. A function that can fail returns a gravel_error, which the caller frees, or NULL on success. Its
 * outputs are set only on success.
 *
 * Ownership. What a function creates belongs to the caller until the matching `free`, which accepts NULL.
 * Handles may be freed in any order. What a getter returns is borrowed from its handle. Arguments are only
 * borrowed for the call, unless a comment says otherwise. Text is UTF-8.
 *
 * Threads. Any thread may use any handle, and several may at once, except an arena or a stream. No handle may
 * be used during or after its `free`. A forked child cannot use its parent's databases and gets an error; it
 * can open its own. */
#ifndef GRAVEL_H
#define GRAVEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GRAVEL_API __attribute__((visibility("default")))
#define GRAVEL_CHECKED GRAVEL_API __attribute__((warn_unused_result))

/* The Arrow C data and stream interfaces, whose layout and guards are fixed by Arrow's specification. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* Such as "0.1.0". */
GRAVEL_API const char *gravel_version(void);

/* ---- Errors ---- */

typedef struct gravel_error {
    const char *kind;    /* "SyntaxError", "IOError" and so on; the openCypher TCK's word where it has one. */
    const char *phase;   /* "compile time" or "runtime". */
    const char *detail;  /* Such as "UndefinedVariable". */
    const char *message; /* For people. With a place in the query, it ends by showing that line. */
    uint32_t line;       /* In the query, from 1; 0 if the error has no place there. */
    uint32_t column;     /* In characters, from 1. */
} gravel_error;

/* For a callback to return. Never NULL. */
GRAVEL_API gravel_error *gravel_error_create(const char *message);
GRAVEL_API void gravel_error_free(gravel_error *error);

/* ---- Databases and connections ---- */

typedef struct gravel_database gravel_database;
typedef struct gravel_connection gravel_connection;

/* All zeros gives the defaults. */
typedef struct gravel_database_options {
    bool read_only;        /* Shares the folder with other readers and with one writer, in any process. */
    unsigned threads;      /* By default, the processors that this process may use. */
    uint64_t memory_limit; /* In bytes. By default, 80% of what the machine or the container has. */
} gravel_database_options;

/* Reads "4096", "512MB" or "1.5GiB". */
GRAVEL_API bool gravel_parse_size(const char *text, uint64_t *bytes);

/* Whether gravel_database_open would take a location for a graph archive. Contacts no server. */
GRAVEL_API bool gravel_is_archive(const char *location);

/* `path` is a folder that is new, empty or a database; NULL keeps the database in memory. Read-only, it may
 * also be the path or the URL of a graph archive, which is then mounted. `options` may be NULL. */
GRAVEL_CHECKED gravel_error *gravel_database_open(const char *path, const gravel_database_options *options,
                                                  gravel_database **database);
/* Closes its connections and streams and gives up the folder. Results stay readable. Does nothing the second
 * time, and fails only inside a callback of one of its own statements. */
GRAVEL_CHECKED gravel_error *gravel_database_close(gravel_database *database);
/* Closes it first. */
GRAVEL_API void gravel_database_free(gravel_database *database);
/* The bytes now charged to the memory limit, results included. */
GRAVEL_API uint64_t gravel_database_memory_used(const gravel_database *database);

/* A connection runs one statement at a time; threads that share one take turns, and share its transaction. */
GRAVEL_CHECKED gravel_error *gravel_connection_open(gravel_database *database,
                                                    gravel_connection **connection);
/* Interrupts its statement and rolls back its transaction. Otherwise as gravel_database_close. */
GRAVEL_CHECKED gravel_error *gravel_connection_close(gravel_connection *connection);
/* Closes it first. */
GRAVEL_API void gravel_connection_free(gravel_connection *connection);
GRAVEL_API bool gravel_connection_is_open(const gravel_connection *connection);
/* True from BEGIN until COMMIT or ROLLBACK. */
GRAVEL_API bool gravel_connection_in_transaction(const gravel_connection *connection);
/* Makes the running statement and the open streams fail with kind "Interrupted". Safe in a signal handler. */
GRAVEL_API void gravel_connection_interrupt(gravel_connection *connection);

/* Changes how the connection runs statements, never what they answer. For tests and for finding faults.
 *
 *   optimizer    "true" or "false"   whether patterns are reordered and shortcuts taken
 *   parallel     "true" or "false"   whether the database's other threads help
 *   simd         "true" or "false"   whether vector instructions are used; for the whole process
 *   distortion   "0" or a seed       false table sizes for the planner, which lead it to unusual plans
 *   batch_rows   "1" to "2048"       the rows that operators hand on at a time */
GRAVEL_CHECKED gravel_error *gravel_connection_configure(gravel_connection *connection, const char *name,
                                                         const char *value);

/* ---- Values ---- */

typedef enum gravel_kind {
    GRAVEL_NULL,
    GRAVEL_BOOLEAN,
    GRAVEL_INTEGER,
    GRAVEL_FLOAT,
    GRAVEL_DECIMAL,
    GRAVEL_STRING,
    GRAVEL_BYTES,
    GRAVEL_UUID,
    GRAVEL_DATE,
    GRAVEL_LOCAL_TIME,
    GRAVEL_TIME,
    GRAVEL_LOCAL_DATETIME,
    GRAVEL_DATETIME,
    GRAVEL_DURATION,
    GRAVEL_LIST,
    GRAVEL_MAP,
    /* These three come only from queries, and read as maps with exactly these entries, in this order. */
    GRAVEL_NODE,         /* element_id, labels, properties */
    GRAVEL_RELATIONSHIP, /* element_id, type, start, end (element ids), properties */
    GRAVEL_PATH,         /* nodes, relationships */
} gravel_kind;

/* One Cypher value. It is copied by assignment and never freed: it borrows its text and its items from a
 * result, an arena or whoever made it. All zeros is null. */
typedef union gravel_value {
    unsigned char opaque[24];
    uint64_t alignment;
} gravel_value;

/* A key and a value, made by gravel_entry. */
typedef union gravel_map_entry {
    unsigned char opaque[40];
    uint64_t alignment;
} gravel_map_entry;

/* The parts of a temporal value. Those that its kind lacks are 0. */
typedef struct gravel_temporal {
    int32_t year;        /* The local date, in the proleptic Gregorian calendar. */
    int32_t month;       /* From 1. */
    int32_t day;         /* From 1. */
    int64_t months;      /* Of a duration. */
    int64_t days;        /* Of a duration. */
    int64_t seconds;     /* Of a duration; otherwise since midnight on the local clock. */
    int32_t nanoseconds; /* From 0 to 999,999,999. */
    int32_t offset;      /* Seconds ahead of UTC. */
    const char *zone;    /* A datetime's IANA zone, or NULL. Read from a value, it lasts for ever. */
} gravel_temporal;

/* Memory for values, freed all at once. For one thread at a time. */
typedef struct gravel_arena gravel_arena;

/* NULL if out of memory. */
GRAVEL_API gravel_arena *gravel_arena_create(gravel_database *database);
/* Aligned for any type. NULL if out of memory. */
GRAVEL_API void *gravel_arena_allocate(gravel_arena *arena, size_t size);
/* Forgets the contents, and keeps some memory for the next use. */
GRAVEL_API void gravel_arena_reset(gravel_arena *arena);
GRAVEL_API void gravel_arena_free(gravel_arena *arena);

/* Making values. These borrow what they are given. A statement refuses text that is not UTF-8, a repeated
 * key, anything longer than 2^31 - 1, and nesting deeper than GRAVEL_NESTING_LIMIT. */
#define GRAVEL_NESTING_LIMIT 128
GRAVEL_API gravel_value gravel_null(void);
GRAVEL_API gravel_value gravel_boolean(bool boolean);
GRAVEL_API gravel_value gravel_integer(int64_t integer);
GRAVEL_API gravel_value gravel_float(double real);
GRAVEL_API gravel_value gravel_string(const char *text, size_t length);
GRAVEL_API gravel_value gravel_bytes(const void *data, size_t size);
GRAVEL_API gravel_value gravel_list(const gravel_value *items, size_t count);
GRAVEL_API gravel_map_entry gravel_entry(const char *key, size_t length, gravel_value value);
GRAVEL_API gravel_value gravel_map(const gravel_map_entry *entries, size_t count);
/* A value of one of the six temporal kinds. With a zone, the offset only chooses between the two instants of
 * a repeated hour. */
GRAVEL_CHECKED gravel_error *gravel_value_from_temporal(gravel_arena *arena, gravel_kind kind,
                                                        const gravel_temporal *parts, gravel_value *value);
/* A decimal, a UUID or a temporal value, from the text that gravel_value_format gives. */
GRAVEL_CHECKED gravel_error *gravel_value_parse(gravel_arena *arena, gravel_kind kind, const char *text,
                                                size_t length, gravel_value *value);

/* Reading values. Asked of another kind, or past the end, each gives zero or NULL. */
GRAVEL_API gravel_kind gravel_value_kind(const gravel_value *value);
GRAVEL_API bool gravel_value_boolean(const gravel_value *value);
GRAVEL_API int64_t gravel_value_integer(const gravel_value *value);
GRAVEL_API double gravel_value_float(const gravel_value *value);
/* A string, bytes, or the 16 bytes of a UUID. Not ended by a NUL, and may point into `*value` itself. */
GRAVEL_API const char *gravel_value_data(const gravel_value *value, size_t *size);
GRAVEL_API gravel_temporal gravel_value_temporal(const gravel_value *value);
/* These three read a list or a map. The items of a list lie end to end. */
GRAVEL_API size_t gravel_value_count(const gravel_value *value);
GRAVEL_API const gravel_value *gravel_value_item(const gravel_value *value, size_t index);
GRAVEL_API const char *gravel_value_key(const gravel_value *value, size_t index, size_t *length);
/* What toString() gives, with lists, maps and entities as Cypher literals. The text is in the arena and is
 * ended by a NUL; NULL if out of memory. */
GRAVEL_API const char *gravel_value_format(gravel_arena *arena, const gravel_value *value, size_t *length);

/* ---- Statements and results ---- */

typedef struct gravel_result gravel_result;

typedef struct gravel_parameter {
    const char *name; /* Without the `$`. */
    gravel_value value;
    /* If set, the parameter is a source for LOAD FROM or COPY. The call releases it, even on failure. Its
     * callbacks may be called on any thread, one at a time. */
    struct ArrowArrayStream *stream;
} gravel_parameter;

typedef struct gravel_progress {
    uint64_t rows;       /* Read so far by the statement's scans. */
    uint64_t total_rows; /* An estimate of what they will read; 0 if there is none. */
} gravel_progress;

/* All zeros gives the defaults. */
typedef struct gravel_execute_options {
    const gravel_parameter *parameters;
    size_t parameter_count;
    double timeout; /* In seconds; 0 for none. */
    bool read_only; /* Refuses a statement that would change the graph. */
    /* Called on the calling thread about 20 times a second, once the call has lasted that long. Returning
     * true interrupts the statement. */
    bool (*watch)(void *state, const gravel_progress *progress);
    void *watch_state;
    const struct gravel_task *task; /* If set, only this part of the query is run. */
} gravel_execute_options;

/* Runs one statement. Outside a transaction, it has applied whole and is on disk when this returns, or has
 * changed nothing. `options` may be NULL, and so may `result` if the rows are not wanted. */
GRAVEL_CHECKED gravel_error *gravel_execute(gravel_connection *connection, const char *query,
                                            const gravel_execute_options *options, gravel_result **result);

/* Verifies every checksum and invariant of the latest commit, and all of each mounted archive. Of `options`,
 * takes the timeout and `watch`. */
GRAVEL_CHECKED gravel_error *gravel_check(gravel_connection *connection,
                                          const gravel_execute_options *options);

/* For splitting a script: the length of its first statement with the semicolon; 0 if no semicolon ends one.
 */
GRAVEL_API size_t gravel_statement_length(const char *script, size_t length);
/* Whether text holds nothing but white space, comments and semicolons. */
GRAVEL_API bool gravel_statement_is_empty(const char *text, size_t length);
/* Whether a statement may hold a credential, and so should be kept out of logs and histories. */
GRAVEL_API bool gravel_statement_is_secret(const char *text, size_t length);

/* A result holds all its rows and never changes. */
GRAVEL_API void gravel_result_free(gravel_result *result);
GRAVEL_API size_t gravel_result_column_count(const gravel_result *result);
/* NULL past the last. */
GRAVEL_API const char *gravel_result_column_name(const gravel_result *result, size_t column);
GRAVEL_API uint64_t gravel_result_row_count(const gravel_result *result);
/* Null outside the result. */
GRAVEL_API gravel_value gravel_result_value(const gravel_result *result, uint64_t row, size_t column);
/* Fills a value for each column. False past the last row. */
GRAVEL_API bool gravel_result_row(const gravel_result *result, uint64_t row, gravel_value *values);
/* Fills up to `count` values of one column, from `first_row` on, and says how many. */
GRAVEL_API size_t gravel_result_column(const gravel_result *result, size_t column, uint64_t first_row,
                                       size_t count, gravel_value *values);
/* Labels, types and properties that the statement named and the graph lacks. NULL past the last. */
GRAVEL_API const char *gravel_result_warning(const gravel_result *result, size_t index);
/* Gives the name of a counter, such as "nodes_created", and sets its count. NULL past the last. */
GRAVEL_API const char *gravel_result_counter(const gravel_result *result, size_t index, uint64_t *count);
/* The caller releases the stream and its arrays, which may outlive the result and the database. */
GRAVEL_CHECKED gravel_error *gravel_result_to_arrow(gravel_result *result, struct ArrowArrayStream *stream);
/* Writes the rows as COPY TO would, in a format such as "csv", "json" or "jsonl". */
GRAVEL_CHECKED gravel_error *gravel_result_write(gravel_result *result, const char *format, FILE *file);

/* These three give HTML that lasts as long as the arena. The first is a table of at most `row_limit` rows. */
GRAVEL_CHECKED gravel_error *gravel_result_tabulate(const gravel_result *result, uint64_t row_limit,
                                                    gravel_arena *arena, const char **html);
/* A page that works offline, and draws the first `limit` nodes and relationships in the rows. */
GRAVEL_CHECKED gravel_error *gravel_result_draw(const gravel_result *result, uint64_t limit,
                                                gravel_arena *arena, const char **html);
/* The same for the graph's tables. */
GRAVEL_CHECKED gravel_error *gravel_connection_draw_schema(gravel_connection *connection, gravel_arena *arena,
                                                           const char **html);
/* About as many as a browser draws smoothly. */
#define GRAVEL_DRAWING_LIMIT 3000

/* ---- Streams ---- */

/* A statement whose rows are made as they are read, as Arrow struct arrays. For one thread at a time. */
typedef struct gravel_stream gravel_stream;

/* A query that only reads gets a snapshot of its own, takes bounded memory, and leaves the connection free.
 * Any other statement, and any inside a transaction, runs to its end first. The timeout covers the stream's
 * whole life, and `watch` is called while a call on the stream waits. */
GRAVEL_CHECKED gravel_error *gravel_stream_open(gravel_connection *connection, const char *query,
                                                const gravel_execute_options *options,
                                                gravel_stream **stream);
/* The caller releases the schema. */
GRAVEL_CHECKED gravel_error *gravel_stream_schema(gravel_stream *stream, struct ArrowSchema *schema);
/* The caller releases the array. After the last one, its `release` is NULL. */
GRAVEL_CHECKED gravel_error *gravel_stream_next(gravel_stream *stream, struct ArrowArray *array);
/* Stops the query if it is still running. */
GRAVEL_API void gravel_stream_free(gravel_stream *stream);
/* Takes over the stream, and makes it an Arrow one. */
GRAVEL_API void gravel_stream_to_arrow(gravel_stream *stream, struct ArrowArrayStream *arrow);

/* ---- Running a query in many processes ----
 *
 * A scheduler such as Spark splits a query into stages, and runs each stage as tasks, in processes that have
 * mounted the same archive. All are given the same text and parameters. The last stage gives the query's
 * rows. Any other gives a table of `bucket` (a 64-bit integer) and `rows` (bytes), and all of it that is for
 * one bucket must reach the same task of the next stage. */

/* The name of the parameter whose stream is a task's input. */
#define GRAVEL_INPUT "#input"

typedef struct gravel_stages {
    uint32_t count;
    bool ends_in_one_task; /* The last stage is exactly one task, which runs even if it has no input. */
    uint64_t fingerprint;
    /* The query's columns, which the caller releases. If their types depend on the values, `release` is NULL.
     */
    struct ArrowSchema schema;
} gravel_stages;

typedef struct gravel_task {
    uint32_t stage;        /* From 0. */
    uint64_t fingerprint;  /* A task that plans the query differently fails with detail "PlanMismatch". */
    uint32_t bucket_count; /* The same in all tasks of a stage. */
    /* In stage 0, it scans each table from first / whole of its length up to end / whole. */
    uint64_t first;
    uint64_t end;
    uint64_t whole;
} gravel_task;

/* Runs nothing. A query that cannot be split fails with detail "CannotSplit", and says why. */
GRAVEL_CHECKED gravel_error *gravel_split(gravel_connection *connection, const char *query,
                                          const gravel_execute_options *options, gravel_stages *stages);

/* ---- Extending a database ----
 *
 * Each `register` copies its structure and text, and hides an earlier one of the same name. Callbacks run on
 * any thread, and several at once for different statements or files. `release` may be NULL; it is called
 * once, when the database closes or the registration fails. */

/* Where a procedure's rows go. */
typedef struct gravel_rows gravel_rows;

/* Copies a value for each output. False means that the procedure should return now, without an error. */
GRAVEL_API bool gravel_rows_add(gravel_rows *rows, const gravel_value *values, size_t count);

typedef struct gravel_procedure {
    const char *signature; /* Such as "my.proc(x :: INTEGER?) :: (out :: STRING?)". */
    gravel_error *(*call)(void *state, const gravel_value *arguments, size_t count, gravel_rows *rows);
    void (*release)(void *state);
    void *state;
} gravel_procedure;

GRAVEL_CHECKED gravel_error *gravel_register_procedure(gravel_database *database,
                                                       const gravel_procedure *procedure);

typedef enum gravel_path_kind {
    GRAVEL_PATH_MISSING,
    GRAVEL_PATH_FILE,
    GRAVEL_PATH_FOLDER,
} gravel_path_kind;

/* Where a folder's entries go. */
typedef struct gravel_listing gravel_listing;

/* `path` is whole and starts as the folder's does. False if out of memory. */
GRAVEL_API bool gravel_listing_add(gravel_listing *listing, const char *path, uint64_t size, bool is_folder);

/* Paths come whole, with their scheme. */
typedef struct gravel_file_system {
    const char *scheme;
    gravel_error *(*inspect)(void *state, const char *path, gravel_path_kind *kind);
    /* What is in a folder; with `recursive`, all the files below it. A missing folder is empty. */
    gravel_error *(*list)(void *state, const char *folder, bool recursive, gravel_listing *listing);
    /* `version` is any number that differs once the file has changed. */
    gravel_error *(*open)(void *state, const char *path, void **file, uint64_t *size, uint64_t *version);
    /* Fills all of `into`. Several threads may read one file at once. */
    gravel_error *(*read)(void *file, uint64_t offset, size_t size, void *into);
    void (*close_file)(void *file);

    /* These six are all NULL in a file system that is only read. An output appears under its name on
     * `commit`; closed without one, it leaves nothing. */
    gravel_error *(*create)(void *state, const char *path, void **output);
    gravel_error *(*write)(void *output, const void *data, size_t size);
    gravel_error *(*commit)(void *output);
    void (*close_output)(void *output);
    gravel_error *(*make_folder)(void *state, const char *path);
    /* A file or an empty folder. */
    gravel_error *(*remove)(void *state, const char *path);

    void (*release)(void *state);
    void *state;
} gravel_file_system;

GRAVEL_CHECKED gravel_error *gravel_register_file_system(gravel_database *database,
                                                         const gravel_file_system *system);

/* The file, on whatever file system, that a format reads or writes. */
typedef struct gravel_file gravel_file;

GRAVEL_API uint64_t gravel_file_size(const gravel_file *file);
/* Fills all of `into`. Several threads may read at once. */
GRAVEL_CHECKED gravel_error *gravel_file_read(gravel_file *file, uint64_t offset, size_t size, void *into);
GRAVEL_CHECKED gravel_error *gravel_file_append(gravel_file *file, const void *data, size_t size);

/* `options` names the statement options that the format takes. Its callbacks get their `values` as text, in
 * the same order, with NULL for those not given. */
typedef struct gravel_format {
    const char *name;
    const char *const *suffixes; /* Such as ".orc". Ended by NULL. */
    const char *const *options;  /* Ended by NULL. May be NULL. */
    /* May be NULL. The file lasts until the stream is released. */
    gravel_error *(*read)(void *state, gravel_file *file, const char *const *values,
                          struct ArrowArrayStream *stream);

    /* These four are all NULL in a format that is only read. The file lasts until `close_writer`. Arrays come
     * in order. The callee may move the schema or an array; otherwise the caller releases it. */
    gravel_error *(*open_writer)(void *state, gravel_file *file, const char *const *values,
                                 struct ArrowSchema *schema, void **writer);
    gravel_error *(*write)(void *writer, struct ArrowArray *array);
    gravel_error *(*finish)(void *writer);
    void (*close_writer)(void *writer);

    void (*release)(void *state);
    void *state;
} gravel_format;

GRAVEL_CHECKED gravel_error *gravel_register_format(gravel_database *database, const gravel_format *format);

#ifdef __cplusplus
}
#endif

#endif
