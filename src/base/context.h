/* What one thread needs to work on one statement: a budget, helpers, a way to be stopped and a place for its
 * error. Every function that can fail takes one. Two threads never share a context. */
#pragma once

#include <stdatomic.h>

#include "base/memory.h"

/* The first group is the openCypher TCK's. */
typedef enum gv_error_kind {
    GV_SYNTAX_ERROR,
    GV_SEMANTIC_ERROR,
    GV_PARAMETER_MISSING,
    GV_CONSTRAINT_VERIFICATION_FAILED,
    GV_CONSTRAINT_VALIDATION_FAILED,
    GV_ENTITY_NOT_FOUND,
    GV_TYPE_ERROR,
    GV_ARGUMENT_ERROR,
    GV_ARITHMETIC_ERROR,
    GV_PROCEDURE_ERROR,

    GV_SCHEMA_ERROR, /* A table, column or index is missing or in the way. */
    GV_DATA_ERROR,   /* A user's file or stream is malformed. */
    GV_IO_ERROR,
    GV_CORRUPTION_ERROR, /* The database's own files are damaged. */
    GV_TRANSACTION_ERROR,
    GV_LIMIT_ERROR, /* Input past a stated limit. */
    GV_MEMORY_ERROR,
    GV_INTERRUPTED, /* Detail "Interrupted" or "Timeout". */
    GV_USAGE_ERROR, /* The API was called wrongly. */
} gv_error_kind;

enum {
    GV_MESSAGE_SIZE = 1024
};
#define GV_NO_POSITION UINT32_MAX

typedef struct gv_error {
    gv_error_kind kind;
    const char *detail; /* A static CamelCase word, the TCK's where it has one. */
    uint32_t position;  /* A byte offset in the query, or GV_NO_POSITION. */
    char message[GV_MESSAGE_SIZE];
} gv_error;

/* Shared by all threads of a statement and by whoever may stop or watch it. */
typedef struct gv_control {
    atomic_bool interrupted;
    int64_t deadline;            /* On gv_clock_now's clock; 0 for none. */
    _Atomic uint64_t rows_done;  /* Progress: rows that the statement's scans have read. */
    _Atomic uint64_t rows_total; /* An estimate of what they will read; 0 if unknown. */
    /* If set, called now and then from gv_check_interrupt, on the caller's thread only. True interrupts. */
    bool (*poll)(void *state);
    void *poll_state;
    int64_t next_poll;
} gv_control;

typedef struct gv_context {
    gv_memory *memory;
    struct gv_pool *pool; /* NULL runs everything on this thread. */
    gv_control *control;  /* May be NULL. */
    unsigned worker;      /* 0 on the caller's thread; always below gv_pool_size. */
    bool is_helper;       /* This is one of the pool's threads. */
    /* Inside parallel tasks, turns true once one of them has failed. For a task that waits for another. */
    const atomic_bool *failing;
    struct gv_job *job; /* The one whose task is in hand, for gv_spread. */
    gv_error error;
} gv_context;

void gv_error_set(gv_context *context, uint32_t position, gv_error_kind kind, const char *detail,
                  const char *format, ...) GV_PRINTF(5);

/* Record an error and evaluate to GV_FAILED. They are macros so that static analysis sees the status. */
#define gv_fail_at(context, position, ...) (gv_error_set(context, position, __VA_ARGS__), GV_FAILED)
#define gv_fail(context, ...) gv_fail_at(context, GV_NO_POSITION, __VA_ARGS__)

/* Puts a place such as "people.csv, row 7: " before the recorded message. */
void gv_error_prefix(gv_context *context, const char *format, ...) GV_PRINTF(2);

/* Whether `status` is a failure whose recorded error has this detail. */
static inline bool gv_failed_with(const gv_context *context, gv_status status, const char *detail) {
    return status == GV_FAILED && strcmp(context->error.detail, detail) == 0;
}

/* "SyntaxError", "IOError" and so on. */
const char *gv_error_kind_name(gv_error_kind kind);

/* Fails once the statement is interrupted or out of time. Cheap enough to call for every batch. */
gv_status gv_check_interrupt(gv_context *context);

/* Monotonic nanoseconds. */
int64_t gv_clock_now(void);
