/* EXPORT DATABASE: one version of a graph, written as an archive. */
#pragma once

#include "archive/write/blueprint.h"

/* Fills in a blueprint that has no tables yet, and writes all its files. The caller finishes the target. */
gv_status gv_archive_export(gv_context *context, gv_graph *graph, gv_blueprint *blueprint, gv_target *target);

/* Only draws the tables of a graph that has no rows, for those of stacks.h. */
gv_status gv_archive_draw_empty(gv_context *context, const gv_graph *graph, gv_blueprint *blueprint);
