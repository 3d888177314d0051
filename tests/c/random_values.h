/* A context for one test, and seeded random values that favour the edges of each kind and collide often. */
#pragma once

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "value/cast.h"
#include "value/number.h"
#include "value/text.h"

#define assert_ok(call) assert_string_equal((call) == GV_OK ? "OK" : context.error.message, "OK")

static gv_context context;
static gv_arena arena;
static uint64_t draws;

static inline int set_up(void **state) {
    (void)state;
    context = (gv_context){.memory = gv_memory_create(GV_GIB)};
    arena = gv_arena_make(context.memory);
    draws = 0;
    return 0;
}

static inline int tear_down(void **state) {
    (void)state;
    gv_arena_free(&arena);
    bool leaked = gv_memory_used(context.memory) != 0;
    gv_memory_release(context.memory);
    return leaked;
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

static inline uint32_t below(size_t limit) {
    return (uint32_t)((gv_hash_word(++draws) >> 32) % limit);
}

#define PICK(array) ((array)[below(GV_COUNT_OF(array))])

static inline const gv_type *type_named(const char *name) {
    const gv_type *type;
    size_t used;
    assert_ok(gv_type_parse(&context, &arena, name, strlen(name), &used, &type));
    assert_int_equal(used, strlen(name));
    return type;
}

static inline gv_value value_of(const char *type, const char *text) {
    gv_value value = gv_text(gv_string_of(text));
    assert_ok(gv_value_cast(&context, &arena, &value, type_named(type), &value));
    return value;
}

static inline const char *literal(const gv_value *value) {
    gv_buffer text = gv_buffer_make(context.memory);
    gv_value_format_literal(&text, value);
    const char *copy = gv_arena_text(&arena, gv_buffer_text(&text), text.size);
    gv_buffer_free(&text);
    return copy;
}

static inline int64_t random_integer(bool tame) {
    static const int64_t edges[] = {INT64_MIN, INT64_MIN + 1,   INT64_MAX,    INT32_MAX,          INT32_MIN,
                                    1LL << 53, (1LL << 53) + 1, -(1LL << 53), 999999999999999999, 150,
                                    1999,      86400000000};
    return tame || below(2) ? (int64_t)below(9) - 3 : PICK(edges);
}

static inline double random_float(bool tame) {
    static const double edges[] = {-0.0, 0.1,    19.99, 0x1p53,   0x1p63,    -0x1p63,
                                   1e38, 1e-300, 1e300, INFINITY, -INFINITY, NAN};
    return tame || below(2) ? (double)random_integer(true) / 2 : PICK(edges);
}

static inline gv_string random_string(void) {
    static const char *const pieces[] = {"a",
                                         "b",
                                         "ab",
                                         "year",
                                         "Z",
                                         " ",
                                         "é",
                                         "ß",
                                         "@[`{",
                                         "aaaaaaaaaaaa",
                                         "the quick brown fox jumps over the lazy dog"};
    const char *text = "";
    for (uint32_t count = below(2) ? below(2) : below(6); count > 0; count--) {
        text = gv_arena_printf(&arena, "%s%s", text, PICK(pieces));
    }
    return gv_string_of(text);
}

static const char *const some_types[] = {
    "BOOLEAN",
    "INT8",
    "INT64",
    "INT64",
    "UINT64",
    "DECIMAL(18, 2)",
    "DECIMAL(9, 0)",
    "DECIMAL(30, 10)",
    "DOUBLE",
    "DOUBLE",
    "STRING",
    "STRING",
    "BLOB",
    "DATE",
    "LOCAL TIME",
    "TIMESTAMP",
    "TIMESTAMP_MS",
    "TIMESTAMP_TZ",
    "ZONED DATETIME",
    "DURATION",
    "UUID",
    "NODE",
    "RELATIONSHIP",
    "INT64[]",
    "STRING[]",
    "ANY[]",
    "MAP",
    "ANY",
};

static inline gv_value random_value(const gv_type *type, bool tame, unsigned depth);

static inline gv_value random_container(const gv_type *type, bool tame, unsigned depth) {
    static const char *const keys[] = {"a", "b", "a key of some length", "d"};
    uint32_t count =
        depth > 2 ? 0 : below(type->id == GV_TYPE_LIST && below(4) == 0 ? 12 : GV_COUNT_OF(keys));
    uint32_t first = below(GV_COUNT_OF(keys));
    gv_value *items = gv_arena_array(&arena, gv_value, count);
    gv_map_entry *entries = gv_arena_array(&arena, gv_map_entry, count);
    for (uint32_t i = 0; i < count; i++) {
        items[i] =
            below(12) ? random_value(type->fields[type->field_count - 1].type, tame, depth + 1) : gv_null();
        entries[i] = (gv_map_entry){gv_string_of(keys[(first + i) % GV_COUNT_OF(keys)]), items[i]};
    }
    return type->id == GV_TYPE_LIST ? gv_list_value(items, count) : gv_map_value(entries, count);
}

/* A tame value is too small to overflow anything. */
static inline gv_value random_value(const gv_type *type, bool tame, unsigned depth) {
    static const char *const moments[] = {"1970-01-01T00:00Z", "1970-01-01T01:00+01:00",
                                          "1970-01-01T00:00:00.000002500Z", "1969-12-31T23:00-01:00"};
    static const char *const durations[] = {"P1D", "PT24H", "P1M", "PT0.001S", "PT-1.5S", "PT0S"};
    gv_value value = gv_null();
    switch (type->id) {
    case GV_TYPE_ANY:
        return random_value(type_named(PICK(some_types)), tame, depth);
    case GV_TYPE_LIST:
    case GV_TYPE_MAP:
        return random_container(type, tame, depth);
    case GV_TYPE_BOOLEAN:
        return gv_boolean(below(2));
    case GV_TYPE_FLOAT64:
        return gv_float(random_float(tame));
    case GV_TYPE_STRING:
    case GV_TYPE_BYTES:
        return (gv_value){.kind = type->id == GV_TYPE_STRING ? GV_STRING : GV_BYTES,
                          .string = random_string()};
    case GV_TYPE_DECIMAL128:
        return gv_decimal(random_integer(tame) * gv_power_of_ten(9 + below(2)), type->scale);
    case GV_TYPE_DATETIME:
        return value_of("ZONED DATETIME", PICK(moments));
    case GV_TYPE_DURATION:
        return value_of("DURATION", PICK(durations));
    case GV_TYPE_UUID:
        return (gv_value){.kind = GV_UUID, .uuid = {(uint8_t)below(2), [15] = (uint8_t)below(2)}};
    case GV_TYPE_RELATIONSHIP:
        return gv_rel_value((gv_rel){below(2), below(2), below(2), below(2)});
    case GV_TYPE_LOCAL_TIME:
        return gv_type_decode(type, below(4));
    default:
        do {
            value =
                gv_type_decode(type, random_integer(tame || type->id == GV_TYPE_DATE || type->scale == 3));
        } while (!gv_type_holds(type, &value));
        return value;
    }
}

static inline gv_vector random_vector(const gv_type *type, uint32_t count, bool nullable, bool tame) {
    gv_vector vector;
    assert_ok(gv_vector_allocate(&arena, type, count, &vector));
    assert_ok(nullable ? gv_vector_allow_nulls(&arena, &vector, count) : GV_OK);
    gv_value value = gv_null();
    uint32_t run = below(4) ? 1 : 20;
    for (uint32_t row = 0; row < count; row++) {
        if (row % run == 0) {
            value = nullable && below(5) == 0 ? gv_null() : random_value(type, tame, 0);
        }
        assert_true(gv_vector_put(&vector, row, &value));
    }
    return vector;
}
