/* The small pieces of which the manifest and the log's records are made. */
#pragma once

#include "value/serial.h"

/* Bytes with their size before them. NULL `data` is kept apart from none. */
void gv_wire_put_bytes(gv_buffer *bytes, const void *data, size_t size);
/* `text` may be NULL. */
void gv_wire_put_text(gv_buffer *bytes, const char *text);

/* A failure is remembered, and reads after it give zeros and empty texts, so that a run of them needs one
 * check. What is read borrows from the bytes and from the arena. */
typedef struct gv_wire {
    gv_context *context;
    gv_arena *arena;
    gv_cursor cursor;
    gv_status status;
} gv_wire;

/* Records a failure, unless one came before it. */
void gv_wire_note(gv_wire *wire, gv_status status);
void gv_wire_require(gv_wire *wire, bool sound);

/* Two flags in one number. With the second false, it is the same as the first alone. */
void gv_wire_put_flags(gv_buffer *bytes, bool first, bool second);
void gv_wire_flags(gv_wire *wire, bool *first, bool *second);

uint64_t gv_wire_number(gv_wire *wire);
uint32_t gv_wire_at_most(gv_wire *wire, uint32_t most);
bool gv_wire_flag(gv_wire *wire);
/* Of things that take at least a byte each, so that a damaged count allocates nothing huge. */
uint32_t gv_wire_count(gv_wire *wire);
const void *gv_wire_bytes(gv_wire *wire, size_t *size);
const char *gv_wire_optional_text(gv_wire *wire);
const char *gv_wire_text(gv_wire *wire);
gv_value gv_wire_value(gv_wire *wire);
const gv_type *gv_wire_type(gv_wire *wire);
/* Zeroed room for what is about to be read. If that is refused, `*count` becomes 0. */
void *gv_wire_array(gv_wire *wire, uint32_t *count, size_t item_size);
