/* Temporal functions over columns of dates and timestamps, whose words need no zone rules. Each is a kernel
 * as value/function/function.h describes. */
#pragma once

#include "value/function/function.h"

/* date(), localdatetime() and datetime() of such a column. */
gv_status gv_temporal_select_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                    gv_vector *result);
/* Their truncate(), to a constant unit. */
gv_status gv_temporal_truncate_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                      gv_vector *result);
/* datetime.fromepochmillis(). */
gv_status gv_temporal_epoch_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                   gv_vector *result);
/* `value.key`, for a constant key. */
gv_status gv_temporal_component_kernel(const gv_call *call, const gv_operand *arguments, uint32_t count,
                                       gv_vector *result);
