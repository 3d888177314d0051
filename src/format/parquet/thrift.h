/* Thrift's compact protocol, in which Parquet's footer, page headers and indexes are written. */
#pragma once

#include "value/serial.h"

typedef enum gv_thrift_type {
    GV_THRIFT_STOP,
    GV_THRIFT_TRUE,
    GV_THRIFT_FALSE,
    GV_THRIFT_BYTE,
    GV_THRIFT_I16,
    GV_THRIFT_I32,
    GV_THRIFT_I64,
    GV_THRIFT_DOUBLE,
    GV_THRIFT_BINARY,
    GV_THRIFT_LIST,
    GV_THRIFT_SET,
    GV_THRIFT_MAP,
    GV_THRIFT_STRUCT,
    GV_THRIFT_UUID,
} gv_thrift_type;

/* Reading never passes the end of the bytes. A failure is remembered, and all that is read after it is zero
 * or empty. A value of the wrong type is skipped and reads the same way. */
typedef struct gv_thrift {
    gv_cursor bytes;
    gv_thrift_type type; /* Of the value that comes next. */
    bool failed;
} gv_thrift;

typedef struct gv_thrift_bytes {
    const uint8_t *data; /* NULL if absent. */
    size_t size;
} gv_thrift_bytes;

typedef struct gv_thrift_list {
    uint32_t left;
    gv_thrift_type type;
} gv_thrift_list;

/* For bytes that hold a struct. */
static inline gv_thrift gv_thrift_open(const void *data, size_t size) {
    return (gv_thrift){{data, (const uint8_t *)data + size}, GV_THRIFT_STRUCT};
}

/* Moves to a struct's next field, whose value must then be read or skipped. `*id` starts as 0. */
bool gv_thrift_next_field(gv_thrift *thrift, int *id);
/* A list has no more items than there are bytes left. */
gv_thrift_list gv_thrift_begin_list(gv_thrift *thrift);
bool gv_thrift_next_item(gv_thrift *thrift, gv_thrift_list *list);

int64_t gv_thrift_integer(gv_thrift *thrift);
/* An integer that must lie from 0 to `greatest`. */
int64_t gv_thrift_count(gv_thrift *thrift, int64_t greatest);
bool gv_thrift_boolean(gv_thrift *thrift);
gv_thrift_bytes gv_thrift_binary(gv_thrift *thrift);
void gv_thrift_skip(gv_thrift *thrift);

/* One struct being written. Its fields come in ascending order. */
typedef struct gv_thrift_writer {
    gv_buffer *bytes;
    int last_id;
} gv_thrift_writer;

void gv_thrift_put_integer(gv_thrift_writer *writer, int id, gv_thrift_type type, int64_t integer);
void gv_thrift_put_boolean(gv_thrift_writer *writer, int id, bool boolean);
void gv_thrift_put_binary(gv_thrift_writer *writer, int id, const void *data, size_t size);
gv_thrift_writer gv_thrift_put_struct(gv_thrift_writer *writer, int id);
/* The whole of a union whose chosen field is an empty struct. */
void gv_thrift_put_choice(gv_thrift_writer *writer, int id);
/* The items follow: a struct as a new writer, and others by the two functions below. */
void gv_thrift_put_list(gv_thrift_writer *writer, int id, gv_thrift_type type, size_t count);
void gv_thrift_add_integer(gv_buffer *bytes, int64_t integer);
void gv_thrift_add_binary(gv_buffer *bytes, const void *data, size_t size);
void gv_thrift_end_struct(const gv_thrift_writer *writer);
