/* What the files of this folder share: each defines one family of functions as a table. */
#pragma once

#include "value/function/function.h"
#include "value/number.h"
#include "value/text.h"

typedef struct gv_family {
    const gv_function *functions;
    size_t count;
} gv_family;

extern const gv_family gv_access_family;
extern const gv_family gv_arithmetic_family;
extern const gv_family gv_conversion_family;
extern const gv_family gv_list_family;
extern const gv_family gv_math_family;
extern const gv_family gv_membership_family;
extern const gv_family gv_path_family;
extern const gv_family gv_regex_family;
extern const gv_family gv_search_family;
extern const gv_family gv_string_family;

/* Short names for the tables. */
#define BOOLEANS GV_KINDS(GV_BOOLEAN)
#define INTEGERS GV_KINDS(GV_INTEGER)
#define FLOATS GV_KINDS(GV_FLOAT)
#define NUMBERS GV_NUMBER_KINDS
#define STRINGS GV_KINDS(GV_STRING)
#define LISTS GV_KINDS(GV_LIST)
#define PATHS GV_KINDS(GV_PATH)
#define ANYTHING GV_ALL_KINDS

/* Gives a kernel's result its type and its room, and leaves its nulls. */
static inline gv_status gv_kernel_result(const gv_call *call, const gv_type *type, uint32_t count,
                                         gv_vector *result) {
    uint8_t *nulls = result->nulls;
    GV_TRY(gv_vector_allocate(call->arena, type, count, result));
    result->nulls = nulls;
    return GV_OK;
}

/* The nearest floats to an operand's numbers, and whether none was rounded. GV_STOP for other types. */
gv_status gv_operand_floats(gv_arena *arena, const gv_operand *operand, uint32_t count, const double **reals,
                            bool *exact);

/* A `result_type` for functions that return an item of their first argument, and for those that return some
 * of its items. */
const gv_type *gv_list_item_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count);
const gv_type *gv_sublist_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count);

/* A list of `count` items for the caller to fill. */
gv_status gv_list_allocate(const gv_call *call, gv_uint128 count, gv_value **items, gv_value *list);
/* The scalar of coll.distinct(): the first of each set of equivalent items, in their order. */
gv_status gv_list_distinct(const gv_call *call, const gv_value *arguments, gv_value *result);

typedef struct gv_choice {
    const char *name;
    int value;
} gv_choice;

/* The choice that a string argument names, ignoring case. The choices end with a NULL name. */
gv_status gv_argument_choice(const gv_call *call, const gv_value *argument, const gv_choice *choices,
                             int *value);

#define gv_fail_overflow(context, ...) gv_fail(context, GV_ARITHMETIC_ERROR, "IntegerOverflow", __VA_ARGS__)
#define gv_fail_range(call, ...) gv_fail((call)->context, GV_ARGUMENT_ERROR, "NumberOutOfRange", __VA_ARGS__)
#define gv_fail_argument(call, ...)                                                                          \
    gv_fail((call)->context, GV_ARGUMENT_ERROR, "InvalidArgumentValue", __VA_ARGS__)
#define gv_fail_type(call, ...) gv_fail((call)->context, GV_TYPE_ERROR, "InvalidArgumentType", __VA_ARGS__)
