/* The scalar functions and operators that need no graph. Each is written once, over values; those that matter
 * for speed also have a kernel over typed vectors, which gives the same answers. */
#pragma once

#include "value/vector.h"

typedef struct gv_call {
    gv_context *context;
    gv_arena *arena; /* For the result. */
    const struct gv_function *function;
    uint32_t argument_count;
    int64_t now;           /* When the statement began, in nanoseconds since 1970. */
    void **cache;          /* One pointer that lasts between calls at one place in a query, on one thread. */
    gv_arena *cache_arena; /* As long-lived as the cache. */
} gv_call;

/* An argument of a kernel. A constant has one row, which stands for all, and is the same at every call that
 * shares a cache. */
typedef struct gv_operand {
    gv_vector vector;
    bool constant;
} gv_operand;

static inline gv_value gv_operand_get(const gv_operand *operand, uint32_t row) {
    return gv_vector_get(&operand->vector, operand->constant ? 0 : row);
}

enum {
    GV_SIGNATURE_ARGUMENTS = 4,
    GV_VARIADIC = UINT8_MAX
};

typedef struct gv_function {
    const char *name; /* "toUpper", "date.truncate", "+", "STARTS WITH". */
    uint8_t least_arguments;
    uint8_t most_arguments;
    /* What each argument may be, besides null; the last one that is set stands for those after it. The binder
     * and the evaluator check this, so `scalar` need not. */
    gv_kinds arguments[GV_SIGNATURE_ARGUMENTS];
    gv_kinds result;
    gv_status (*scalar)(const gv_call *call, const gv_value *arguments, gv_value *result);
    /* Optional. Returns GV_STOP if it has no loop for these types, or if a row fails, which `scalar` then
     * reports. Not every argument is constant, and no constant is null. `result` arrives with only `nulls`
     * set, to the rows that have a null argument; what is computed for those is discarded. */
    gv_status (*kernel)(const gv_call *call, const gv_operand *arguments, uint32_t count, gv_vector *result);
    /* Optional. A type that holds every result for arguments of these types, closer than `result` says. */
    const gv_type *(*result_type)(gv_arena *arena, const gv_type *const *arguments, uint32_t count);
    bool sees_nulls;  /* Otherwise a null argument gives null without a call. */
    bool is_volatile; /* Each call may give another answer. */
    int variant;      /* Tells apart the entries that share code. */
} gv_function;

/* Ignores case; NULL if there is none. The operators are "+", "-", "*", "/", "%", "^", "unary -", "unary +",
 * "IN", "STARTS WITH", "ENDS WITH", "CONTAINS", "=~", "[]" (list or map, index), "[..]" (list, from, to; 0
 * and INT64_MAX stand for bounds left out) and
 * "." (a map or a temporal value, key). */
const gv_function *gv_function_find(const char *name);
/* Every function in turn, for suggestions and listings; NULL past the last. */
const gv_function *gv_function_at(size_t index);

/* Checks the arguments' kinds, handles nulls and calls `scalar`. */
gv_status gv_function_call(const gv_call *call, const gv_value *arguments, gv_value *result);

/* The same for `count` rows, by the kernel where there is one. Arguments of type ANY may be given closer
 * types. */
gv_status gv_function_apply(const gv_call *call, gv_operand *arguments, uint32_t count, gv_vector *result);

/* A type that holds every result for arguments of these types. NULL if memory is refused. */
const gv_type *gv_function_result_type(gv_arena *arena, const gv_function *function,
                                       const gv_type *const *arguments, uint32_t count);

/* What the argument at `index` may be, besides null. */
gv_kinds gv_function_argument_kinds(const gv_function *function, uint32_t index);

/* `=`, `<` and the rest, as functions of two arguments. */
const gv_function *gv_comparison_function(gv_comparison comparison);
