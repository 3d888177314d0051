/* Arithmetic on numbers. Integers and decimals are exact or fail; a float on either side makes the result a
 * float. */
#pragma once

#include "value/function/function.h"

typedef enum gv_arithmetic {
    GV_ADD,
    GV_SUBTRACT,
    GV_MULTIPLY,
    GV_DIVIDE, /* Integers truncate. Decimals give a float, as few quotients are decimals. */
    GV_REMAINDER,
    GV_POWER, /* Always a float. */
} gv_arithmetic;

/* `result` may be `a`. */
gv_status gv_number_apply(gv_context *context, gv_arithmetic operation, const gv_value *a, const gv_value *b,
                          gv_value *result);

double gv_float_apply(gv_arithmetic operation, double a, double b);

/* The kernel of the binary operators, whose variant is their operation. */
gv_status gv_arithmetic_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                               gv_vector *result);
