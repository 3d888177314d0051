/* GraphAr's count files and descriptors. Apache's reader takes only block-style YAML whose list items are
 * indented under their key, which libyaml does not emit, so the text is put together here. */
#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <strings.h>

#include "archive/write/graphar.h"
#include "base/pool.h"

#define VERSION_LINE "version: gar/v1\n"

typedef struct count_file {
    const char *path;
    uint64_t count;
} count_file;

typedef struct describer {
    const gv_blueprint *blueprint;
    gv_arena *arena;
    gv_target *target;
    GV_ARRAY(count_file) counts;
} describer;

/* Whether YAML reads it, without quotes, as that same text. */
static bool is_plain(const char *name) {
    static const char *const words[] = {"null", "true", "false", "yes", "no", "on", "off", "y", "n"};
    bool plain = isalpha((unsigned char)name[0]) || name[0] == '_';
    for (const char *next = name; *next; next++) {
        plain = plain && isascii(*next) && (isalnum(*next) || strchr("_-./", *next));
    }
    for (size_t i = 0; i < GV_COUNT_OF(words); i++) {
        plain = plain && strcasecmp(name, words[i]) != 0;
    }
    return plain;
}

static void put_line(gv_buffer *text, const char *start, const char *name) {
    gv_buffer_append_text(text, start);
    if (is_plain(name)) {
        gv_buffer_append_text(text, name);
    } else {
        gv_name_quote(text, name);
    }
    gv_buffer_append_byte(text, '\n');
}

static const char *type_name(const gv_type *type) {
    static const char *const names[GV_TYPE_COUNT] = {
        [GV_TYPE_BOOLEAN] = "bool",  [GV_TYPE_INT32] = "int32",        [GV_TYPE_INT64] = "int64",
        [GV_TYPE_FLOAT32] = "float", [GV_TYPE_FLOAT64] = "double",     [GV_TYPE_STRING] = "string",
        [GV_TYPE_DATE] = "date",     [GV_TYPE_TIMESTAMP] = "timestamp"};
    return names[type->id];
}

static void put_group(gv_buffer *text, const gv_drawn_table *table, const gv_series *series) {
    put_line(text, "  - prefix: ", series->prefix);
    gv_buffer_printf(text, "    file_type: %s\n    properties:\n", series->file_type);
    GV_EACH (column, series->columns) {
        if (column->content != GV_HOLDS_PROPERTY) {
            continue;
        }
        bool is_key = table->key && strcmp(column->name, table->key) == 0;
        bool is_list = column->type->id == GV_TYPE_LIST;
        put_line(text, "      - name: ", column->name);
        gv_buffer_printf(text, is_list ? "        data_type: list<%s>\n" : "        data_type: %s\n",
                         type_name(is_list ? column->type->fields[0].type : column->type));
        gv_buffer_printf(text, "        is_primary: %s\n        is_nullable: %s\n", is_key ? "true" : "false",
                         is_key ? "false" : "true");
    }
}

/* Every ordering has the same groups, so the first one's are listed. */
static void put_groups(gv_buffer *text, const gv_drawn_table *table) {
    gv_buffer_append_text(text, table->columns.count > 0 ? "property_groups:\n" : "");
    GV_EACH (series, table->series) {
        if (series->kind == GV_SERIES_ENDS && series != table->series.items) {
            break;
        }
        if (series->kind == GV_SERIES_NODES || series->kind == GV_SERIES_EDGE_PROPERTIES) {
            put_group(text, table, series);
        }
    }
}

static void put_vertex_head(gv_buffer *text, const gv_drawn_table *table) {
    put_line(text, "type: ", table->name);
    gv_buffer_printf(text, "chunk_size: %" PRIu64 "\nprefix: vertex/%s/\n%s", table->chunk_rows, table->stem,
                     table->labels.count > 0 ? "labels:\n" : "");
    GV_EACH (label, table->labels) {
        put_line(text, "  - ", label->name);
    }
}

static void put_edge_head(gv_buffer *text, const gv_blueprint *blueprint, const gv_drawn_table *table) {
    const gv_drawn_table *source = &blueprint->tables.items[table->ends[GV_FORWARD]];
    const gv_drawn_table *target = &blueprint->tables.items[table->ends[GV_BACKWARD]];
    put_line(text, "src_type: ", source->name);
    put_line(text, "edge_type: ", table->name);
    put_line(text, "dst_type: ", target->name);
    gv_buffer_printf(text,
                     "chunk_size: %" PRIu64 "\nsrc_chunk_size: %" PRIu64 "\ndst_chunk_size: %" PRIu64
                     "\ndirected: true\nprefix: edge/%s/\nadj_lists:\n",
                     table->chunk_rows, source->chunk_rows, target->chunk_rows, table->stem);
    GV_EACH (series, table->series) {
        if (series->kind == GV_SERIES_ENDS) {
            gv_buffer_printf(
                text, "  - ordered: %s\n    aligned_by: %s\n    prefix: %s/\n    file_type: %s\n",
                series->ordered ? "true" : "false", series->direction == GV_FORWARD ? "src" : "dst",
                gv_series_ordering_name(series), series->file_type);
        }
    }
}

static const char *descriptor_of(const describer *self, const gv_drawn_table *table) {
    return gv_arena_printf(self->arena, "%s.%s.yml", table->stem, table->of_rels ? "edge" : "vertex");
}

static gv_status describe_table(gv_context *context, const describer *self, const gv_drawn_table *table) {
    gv_buffer text = gv_buffer_make(context->memory);
    if (table->of_rels) {
        put_edge_head(&text, self->blueprint, table);
    } else {
        put_vertex_head(&text, table);
    }
    put_groups(&text, table);
    gv_buffer_append_text(&text, VERSION_LINE);
    return gv_target_put_text(self->target, context, descriptor_of(self, table), &text);
}

static gv_status put_graph(const describer *self, gv_buffer *text) {
    const gv_drawn_table *previous = NULL;
    gv_name_table labels = {0};
    put_line(text, "name: ", self->blueprint->settings.name);
    GV_EACH (table, self->blueprint->tables) {
        if (!previous || previous->of_rels != table->of_rels) {
            gv_buffer_append_text(text, table->of_rels ? "edges:\n" : "vertices:\n");
        }
        const char *descriptor = descriptor_of(self, table);
        GV_NEED(descriptor);
        put_line(text, "  - ", descriptor);
        previous = table;
    }
    GV_EACH (table, self->blueprint->tables) {
        GV_EACH (label, table->labels) {
            if (gv_name_table_find(&labels, label->name, strlen(label->name)) == GV_NO_COLUMN) {
                gv_buffer_append_text(text, labels.schema.count == 0 ? "labels:\n" : "");
                put_line(text, "  - ", label->name);
                GV_TRY(gv_name_table_add(&labels, self->arena, label->name, strlen(label->name), NULL));
            }
        }
    }
    gv_buffer_append_text(text, VERSION_LINE);
    return GV_OK;
}

static gv_status describe_graph(gv_context *context, const describer *self) {
    gv_buffer text = gv_buffer_make(context->memory);
    const char *stem;
    GV_TRY(gv_name_make_step(&(gv_name_table){0}, self->arena, self->blueprint->settings.name, &stem));
    text.failed |= put_graph(self, &text) != GV_OK;
    return gv_target_put_text(self->target, context, gv_arena_printf(self->arena, "%s.graph.yml", stem),
                              &text);
}

static gv_status add_count(describer *self, const char *path, uint64_t count) {
    GV_NEED(path);
    return gv_push(self->arena, &self->counts, (count_file){path, count});
}

static gv_status count_edges(describer *self, const gv_drawn_table *table, const gv_series *series) {
    uint64_t nodes = self->blueprint->tables.items[table->ends[series->direction]].count;
    const char *folder =
        gv_arena_printf(self->arena, "edge/%s/%s/", table->stem, gv_series_ordering_name(series));
    GV_NEED(folder);
    GV_TRY(add_count(self, gv_arena_printf(self->arena, "%svertex_count", folder), nodes));
    uint32_t next = 0;
    for (uint32_t part = 0; part < gv_series_part_count(series, nodes); part++) {
        uint64_t edges = 0;
        for (; next < series->chunks.count && series->chunks.items[next].part == part; next++) {
            edges += series->chunks.items[next].rows;
        }
        GV_TRY(add_count(self, gv_arena_printf(self->arena, "%sedge_count%u", folder, part), edges));
    }
    return GV_OK;
}

static gv_status write_count(gv_context *context, void *state, size_t index) {
    const describer *self = state;
    uint64_t bytes = htole64(self->counts.items[index].count);
    return gv_target_put(self->target, context, self->counts.items[index].path, &bytes, sizeof bytes);
}

gv_status gv_graphar_describe(const gv_blueprint *blueprint, gv_context *context, gv_target *target) {
    describer self = {blueprint, blueprint->arena, target};
    GV_EACH (table, blueprint->tables) {
        if (!table->of_rels) {
            GV_TRY(add_count(&self, gv_arena_printf(self.arena, "vertex/%s/vertex_count", table->stem),
                             table->count));
        }
        GV_EACH (series, table->series) {
            GV_TRY(series->kind == GV_SERIES_ENDS ? count_edges(&self, table, series) : GV_OK);
        }
    }
    GV_TRY(gv_parallel_for(context, self.counts.count, write_count, &self));
    GV_EACH (table, blueprint->tables) {
        GV_TRY(describe_table(context, &self, table));
    }
    return describe_graph(context, &self);
}
