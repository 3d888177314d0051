/* graph-std and icebug-disk: flat Parquet files in CSR form, with definitions in schema.cypher. graph-std
 * adds mappings and metadata, and names the files of a graph of one table and one type without those. */

#include "archive/write/chunks.h"
#include "archive/write/style.h"
#include "value/text.h"

#define KEY_NAME "node_index"
#define FORBIDDEN_IN_NAMES "/\\?#%*[`\t\n\r"

enum {
    NAME_LIMIT = 200
};

static bool is_icebug(const gv_blueprint *blueprint) {
    return blueprint->settings.format == GV_ARCHIVE_ICEBUG;
}

static bool is_same_type(const gv_drawn_table *a, const gv_drawn_table *b) {
    return a->of_rels && b->of_rels && strcmp(a->name, b->name) == 0;
}

/* The first table of the same type, and how many there are. */
static const gv_drawn_table *first_of_type(const gv_blueprint *blueprint, const gv_drawn_table *table,
                                           uint32_t *count) {
    const gv_drawn_table *first = table;
    *count = 0;
    GV_EACH (other, blueprint->tables) {
        first = other < first && is_same_type(other, table) ? other : first;
        *count += is_same_type(other, table);
    }
    return first;
}

static gv_status claim_columns(gv_blueprint *blueprint, gv_context *context, const gv_drawn_table *table,
                               gv_name_table *taken) {
    bool is_new;
    GV_TRY(table->of_rels ? gv_name_claim(taken, blueprint->arena, "target", &is_new) : GV_OK);
    GV_EACH (column, table->columns) {
        GV_TRY(gv_name_claim(taken, blueprint->arena, column->name, &is_new));
        if (!is_new) {
            return gv_blueprint_refuse(
                blueprint, context,
                gv_arena_printf(blueprint->arena,
                                "the column %s.%s, whose name another in its file has, ignoring case",
                                table->name, column->name));
        }
    }
    return GV_OK;
}

static gv_status carry_labels(gv_blueprint *blueprint, gv_context *context, gv_drawn_table *table,
                              gv_name_table *taken) {
    gv_arena *arena = blueprint->arena;
    if (!*table->name) {
        GV_TRY(gv_blueprint_name_unlabelled(blueprint, table));
        GV_TRY(gv_blueprint_convert(blueprint, context, "a node that was made without a label",
                                    gv_arena_printf(arena, "given the label %s", table->name)));
    }
    GV_EACH (label, table->labels) {
        const char *name;
        GV_TRY(gv_name_make_unique(taken, arena, gv_arena_printf(arena, "is_%s", label->name), &name));
        const char *subject =
            strcmp(label->name, table->name) == 0
                ? gv_arena_printf(arena, "the removal of the label %s from its own nodes", label->name)
                : gv_arena_printf(arena, "the further label %s of nodes of %s", label->name, table->name);
        GV_TRY(gv_blueprint_convert(blueprint, context, subject,
                                    gv_arena_printf(arena, "written as the boolean column %s", name)));
        GV_TRY(gv_push(arena, &table->columns, gv_label_column(name, label->name)));
    }
    return GV_OK;
}

/* Some readers take the first column for the key. */
static gv_status put_key_first(gv_blueprint *blueprint, gv_drawn_table *table, gv_name_table *taken) {
    gv_arena *arena = blueprint->arena;
    if (!table->key) {
        GV_TRY(gv_name_make_unique(taken, arena, KEY_NAME, &table->key));
        GV_TRY(gv_push(arena, &table->columns,
                       (gv_drawn_column){table->key, gv_type_plain(GV_TYPE_INT64), GV_HOLDS_NUMBER}));
        GV_TRY(gv_blueprint_warn(
            blueprint, gv_arena_printf(
                           arena, "%s has no key, which the format needs, so the column %s numbers its nodes",
                           table->name, table->key)));
    }
    const gv_drawn_column *found = gv_drawn_columns_find(&table->columns, table->key);
    gv_drawn_column key = *found;
    memmove(table->columns.items + 1, table->columns.items,
            (size_t)(found - table->columns.items) * sizeof key);
    table->columns.items[0] = key;
    return GV_OK;
}

static gv_status add_node_series(const gv_blueprint *blueprint, gv_drawn_table *table) {
    gv_arena *arena = blueprint->arena;
    gv_series *series;
    GV_TRY(gv_table_add_series(table, arena, GV_SERIES_NODES, gv_arena_printf(arena, "nodes%s", table->stem),
                               &series));
    GV_TRY(gv_series_add_columns(series, arena, &table->columns));
    if (is_icebug(blueprint)) {
        return GV_OK;
    }
    gv_drawn_column key = table->columns.items[0];
    key.name = "original_node_id";
    GV_TRY(gv_table_add_series(
        table, arena, GV_SERIES_MAPPING,
        *table->stem ? gv_arena_printf(arena, "mapping%s", table->stem) : "node_mapping", &series));
    GV_TRY(gv_series_add_numbers(series, arena, "csr_index", GV_HOLDS_NUMBER));
    return gv_push(arena, &series->columns, key);
}

/* The files' names follow from the tables', so those cannot be bent to suit a file system. */
static gv_status choose_stem(gv_blueprint *blueprint, gv_context *context, gv_drawn_table *table,
                             gv_name_table *stems) {
    const gv_drawn_table *tables = blueprint->tables.items;
    gv_arena *arena = blueprint->arena;
    uint32_t pairs;
    bool is_first = first_of_type(blueprint, table, &pairs) == table;
    bool is_new;
    GV_NEED(table->stem = pairs > 1 ? gv_arena_printf(arena, "_%s_%s_%s", table->name,
                                                      tables[table->ends[GV_FORWARD]].name,
                                                      tables[table->ends[GV_BACKWARD]].name)
                                    : gv_arena_printf(arena, "_%s", table->name));
    GV_TRY(gv_name_claim(stems, arena, table->stem + 1, &is_new));
    GV_TRY(is_new && is_first && pairs > 1 ? gv_name_claim(stems, arena, table->name, &is_new) : GV_OK);
    if (!is_new || strpbrk(table->stem, FORBIDDEN_IN_NAMES) || strlen(table->stem) > NAME_LIMIT) {
        return gv_blueprint_refuse(
            blueprint, context,
            gv_arena_printf(arena, "the table `%s`, whose name %s", table->name,
                            is_new ? "cannot be part of a file's" : "another has, ignoring case"));
    }
    if (is_icebug(blueprint) && is_first && pairs > 1) {
        GV_TRY(gv_blueprint_warn(
            blueprint, gv_arena_printf(arena, "%s joins several pairs of tables, which Ladybug cannot mount",
                                       table->name)));
    }
    if (!is_icebug(blueprint) && blueprint->tables.count == 2 && tables[1].of_rels) {
        table->stem = "";
    }
    return GV_OK;
}

static gv_status draw(gv_blueprint *blueprint, gv_context *context) {
    gv_name_table stems = {0};
    GV_EACH (table, blueprint->tables) {
        gv_name_table columns = {0};
        GV_TRY(claim_columns(blueprint, context, table, &columns));
        GV_TRY(table->of_rels ? GV_OK : carry_labels(blueprint, context, table, &columns));
        GV_TRY(table->of_rels ? GV_OK : put_key_first(blueprint, table, &columns));
        GV_TRY(choose_stem(blueprint, context, table, &stems));
        GV_TRY(table->of_rels ? gv_table_add_csr(blueprint, table, GV_FORWARD, table->stem)
                              : add_node_series(blueprint, table));
    }
    return gv_blueprint_warn_of_rules(blueprint);
}

/* Always in backticks, since readers differ in the words that they reserve. */
static void put_name(gv_buffer *text, const char *before, const char *name) {
    gv_buffer_printf(text, "%s`", before);
    for (; *name; name++) {
        gv_buffer_append(text, *name == '`' ? "``" : name, *name == '`' ? 2 : 1);
    }
    gv_buffer_append_byte(text, '`');
}

static void put_columns(gv_buffer *text, const gv_drawn_table *table) {
    GV_EACH (column, table->columns) {
        put_name(text, table->of_rels || column != table->columns.items ? ", " : "", column->name);
        gv_buffer_append_byte(text, ' ');
        gv_type_format(text, column->type);
    }
}

static void put_pairs(gv_buffer *text, const gv_blueprint *blueprint, const gv_drawn_table *table) {
    GV_EACH (pair, blueprint->tables) {
        if (is_same_type(pair, table)) {
            put_name(text, pair == table ? "FROM " : ", FROM ",
                     blueprint->tables.items[pair->ends[GV_FORWARD]].name);
            put_name(text, " TO ", blueprint->tables.items[pair->ends[GV_BACKWARD]].name);
        }
    }
}

static void put_definition(gv_buffer *text, const gv_blueprint *blueprint, const gv_drawn_table *table) {
    static const char *const multiplicities[2][2] = {{"", ", ONE_MANY"}, {", MANY_ONE", ", ONE_ONE"}};
    put_name(text, table->of_rels ? "CREATE REL TABLE " : "CREATE NODE TABLE ", table->name);
    gv_buffer_append_byte(text, '(');
    put_pairs(text, blueprint, table);
    put_columns(text, table);
    if (table->of_rels) {
        gv_buffer_append_text(
            text, multiplicities[table->at_most_one[GV_FORWARD]][table->at_most_one[GV_BACKWARD]]);
    } else {
        put_name(text, ", PRIMARY KEY(", table->key);
        gv_buffer_append_byte(text, ')');
    }
    gv_buffer_append_byte(text, ')');
    if (is_icebug(blueprint)) {
        gv_value storage =
            gv_text(gv_string_of(blueprint->settings.storage ? blueprint->settings.storage : "."));
        gv_buffer_append_text(text, " WITH (storage = ");
        gv_value_format_literal(text, &storage);
        gv_buffer_append_text(text, ", format = 'icebug-disk')");
    }
    gv_buffer_append_text(text, ";\n");
}

static gv_status write_definitions(const gv_blueprint *blueprint, gv_context *context, gv_target *target) {
    gv_buffer text = gv_buffer_make(context->memory);
    GV_EACH (table, blueprint->tables) {
        if (first_of_type(blueprint, table, &(uint32_t){0}) == table) {
            put_definition(&text, blueprint, table);
        }
    }
    return gv_target_put_text(target, context, "schema.cypher", &text);
}

/* The columns of the metadata. Those from FILE_NAME on are for shards. */
enum {
    NODE_COUNT,
    EDGE_COUNT,
    DIRECTED,
    FILE_NAME,
    FIRST_EDGE,
    SHARD_EDGES,
    METADATA_COLUMNS
};

static gv_status write_row(gv_sink *sink, gv_context *context, gv_arena *arena, const gv_value *values,
                           uint32_t count) {
    gv_vector vectors[METADATA_COLUMNS];
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_vector_repeat(arena, &values[i], 1, &vectors[i]));
    }
    return sink->class->write(sink, context, 0, &(gv_batch){vectors, count, 1});
}

static gv_status write_shard_rows(const gv_blueprint *blueprint, gv_context *context, gv_sink *sink,
                                  const gv_series *series, gv_value *values) {
    values[FIRST_EDGE] = gv_integer(0);
    GV_EACH (chunk, series->chunks) {
        const char *path = gv_chunk_path(blueprint, blueprint->arena, series, chunk);
        GV_NEED(path);
        values[FILE_NAME] = gv_text(gv_string_of(path));
        values[SHARD_EDGES] = gv_integer((int64_t)chunk->rows);
        GV_TRY(write_row(sink, context, blueprint->arena, values, METADATA_COLUMNS));
        values[FIRST_EDGE].integer += (int64_t)chunk->rows;
    }
    return GV_OK;
}

static bool has_shards(const gv_blueprint *blueprint) {
    uint32_t count = blueprint->tables.count;
    return blueprint->settings.shard_size > 0 && count > 0 && blueprint->tables.items[count - 1].of_rels;
}

static gv_status fill_metadata(const gv_blueprint *blueprint, gv_context *context, gv_sink *sink) {
    gv_value values[METADATA_COLUMNS] = {gv_integer(0), gv_integer(0), gv_boolean(true)};
    GV_EACH (table, blueprint->tables) {
        values[table->of_rels ? EDGE_COUNT : NODE_COUNT].integer += (int64_t)table->count;
    }
    GV_TRY(has_shards(blueprint) ? GV_OK : write_row(sink, context, blueprint->arena, values, FILE_NAME));
    GV_EACH (table, blueprint->tables) {
        GV_EACH (series, table->series) {
            GV_TRY(series->is_sharded ? write_shard_rows(blueprint, context, sink, series, values) : GV_OK);
        }
    }
    GV_TRY(sink->class->end_part(sink, context, 0));
    return sink->class->finish(sink, context);
}

static gv_status write_metadata(const gv_blueprint *blueprint, gv_context *context, gv_target *target) {
    const gv_type *number = gv_type_plain(GV_TYPE_INT64);
    gv_drawn_column columns[METADATA_COLUMNS] = {{"n_nodes", number},
                                                 {"n_edges", number},
                                                 {"directed", gv_type_plain(GV_TYPE_BOOLEAN)},
                                                 {"file", gv_type_plain(GV_TYPE_STRING)},
                                                 {"first_edge", number},
                                                 {"edge_count", number}};
    gv_series series = {.file_type = "parquet",
                        .stem = "metadata",
                        .columns = {columns, has_shards(blueprint) ? METADATA_COLUMNS : FILE_NAME}};
    gv_sink *sink;
    GV_TRY(gv_chunk_sink_open(context, blueprint, target, &series, &(gv_written_chunk){0}, &sink));
    gv_status status = fill_metadata(blueprint, context, sink);
    gv_sink_close(sink);
    return status;
}

static gv_status describe(const gv_blueprint *blueprint, gv_context *context, gv_target *target) {
    GV_TRY(is_icebug(blueprint) && has_shards(blueprint) ? write_metadata(blueprint, context, target)
                                                         : GV_OK);
    GV_TRY(write_definitions(blueprint, context, target));
    return is_icebug(blueprint) ? GV_OK : write_metadata(blueprint, context, target);
}

const gv_style gv_csr_style = {draw, describe};
