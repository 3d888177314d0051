/* graph-std, in its three generations, of which the last is called icebug-disk. They differ mostly in how
 * files are named, so each file is looked for under its possible names. Counts and types come from the files'
 * footers; schema.cypher, where there is one, gives the names, the keys and the endpoints. */
#include <stdlib.h>
#include <strings.h>

#include "archive/read/definitions.h"
#include "archive/read/read.h"
#include "format/names.h"
#include "format/parquet/reader.h"

#define METADATA "metadata.parquet"
#define VERSION_KEY "icebug_disk_version"

/* One row of the metadata that stitches an indices file together. */
typedef struct shard {
    const char *file;
    int64_t first_edge;
    int64_t edge_count;
} shard;

typedef struct reader {
    gv_archive_root *root;
    gv_context *context;
    gv_arena *arena;
    gv_archive *archive;
    gv_entries files; /* None if the folder cannot be listed. */
    gv_definitions definitions;
    const char *prefix;
    const char *metadata; /* NULL if there is none. */
    int64_t edge_total;   /* As the metadata has it, or -1. */
    GV_ARRAY(shard) shards;
} reader;

/* What a footer says. */
typedef struct footer {
    const char *path;
    uint64_t rows;
    gv_schema schema;
} footer;

static int compare_to_entry(const void *name, const void *entry) {
    return strcmp(name, ((const gv_entry *)entry)->path);
}

static gv_status has_file(const reader *self, const char *path, bool *has) {
    if (self->files.count == 0) {
        return gv_archive_root_has(self->root, self->context, path, has);
    }
    *has = bsearch(path, self->files.items, self->files.count, sizeof(gv_entry), compare_to_entry) != NULL;
    return GV_OK;
}

/* "<prefix><role>_<table>", or without a table "<prefix><role>". NULL if refused memory. */
static const char *stem_of(const reader *self, const char *role, const char *table) {
    return gv_arena_printf(self->arena, "%s%s%s%s", self->prefix, role, table ? "_" : "", table ? table : "");
}

/* Unless `*path` is set already, sets it if there is such a file. */
static gv_status look_for(const reader *self, const char *role, const char *table, const char **path) {
    const char *stem = stem_of(self, role, table);
    const char *name = stem ? gv_arena_printf(self->arena, "%s.parquet", stem) : NULL;
    GV_NEED(name);
    bool has = false;
    GV_TRY(*path ? GV_OK : has_file(self, name, &has));
    *path = has ? name : *path;
    return GV_OK;
}

static gv_status lacks(const reader *self, const char *role, const char *table) {
    const char *stem = stem_of(self, role, table);
    GV_NEED(stem);
    return gv_fail(self->context, GV_IO_ERROR, "FileNotFound",
                   "The archive '%s' lacks its file '%s.parquet'. It is incomplete",
                   gv_archive_root_name(self->root), stem);
}

typedef gv_status (*file_visitor)(reader *self, const gv_parquet_file *file, const char *path, void *result);

static gv_status visit_file(reader *self, const char *path, file_visitor visit, void *result) {
    gv_file *file;
    gv_parquet_file *parquet = NULL;
    gv_status status;
    GV_TRY(gv_archive_root_file(self->root, self->context, path, &file));
    GV_TRY_DONE(gv_parquet_open(self->context, file, &parquet));
    status = visit(self, parquet, path, result);
done:
    gv_parquet_close(parquet);
    gv_file_close(file);
    return status;
}

static gv_status take_footer(reader *self, const gv_parquet_file *file, const char *path, void *result) {
    gv_thrift_bytes version = gv_parquet_property(file, VERSION_KEY);
    if (version.data &&
        (version.size != strlen("v1") || strncasecmp((const char *)version.data, "v1", version.size) != 0)) {
        return gv_archive_invalid(self->root, self->context, path,
                                  "its " VERSION_KEY " is not v1, which is the one that Gravel reads");
    }
    footer *found = result;
    *found = (footer){path, file->rows};
    GV_EACH (column, file->schema.root.children) {
        gv_field field = {gv_arena_printf(self->arena, "%s", column->name),
                          gv_type_copy(self->arena, column->type)};
        GV_NEED(field.name && field.type);
        GV_TRY(gv_push(self->arena, &found->schema, field));
    }
    return found->schema.count > 0 ? GV_OK
                                   : gv_archive_invalid(self->root, self->context, path, "it has no columns");
}

enum {
    EDGE_TOTAL,
    SHARD_FILE,
    FIRST_EDGE,
    EDGE_COUNT,
    METADATA_COLUMNS
};

static gv_status take_metadata_row(reader *self, const gv_value row[METADATA_COLUMNS]) {
    self->edge_total = row[EDGE_TOTAL].kind == GV_INTEGER ? row[EDGE_TOTAL].integer : -1;
    if (row[SHARD_FILE].kind == GV_NULL) {
        return GV_OK;
    }
    const gv_string *name = &row[SHARD_FILE].string;
    if (row[SHARD_FILE].kind != GV_STRING || row[FIRST_EDGE].kind != GV_INTEGER ||
        row[EDGE_COUNT].kind != GV_INTEGER || row[EDGE_COUNT].integer < 0) {
        return gv_archive_invalid(self->root, self->context, self->metadata,
                                  "each shard needs a file, a first_edge and an edge_count");
    }
    shard found = {gv_arena_text(self->arena, gv_string_data(name), name->length), row[FIRST_EDGE].integer,
                   row[EDGE_COUNT].integer};
    GV_NEED(found.file);
    return gv_push(self->arena, &self->shards, found);
}

/* `roles` says which of the metadata's columns each of `columns` is. */
static gv_status take_metadata_group(reader *self, const gv_parquet_file *file, uint32_t group,
                                     const uint32_t *columns, const uint32_t *roles, uint32_t count) {
    gv_parquet_reader *rows;
    gv_status status;
    GV_TRY(gv_parquet_reader_open(self->context, file, group, columns, count, false, &rows));
    GV_TRY_DONE(gv_parquet_reader_seek(rows, self->context, 0, file->groups.items[group].rows));
    for (gv_batch batch;;) {
        GV_TRY_DONE(gv_parquet_reader_next(rows, self->context, &batch));
        for (uint32_t row = 0; row < batch.count; row++) {
            gv_value values[METADATA_COLUMNS] = {0};
            for (uint32_t i = 0; i < count; i++) {
                values[roles[i]] = gv_vector_get(&batch.columns[i], row);
            }
            GV_TRY_DONE(take_metadata_row(self, values));
        }
    }
done:
    gv_parquet_reader_close(rows);
    return status == GV_STOP ? GV_OK : status;
}

static gv_status take_metadata(reader *self, const gv_parquet_file *file, const char *path, void *result) {
    static const char *const names[METADATA_COLUMNS] = {"n_edges", "file", "first_edge", "edge_count"};
    footer *found = result;
    GV_TRY(take_footer(self, file, path, found));
    uint32_t columns[METADATA_COLUMNS];
    uint32_t roles[METADATA_COLUMNS];
    uint32_t count = 0;
    for (uint32_t role = 0; role < METADATA_COLUMNS; role++) {
        roles[count] = role;
        columns[count] = gv_schema_match(&found->schema, names[role]);
        count += columns[count] != GV_NO_COLUMN;
    }
    for (uint32_t group = 0; count > 0 && group < file->groups.count; group++) {
        GV_TRY(file->groups.items[group].rows > 0
                   ? take_metadata_group(self, file, group, columns, roles, count)
                   : GV_OK);
    }
    return GV_OK;
}

static gv_status add_column(const reader *self, gv_sheet *sheet, const char *name, const gv_type *type,
                            const char *stored_name) {
    sheet->file_type = "parquet";
    return gv_push(self->arena, &sheet->columns, (gv_archive_column){name, type, stored_name});
}

static gv_status add_integers(const reader *self, gv_sheet *sheet, const footer *file, uint32_t column) {
    return add_column(self, sheet, file->schema.items[column].name, gv_type_plain(GV_TYPE_INT64), NULL);
}

static uint32_t column_or(const footer *file, const char *name, uint32_t otherwise) {
    uint32_t column = gv_schema_match(&file->schema, name);
    return column != GV_NO_COLUMN ? column : otherwise;
}

/* Adds the declared columns, and then any others that the file has. Edges whose file shares no name with
 * their definition are matched by position. `neighbour` is their column that is not a property. */
static gv_status add_properties(const reader *self, const gv_definition *definition, const footer *file,
                                uint32_t neighbour, gv_sheet *sheet) {
    bool *taken = gv_arena_zeros(self->arena, bool, file->schema.count);
    GV_NEED(taken);
    bool by_position = neighbour == 0 && definition->columns.count + 1 == file->schema.count;
    GV_EACH (column, definition->columns) {
        by_position = by_position && gv_schema_match(&file->schema, column->name) == GV_NO_COLUMN;
    }
    for (uint32_t i = 0; i < definition->columns.count; i++) {
        const gv_column_definition *column = &definition->columns.items[i];
        uint32_t index = by_position ? i + 1 : gv_schema_match(&file->schema, column->name);
        if (index == GV_NO_COLUMN) {
            return gv_archive_invalid(self->root, self->context, file->path,
                                      "it lacks the column `%s` of table %s", column->name,
                                      definition->table);
        }
        const gv_field *field = &file->schema.items[index];
        taken[index] = true;
        GV_TRY(add_column(self, sheet, column->name,
                          field->type->id == GV_TYPE_NULL ? column->type : field->type, field->name));
    }
    for (uint32_t i = 0; i < file->schema.count; i++) {
        const gv_field *field = &file->schema.items[i];
        GV_TRY(taken[i] || i == neighbour ? GV_OK : add_column(self, sheet, field->name, field->type, NULL));
    }
    return GV_OK;
}

/* Without a file of nodes, the mapping's keys are the nodes. */
static gv_status take_mapping(reader *self, const char *path, gv_archive_nodes *nodes, gv_sheet *properties) {
    footer file;
    GV_TRY(visit_file(self, path, take_footer, &file));
    uint32_t number = gv_schema_match(&file.schema, "csr_index");
    if (number == GV_NO_COLUMN || file.schema.count < 2) {
        return gv_archive_invalid(self->root, self->context, path,
                                  "it needs the columns csr_index and original_node_id");
    }
    gv_field key = file.schema.items[column_or(&file, "original_node_id", number == 0)];
    if (properties->columns.count == 0) {
        GV_TRY(add_column(self, properties, nodes->key, key.type, key.name));
        GV_TRY(gv_sheet_add_chunk(properties, self->arena, path, file.rows));
    }
    if (file.rows > gv_sheet_rows(properties)) {
        return gv_archive_invalid(
            self->root, self->context, path, "it maps %llu nodes, and there are only %llu",
            (unsigned long long)file.rows, (unsigned long long)gv_sheet_rows(properties));
    }
    GV_EACH (column, properties->columns) {
        key.type = strcmp(column->name, nodes->key) == 0 ? column->type : key.type;
    }
    nodes->numbering = GV_BY_MAPPING;
    GV_TRY(add_integers(self, &nodes->mapping, &file, number));
    GV_TRY(add_column(self, &nodes->mapping, key.name, key.type, NULL));
    return gv_sheet_add_chunk(&nodes->mapping, self->arena, path, file.rows);
}

/* With neither, only the row pointers say how many nodes there are. */
static gv_status count_by_pointers(reader *self, gv_archive_nodes *nodes, gv_sheet *properties) {
    const char *path = NULL;
    if (self->definitions.nodes.count == 1 && self->definitions.rels.count > 0) {
        GV_TRY(look_for(self, "indptr", self->definitions.rels.items[0].table, &path));
        GV_TRY(look_for(self, "indptr", NULL, &path));
    }
    if (!path || self->definitions.nodes.items[0].columns.count > 1 || !self->metadata) {
        return path || self->definitions.storage ? lacks(self, "nodes", nodes->name)
                                                 : lacks(self, "indptr", NULL);
    }
    footer file;
    GV_TRY(visit_file(self, path, take_footer, &file));
    nodes->numbering = GV_BY_NUMBER_ONLY;
    nodes->count = GV_MAX(file.rows, 1) - 1;
    return gv_push(self->arena, &properties->columns,
                   (gv_archive_column){nodes->key, gv_type_plain(GV_TYPE_INT64)});
}

static gv_status read_nodes(reader *self, const gv_definition *definition) {
    gv_archive_nodes nodes = {definition->table, .key = definition->key};
    gv_sheet properties = {0};
    const char *path = NULL;
    const char *mapping = NULL;
    bool is_alone = self->definitions.nodes.count == 1;
    GV_TRY(look_for(self, "nodes", nodes.name, &path));
    bool has_bare_name = !path;
    GV_TRY(is_alone || strcmp(nodes.name, "nodes") == 0 ? look_for(self, "nodes", NULL, &path) : GV_OK);
    GV_TRY(self->metadata ? look_for(self, "mapping", nodes.name, &mapping) : GV_OK);
    GV_TRY(self->metadata && is_alone ? look_for(self, "node_mapping", NULL, &mapping) : GV_OK);
    if (path) {
        footer file;
        GV_TRY(visit_file(self, path, take_footer, &file));
        GV_TRY(add_properties(self, definition, &file, GV_NO_COLUMN, &properties));
        GV_TRY(gv_sheet_add_chunk(&properties, self->arena, path, file.rows));
        nodes.key = nodes.key || (definition->columns.count > 0 && !mapping)
                        ? nodes.key
                        : properties.columns.items[0].name;
        nodes.numbering = nodes.key && (has_bare_name || *self->prefix) ? GV_BY_KEY_OR_ROW : GV_BY_ROW;
    } else if (!nodes.key) {
        nodes.key = "id";
    }
    if (mapping && !path && definition->columns.count > 1) {
        return lacks(self, "nodes", nodes.name);
    }
    GV_TRY(mapping ? take_mapping(self, mapping, &nodes, &properties) : GV_OK);
    nodes.count = gv_sheet_rows(&properties);
    GV_TRY(path || mapping ? GV_OK : count_by_pointers(self, &nodes, &properties));
    GV_TRY(gv_push(self->arena, &nodes.properties, properties));
    return gv_push(self->arena, &self->archive->nodes, nodes);
}

static int by_first_edge(const void *left, const void *right) {
    const shard *a = left;
    const shard *b = right;
    return a->first_edge != b->first_edge ? (a->first_edge > b->first_edge) - (a->first_edge < b->first_edge)
                                          : (a->edge_count > b->edge_count) - (a->edge_count < b->edge_count);
}

static bool is_shard_of(const char *file, const char *stem) {
    size_t length = strlen(stem);
    if (strncmp(file, stem, length) != 0 || strncmp(file + length, "_part_", strlen("_part_")) != 0) {
        return false;
    }
    const char *number = file + length + strlen("_part_");
    return strcmp(number + strspn(number, "0123456789"), ".parquet") == 0;
}

static gv_status add_shards(const reader *self, const char *table, gv_sheet *sheet) {
    const char *stem = stem_of(self, "indices", table);
    GV_NEED(stem);
    GV_EACH (each, self->shards) {
        if (!is_shard_of(each->file, stem)) {
            continue;
        }
        if ((uint64_t)each->first_edge != gv_sheet_rows(sheet)) {
            return gv_archive_invalid(self->root, self->context, self->metadata,
                                      "%s starts at edge %lld, and the shards before it end at %llu",
                                      each->file, (long long)each->first_edge,
                                      (unsigned long long)gv_sheet_rows(sheet));
        }
        GV_TRY(gv_sheet_add_chunk(sheet, self->arena, each->file, (uint64_t)each->edge_count));
    }
    return GV_OK;
}

static gv_status take_indices(reader *self, const gv_definition *definition, const char *table,
                              gv_ordering *ordering) {
    gv_sheet *ends = &ordering->ends;
    GV_TRY(add_shards(self, table, ends));
    const char *path = ends->chunks.count > 0 ? ends->chunks.items[0].path : NULL;
    GV_TRY(look_for(self, "indices", table, &path));
    if (!path) {
        return lacks(self, "indices", table);
    }
    footer file;
    GV_TRY(visit_file(self, path, take_footer, &file));
    GV_TRY(ends->chunks.count > 0 ? GV_OK : gv_sheet_add_chunk(ends, self->arena, path, file.rows));
    uint32_t neighbour = column_or(&file, "target", 0);
    gv_sheet properties = {0};
    memcpy(&properties.chunks, &ends->chunks, sizeof ends->chunks);
    GV_TRY(add_integers(self, ends, &file, neighbour));
    GV_TRY(add_properties(self, definition, &file, neighbour, &properties));
    GV_TRY(gv_push(self->arena, &ordering->part_starts, 0));
    GV_TRY(gv_push(self->arena, &ordering->part_starts, gv_sheet_rows(ends)));
    return properties.columns.count > 0 ? gv_push(self->arena, &ordering->properties, properties) : GV_OK;
}

static gv_status take_pointers(reader *self, const char *path, const gv_archive_nodes *sources,
                               gv_ordering *ordering) {
    footer file;
    GV_TRY(visit_file(self, path, take_footer, &file));
    ordering->node_count =
        sources->numbering == GV_BY_MAPPING ? gv_sheet_rows(&sources->mapping) : sources->count;
    ordering->part_size = GV_MAX(ordering->node_count, 1);
    if (file.rows != ordering->node_count + 1) {
        return gv_archive_invalid(
            self->root, self->context, path, "it has %llu rows, and needs one more than the %llu nodes of %s",
            (unsigned long long)file.rows, (unsigned long long)ordering->node_count, sources->name);
    }
    GV_TRY(add_integers(self, &ordering->offsets, &file, column_or(&file, "ptr", 0)));
    return gv_sheet_add_chunk(&ordering->offsets, self->arena, path, file.rows);
}

static gv_status read_rels(reader *self, const gv_definition *definition, const gv_endpoint_pair *pair) {
    gv_archive *archive = self->archive;
    gv_archive_rels rels = {
        definition->table,
        {gv_archive_find_nodes(archive, pair->from), gv_archive_find_nodes(archive, pair->to)}};
    if (rels.ends[GV_FORWARD] == GV_NO_TABLE || rels.ends[GV_BACKWARD] == GV_NO_TABLE) {
        return gv_archive_invalid(self->root, self->context, definition->table,
                                  "it goes from %s to %s, and the schema does not define both", pair->from,
                                  pair->to);
    }
    memcpy(rels.at_most_one, definition->at_most_one, sizeof rels.at_most_one);
    bool has_pairs = definition->endpoints.count > 1;
    const char *table =
        has_pairs ? gv_arena_printf(self->arena, "%s_%s_%s", rels.type, pair->from, pair->to) : rels.type;
    GV_NEED(table);
    const char *pointers = NULL;
    GV_TRY(look_for(self, "indptr", table, &pointers));
    if (!pointers && !has_pairs && self->definitions.rels.count == 1) {
        GV_TRY(look_for(self, "indptr", NULL, &pointers));
        table = pointers || !self->definitions.storage ? NULL : table;
    }
    if (!pointers) {
        return lacks(self, "indptr", table);
    }
    gv_ordering ordering = {GV_FORWARD, true};
    GV_TRY(take_pointers(self, pointers, &archive->nodes.items[rels.ends[GV_FORWARD]], &ordering));
    GV_TRY(take_indices(self, definition, table, &ordering));
    rels.count = gv_sheet_rows(&ordering.ends);
    GV_TRY(gv_push(self->arena, &rels.orderings, ordering));
    return gv_push(self->arena, &archive->rels, rels);
}

/* The first generation has one table of each kind, and no definitions. */
static gv_status assume_definitions(reader *self) {
    gv_definition rels = {GV_CREATE_REL_TABLE, "edges"};
    GV_TRY(gv_push(self->arena, &rels.endpoints, (gv_endpoint_pair){"nodes", "nodes"}));
    GV_TRY(gv_push(self->arena, &self->definitions.rels, rels));
    return gv_push(self->arena, &self->definitions.nodes, (gv_definition){GV_CREATE_NODE_TABLE, "nodes"});
}

/* The metadata's name shows the prefix of all the others. The schema's `storage` may end in that prefix. */
static gv_status find_metadata(reader *self) {
    const char *storage = self->definitions.storage;
    GV_TRY(storage && *storage ? look_for(self, storage, "metadata", &self->metadata) : GV_OK);
    GV_TRY(look_for(self, "metadata", NULL, &self->metadata));
    GV_EACH (file, self->files) {
        bool is_of_a_table = strncmp(file->path, "nodes_", strlen("nodes_")) == 0 ||
                             strncmp(file->path, "ind", strlen("ind")) == 0;
        if (!self->metadata && !is_of_a_table && gv_has_suffix(file->path, "_" METADATA)) {
            self->metadata = file->path;
        }
    }
    return GV_OK;
}

static gv_status read_descriptors(reader *self, const char *descriptor) {
    const char *schema = descriptor;
    if (gv_has_suffix(descriptor, METADATA)) {
        bool has_schema;
        GV_TRY(has_file(self, "schema.cypher", &has_schema));
        schema = has_schema ? "schema.cypher" : NULL;
        self->metadata = descriptor;
    }
    GV_TRY(schema ? gv_definitions_read(self->root, self->context, self->arena, schema, self->archive,
                                        &self->definitions)
                  : assume_definitions(self));
    GV_TRY(find_metadata(self));
    if (!self->metadata) {
        return GV_OK;
    }
    GV_NEED(self->prefix =
                gv_arena_text(self->arena, self->metadata, strlen(self->metadata) - strlen(METADATA)));
    GV_TRY(visit_file(self, self->metadata, take_metadata, &(footer){0}));
    if (self->shards.count > 1) {
        qsort(self->shards.items, self->shards.count, sizeof(shard), by_first_edge);
    }
    return GV_OK;
}

gv_status gv_graph_std_read(gv_archive_root *root, gv_context *context, gv_arena *arena,
                            const char *descriptor, gv_archive *archive) {
    reader self = {root, context, arena, archive, .prefix = "", .edge_total = -1};
    GV_TRY(gv_archive_root_list(root, context, arena, &self.files));
    GV_TRY(read_descriptors(&self, descriptor));
    archive->format = self.metadata ? GV_ARCHIVE_GRAPH_STD : GV_ARCHIVE_ICEBUG;
    archive->name = "graph";
    GV_EACH (definition, self.definitions.nodes) {
        GV_TRY(read_nodes(&self, definition));
    }
    GV_EACH (definition, self.definitions.rels) {
        GV_EACH (pair, definition->endpoints) {
            GV_TRY(read_rels(&self, definition, pair));
        }
    }
    /* Of several tables, writers differ on whether it is the total. */
    if (archive->rels.count == 1 && self.edge_total >= 0 &&
        (uint64_t)self.edge_total != archive->rels.items[0].count) {
        return gv_archive_invalid(root, context, self.metadata,
                                  "its n_edges is %lld, and there are %llu edges", (long long)self.edge_total,
                                  (unsigned long long)archive->rels.items[0].count);
    }
    return GV_OK;
}
