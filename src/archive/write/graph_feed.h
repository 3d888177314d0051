/* The rows of a series, read from one version of a graph. */
#pragma once

#include "archive/write/chunks.h"

/* What the feeds of one export share: the numbers of the nodes and the positions of the edges. */
typedef struct gv_graph_feeds gv_graph_feeds;

/* The ids of the blueprint's tables are the graph's. Everything here lives in the blueprint's arena. */
gv_status gv_graph_feeds_make(gv_context *context, gv_graph *graph, const gv_blueprint *blueprint,
                              gv_graph_feeds **feeds);

/* Values are cast to the series' types. A property that the table lacks is null. */
gv_status gv_graph_feed(gv_graph_feeds *feeds, gv_context *context, const gv_drawn_table *table,
                        gv_series *series, const gv_feed **feed);
