/* Reading an algorithm's options. One that is null is as if left out, but a null source reaches nothing. */
#include "exec/algorithm/request.h"

#include <float.h>
#include <limits.h>

#include "base/options.h"
#include "value/cast.h"
#include "value/number.h"
#include "value/text.h"

typedef struct request {
    gv_subgraph *subgraph;
    gv_map map;
    gv_options names; /* Of the map's entries, in order. */
    gv_choice labels;
    gv_choice types;
    const char *weight;
    const gv_value *source;
} request;

static const gv_value *take_even_null(request *self, const char *name) {
    const gv_option *option = gv_options_take(&self->names, name);
    return option ? &self->map.entries[option - self->names.items].value : NULL;
}

static const gv_value *take(request *self, const char *name) {
    const gv_value *value = take_even_null(self, name);
    return value && value->kind != GV_NULL ? value : NULL;
}

static gv_status refuse(const request *self, const char *name, const char *expected, const gv_value *value) {
    gv_context *context = self->subgraph->context;
    return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidOption", "Option '%s' must be %s, not %s", name,
                   expected, gv_value_excerpt(context->memory, value).text);
}

static gv_status read_name(const request *self, const char *option, const gv_value *value,
                           const char **name) {
    if (value->kind != GV_STRING || memchr(gv_string_data(&value->string), '\0', value->string.length)) {
        return refuse(self, option, "a name in quotes", value);
    }
    GV_NEED(*name =
                gv_arena_text(self->subgraph->arena, gv_string_data(&value->string), value->string.length));
    return GV_OK;
}

/* A lone value stands for a list of one. */
static gv_list as_list(const gv_value *value) {
    return value->kind == GV_LIST ? value->list : (gv_list){value, 1};
}

static gv_status take_choice(request *self, const char *name, gv_choice *choice) {
    const gv_value *value = take(self, name);
    if (!value) {
        return GV_OK;
    }
    gv_list list = as_list(value);
    *choice = (gv_choice){gv_arena_array(self->subgraph->arena, const char *, list.count), list.count};
    GV_NEED(choice->items);
    for (uint32_t i = 0; i < list.count; i++) {
        GV_TRY(read_name(self, name, &list.items[i], &choice->items[i]));
    }
    return GV_OK;
}

static gv_status take_count(request *self, const char *name, bool may_be_zero, uint64_t *count) {
    const gv_value *value = take(self, name);
    if (value && (value->kind != GV_INTEGER || value->integer < !may_be_zero)) {
        return refuse(self, name, may_be_zero ? "an integer that is not negative" : "a positive integer",
                      value);
    }
    *count = value ? (uint64_t)value->integer : *count;
    return GV_OK;
}

static gv_status take_real(request *self, const char *name, bool is_fraction, double *real) {
    const gv_value *value = take(self, name);
    if (!value) {
        return GV_OK;
    }
    *real = gv_is_number(value) ? gv_number_to_float(value) : -1;
    if (*real >= 0 && *real <= (is_fraction ? 1 : DBL_MAX)) {
        return GV_OK;
    }
    return refuse(self, name, is_fraction ? "a number from 0 to 1" : "a finite number that is not negative",
                  value);
}

static gv_status take_heading(request *self, bool may_be_directed, gv_heading *heading) {
    const gv_value *value = take(self, "directed");
    if (value && (value->kind != GV_BOOLEAN || (value->boolean && !may_be_directed))) {
        return refuse(self, "directed",
                      may_be_directed ? "true or false" : "false for an algorithm that ignores direction",
                      value);
    }
    *heading = (value ? value->boolean : may_be_directed) ? GV_OUTWARD : GV_EITHER_WAY;
    return GV_OK;
}

static gv_status take_all(request *self, unsigned taken, gv_algorithm_settings *settings) {
    GV_TRY(take_choice(self, "labels", &self->labels));
    GV_TRY(take_choice(self, "types", &self->types));
    uint64_t concurrency = UINT_MAX;
    GV_TRY(take_count(self, "concurrency", false, &concurrency));
    self->subgraph->concurrency = (unsigned)GV_MIN(concurrency, UINT_MAX);
    if (taken & (GV_TAKES_DIRECTED | GV_IGNORES_DIRECTION)) {
        GV_TRY(take_heading(self, taken & GV_TAKES_DIRECTED, &settings->heading));
    }
    const gv_value *weight = taken & GV_TAKES_WEIGHT ? take(self, "weight") : NULL;
    GV_TRY(weight ? read_name(self, "weight", weight, &self->weight) : GV_OK);
    self->source = taken & GV_TAKES_SOURCE ? take_even_null(self, "source") : NULL;
    if (taken & GV_TAKES_ITERATIONS) {
        GV_TRY(take_count(self, "max_iterations", true, &settings->max_iterations));
    }
    if (taken & GV_TAKES_DAMPING) {
        GV_TRY(take_real(self, "damping_factor", true, &settings->damping_factor));
        GV_TRY(take_real(self, "tolerance", false, &settings->tolerance));
    }
    if (taken & GV_TAKES_RESOLUTION) {
        GV_TRY(take_real(self, "resolution", false, &settings->resolution));
        GV_TRY(take_real(self, "threshold", false, &settings->threshold));
    }
    GV_TRY(taken & GV_TAKES_K ? take_count(self, "k", true, &settings->least_core) : GV_OK);
    return gv_options_check_all_taken(self->subgraph->context, &self->names);
}

/* A key may also be given as its text. */
static gv_status find_in_table(const gv_subgraph *subgraph, const gv_node_table *table, gv_value key,
                               uint32_t *vertex) {
    *vertex = GV_NO_VERTEX;
    if (table->key_column == GV_NO_COLUMN) {
        return GV_OK;
    }
    if (key.kind == GV_STRING) {
        gv_value text = key;
        gv_status status = gv_value_cast(subgraph->context, subgraph->arena, &text,
                                         table->columns.items[table->key_column].type, &key);
        if (status != GV_OK) {
            return status == GV_FAILED ? GV_OK : status;
        }
    }
    gv_vector keys;
    gv_found found;
    GV_TRY(gv_vector_repeat(subgraph->arena, &key, 1, &keys));
    GV_TRY(gv_graph_find_nodes(subgraph->graph, subgraph->context, subgraph->arena, table->id,
                               table->key_column, &keys, 1, &found));
    *vertex = found.count > 0 ? gv_subgraph_vertex(subgraph, found.nodes[0]) : GV_NO_VERTEX;
    return GV_OK;
}

static gv_status find_source(const gv_subgraph *subgraph, const gv_value *source, uint32_t *vertex) {
    gv_context *context = subgraph->context;
    if (source->kind == GV_NODE) {
        *vertex = gv_subgraph_vertex(subgraph, source->node);
        return *vertex != GV_NO_VERTEX ? GV_OK
                                       : gv_fail(context, GV_ARGUMENT_ERROR, "InvalidSource",
                                                 "The source has none of the chosen labels, or was deleted");
    }
    uint32_t matches = 0;
    GV_EACH (block, subgraph->blocks) {
        uint32_t found;
        GV_TRY(find_in_table(subgraph, block->table, *source, &found));
        if (found != GV_NO_VERTEX) {
            *vertex = found;
            matches++;
        }
    }
    if (matches == 1) {
        return GV_OK;
    }
    return gv_fail(context, GV_ARGUMENT_ERROR, "InvalidSource",
                   "%s of the chosen nodes has the primary key %s. MATCH the source first, and pass the node",
                   matches == 0 ? "None" : "More than one", gv_value_excerpt(context->memory, source).text);
}

static uint32_t first_vertex(const gv_subgraph *subgraph) {
    GV_EACH_BIT (vertex, subgraph->present, 0, subgraph->limit) {
        return vertex;
    }
    return GV_NO_VERTEX;
}

static gv_status find_sources(const request *self, gv_queue *sources) {
    const gv_subgraph *subgraph = self->subgraph;
    if (!self->source) {
        uint32_t first = first_vertex(subgraph);
        *sources = (gv_queue){gv_arena_copy(subgraph->arena, &first, sizeof first), first != GV_NO_VERTEX};
        GV_NEED(sources->vertices);
        return GV_OK;
    }
    gv_list list = as_list(self->source);
    uint64_t *listed = gv_arena_zeros(subgraph->arena, uint64_t, gv_subgraph_words(subgraph));
    sources->vertices = gv_arena_array(subgraph->arena, uint32_t, list.count);
    GV_NEED(listed && sources->vertices);
    for (uint32_t i = 0; i < list.count; i++) {
        uint32_t vertex = GV_NO_VERTEX;
        GV_TRY(list.items[i].kind == GV_NULL ? GV_OK : find_source(subgraph, &list.items[i], &vertex));
        if (vertex != GV_NO_VERTEX && !gv_bit_test(listed, vertex)) {
            gv_bit_set(listed, vertex);
            sources->vertices[sources->count++] = vertex;
        }
    }
    return GV_OK;
}

gv_status gv_algorithm_prepare(gv_subgraph *subgraph, const gv_value *options, unsigned taken,
                               gv_algorithm_settings *settings) {
    request self = {subgraph, options->kind == GV_MAP ? options->map : (gv_map){0}};
    GV_NEED(self.names.items = gv_arena_array(subgraph->arena, gv_option, self.map.count));
    for (uint32_t i = 0; i < self.map.count; i++) {
        const gv_string *key = &self.map.entries[i].key;
        const char *name = gv_arena_text(subgraph->arena, gv_string_data(key), key->length);
        GV_NEED(name);
        self.names.items[self.names.count++] = (gv_option){name, .position = GV_NO_POSITION};
    }
    GV_TRY(take_all(&self, taken, settings));
    GV_TRY(gv_subgraph_open(subgraph, &self.labels, &self.types));
    GV_TRY(taken & GV_TAKES_SOURCE ? find_sources(&self, &settings->sources) : GV_OK);
    return self.weight ? gv_subgraph_weigh(subgraph, self.weight,
                                           taken & GV_READS_BOTH_WAYS ? GV_EITHER_WAY : settings->heading)
                       : GV_OK;
}
