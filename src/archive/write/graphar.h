/* The two steps of writing GraphAr. */
#pragma once

#include "archive/write/style.h"

gv_status gv_graphar_draw(gv_blueprint *blueprint, gv_context *context);
gv_status gv_graphar_describe(const gv_blueprint *blueprint, gv_context *context, gv_target *target);

static inline const char *gv_series_ordering_name(const gv_series *series) {
    return gv_ordering_names[series->direction + (series->ordered ? 0 : 2)];
}
