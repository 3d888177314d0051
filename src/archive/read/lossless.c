/* Reading the descriptor of the lossless format. It is JSON, which is YAML too. */
#include "archive/lossless.h"

#include "archive/read/document.h"
#include "archive/read/read.h"
#include "value/serial.h"
#include "value/text.h"

typedef struct reader {
    gv_context *context;
    gv_arena *arena;
    gv_archive *archive;
} reader;

/* A count may be 0, which gv_yaml_size does not take. */
static gv_status read_count(const reader *self, const gv_yaml *map, const char *key, uint64_t *count) {
    const char *text = NULL;
    int64_t number;
    GV_TRY(gv_yaml_text(self->context, map, key, &text));
    if (!gv_parse_integer(text, strlen(text), &number) || number < 0 || number > INT64_MAX >> 16) {
        return gv_yaml_invalid(self->context, map, key, "is not a count");
    }
    *count = (uint64_t)number;
    return GV_OK;
}

/* The name of the unlabelled nodes' table is empty, and a property's may be. */
static gv_status read_name(const reader *self, const gv_yaml *map, const char *key, const char **name) {
    const gv_yaml *found = gv_yaml_find(map, key);
    if (!found || found->kind != GV_YAML_TEXT) {
        return gv_yaml_invalid(self->context, map, key, "is missing, or is not a name");
    }
    *name = found->text;
    return GV_OK;
}

static gv_status read_default(const reader *self, const gv_yaml *entry, gv_archive_column *column) {
    const char *digits = "";
    GV_TRY(gv_yaml_text(self->context, entry, "default", &digits));
    size_t size = strlen(digits) / 2;
    uint8_t *bytes = gv_arena_allocate(self->arena, size);
    GV_NEED(bytes);
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(gv_hex_digit(digits[2 * i]) * 16 + gv_hex_digit(digits[2 * i + 1]));
    }
    gv_cursor cursor = {bytes, bytes + size};
    gv_status status =
        size > 0 ? gv_value_read(self->context, self->arena, &cursor, &column->default_value) : GV_OK;
    if (status == GV_FAILED || digits[strspn(digits, "0123456789abcdef")] ||
        (status == GV_OK &&
         (cursor.next != cursor.end || !gv_type_holds(column->type, &column->default_value) ||
          (GV_KINDS(column->default_value.kind) & (GV_ENTITY_KINDS | GV_KINDS(GV_PATH)))))) {
        return gv_yaml_invalid(self->context, entry, "default", "is not a value of the column's type");
    }
    return status;
}

static gv_status read_column(const reader *self, const gv_yaml *entry, gv_archive_column *column) {
    const char *type = NULL;
    size_t used = 0;
    GV_TRY(read_name(self, entry, "name", &column->name));
    column->stored_name = column->name;
    GV_TRY(gv_yaml_text(self->context, entry, "stored_as", &column->stored_name));
    GV_TRY(gv_yaml_text(self->context, entry, "type", &type));
    gv_status status = gv_type_parse(self->context, self->arena, type, strlen(type), &used, &column->type);
    GV_TRY(status == GV_FAILED ? GV_OK : status);
    if (status == GV_FAILED || type[used] || column->type->id == GV_TYPE_NODE ||
        column->type->id == GV_TYPE_RELATIONSHIP || column->type->id == GV_TYPE_PATH) {
        return gv_yaml_invalid(self->context, entry, "type", "is not one that a property can have");
    }
    return read_default(self, entry, column);
}

static gv_status read_file(const reader *self, const gv_yaml *entry, gv_sheet *sheet) {
    const char *path = NULL;
    uint64_t first_row;
    uint64_t rows;
    GV_TRY(gv_yaml_text(self->context, entry, "file", &path));
    GV_TRY(read_count(self, entry, "first_row", &first_row));
    GV_TRY(read_count(self, entry, "rows", &rows));
    if (first_row != gv_sheet_rows(sheet)) {
        return gv_yaml_invalid(self->context, entry, "first_row", "is not where the files before it end");
    }
    return gv_sheet_add_chunk(sheet, self->arena, path, rows);
}

/* Where the key is absent, the sheet has no columns. */
static gv_status read_sheet(const reader *self, const gv_yaml *table, const char *key, gv_sheet *sheet) {
    const gv_yaml *map = gv_yaml_find(table, key);
    const gv_yaml *list;
    *sheet = (gv_sheet){"parquet"};
    if (!map || map->kind != GV_YAML_MAP) {
        return map ? gv_yaml_invalid(self->context, table, key, "is not a map") : GV_OK;
    }
    GV_TRY(gv_yaml_list(self->context, map, "columns", GV_YAML_MAP, &list));
    GV_EACH (entry, list->items) {
        gv_archive_column column = {0};
        GV_TRY(read_column(self, *entry, &column));
        GV_TRY(gv_push(self->arena, &sheet->columns, column));
    }
    GV_TRY(gv_yaml_list(self->context, map, "files", GV_YAML_MAP, &list));
    GV_EACH (entry, list->items) {
        GV_TRY(read_file(self, *entry, sheet));
    }
    return GV_OK;
}

static gv_status read_table(const reader *self, const gv_yaml *table, const char **name, uint64_t *count,
                            bool *inferred) {
    bool declared = true;
    GV_TRY(read_name(self, table, "name", name));
    GV_TRY(gv_yaml_flag(self->context, table, "declared", &declared));
    *inferred = !declared;
    return read_count(self, table, "count", count);
}

static gv_status read_nodes(const reader *self, const gv_yaml *table) {
    gv_archive_nodes nodes = {0};
    gv_sheet properties;
    const gv_yaml *labels;
    GV_TRY(read_table(self, table, &nodes.name, &nodes.count, &nodes.inferred));
    GV_TRY(gv_yaml_find(table, "key") ? read_name(self, table, "key", &nodes.key) : GV_OK);
    GV_TRY(gv_yaml_list(self->context, table, "labels", GV_YAML_TEXT, &labels));
    GV_EACH (label, labels->items) {
        GV_TRY(gv_push(self->arena, &nodes.labels, (*label)->text));
    }
    GV_TRY(read_sheet(self, table, "flags", &nodes.flags));
    GV_EACH (flag, nodes.flags.columns) {
        flag->type = gv_type_plain(GV_TYPE_BOOLEAN);
    }
    GV_TRY(read_sheet(self, table, "properties", &properties));
    GV_TRY(properties.columns.count > 0 ? gv_push(self->arena, &nodes.properties, properties) : GV_OK);
    return gv_push(self->arena, &self->archive->nodes, nodes);
}

/* The first column of the indices is the neighbour, and the others are the properties. */
static gv_status read_ordering(const reader *self, const gv_yaml *table, gv_direction direction,
                               gv_archive_rels *rels) {
    static const char *const keys[][2] = {{"indptr", "indices"}, {"indptr_by_dest", "indices_by_dest"}};
    uint64_t nodes = self->archive->nodes.items[rels->ends[direction]].count;
    gv_ordering ordering = {direction, true, .node_count = nodes, .part_size = GV_MAX(nodes, 1)};
    if (!gv_yaml_find(table, keys[direction][1])) {
        return GV_OK;
    }
    GV_TRY(read_sheet(self, table, keys[direction][0], &ordering.offsets));
    GV_TRY(read_sheet(self, table, keys[direction][1], &ordering.ends));
    if (ordering.offsets.columns.count != 1 || gv_sheet_rows(&ordering.offsets) != nodes + 1 ||
        ordering.ends.columns.count == 0) {
        return gv_yaml_invalid(self->context, table, keys[direction][0],
                               "needs one column, a row for each node and one more, and indices to point to");
    }
    gv_sheet properties = ordering.ends;
    properties.columns.items++;
    properties.columns.capacity = --properties.columns.count;
    ordering.ends.columns.capacity = ordering.ends.columns.count = 1;
    ordering.ends.columns.items[0].type = ordering.offsets.columns.items[0].type =
        gv_type_plain(GV_TYPE_INT64);
    GV_TRY(properties.columns.count > 0 ? gv_push(self->arena, &ordering.properties, properties) : GV_OK);
    GV_TRY(gv_push(self->arena, &ordering.part_starts, 0));
    GV_TRY(gv_push(self->arena, &ordering.part_starts, gv_sheet_rows(&ordering.ends)));
    return gv_push(self->arena, &rels->orderings, ordering);
}

static bool have_same_properties(const gv_ordering *a, const gv_ordering *b) {
    const gv_sheet none = {0};
    const gv_sheet *left = a->properties.count > 0 ? a->properties.items : &none;
    const gv_sheet *right = b->properties.count > 0 ? b->properties.items : &none;
    bool same = left->columns.count == right->columns.count;
    for (uint32_t i = 0; same && i < left->columns.count; i++) {
        same = strcmp(left->columns.items[i].name, right->columns.items[i].name) == 0 &&
               gv_type_equal(left->columns.items[i].type, right->columns.items[i].type);
    }
    return same;
}

static gv_status read_rels(const reader *self, const gv_yaml *table) {
    static const char *const keys[][2] = {{"from", "one_target"}, {"to", "one_source"}};
    gv_archive_rels rels = {0};
    GV_TRY(read_table(self, table, &rels.type, &rels.count, &rels.inferred));
    for (gv_direction end = GV_FORWARD; end <= GV_BACKWARD; end++) {
        const char *name;
        GV_TRY(read_name(self, table, keys[end][0], &name));
        rels.ends[end] = gv_archive_find_nodes(self->archive, name);
        if (rels.ends[end] == GV_NO_TABLE) {
            return gv_yaml_invalid(self->context, table, keys[end][0], "is not a table of nodes");
        }
        GV_TRY(gv_yaml_flag(self->context, table, keys[end][1], &rels.at_most_one[end]));
        GV_TRY(read_ordering(self, table, end, &rels));
    }
    if (rels.orderings.count == 0 ||
        !have_same_properties(rels.orderings.items, &rels.orderings.items[rels.orderings.count - 1])) {
        return gv_yaml_invalid(self->context, table, "indices", "are missing, or differ from those by_dest");
    }
    return gv_push(self->arena, &self->archive->rels, rels);
}

static gv_status read_index(const reader *self, const gv_yaml *index) {
    gv_definition rule = {.on_relationships = gv_yaml_find(index, "type") != NULL};
    bool unique = false;
    const gv_yaml *properties;
    GV_TRY(read_name(self, index, "name", &rule.name));
    GV_TRY(read_name(self, index, rule.on_relationships ? "type" : "label", &rule.table));
    GV_TRY(gv_yaml_flag(self->context, index, "unique", &unique));
    rule.kind = unique ? GV_CREATE_CONSTRAINT : GV_CREATE_INDEX;
    GV_TRY(gv_yaml_list(self->context, index, "properties", GV_YAML_TEXT, &properties));
    GV_EACH (property, properties->items) {
        GV_TRY(gv_push(self->arena, &rule.columns, (gv_column_definition){(*property)->text}));
    }
    return gv_push(self->arena, &self->archive->rules, rule);
}

static gv_status read_each(const reader *self, const gv_yaml *document, const char *key,
                           gv_status (*read)(const reader *self, const gv_yaml *entry)) {
    const gv_yaml *list;
    GV_TRY(gv_yaml_list(self->context, document, key, GV_YAML_MAP, &list));
    GV_EACH (entry, list->items) {
        GV_TRY(read(self, *entry));
    }
    return GV_OK;
}

gv_status gv_lossless_read(gv_archive_root *root, gv_context *context, gv_arena *arena,
                           const char *descriptor, gv_archive *archive) {
    const reader self = {context, arena, archive};
    const gv_yaml *document;
    const char *format = NULL;
    uint64_t version;
    GV_TRY(gv_yaml_load(root, context, arena, descriptor, &document));
    GV_TRY(gv_yaml_text(context, document, "format", &format));
    GV_TRY(read_count(&self, document, "version", &version));
    if (strcmp(format, GV_LOSSLESS_FORMAT) != 0 || version != GV_LOSSLESS_VERSION) {
        return gv_yaml_invalid(context, document, "its format or version",
                               "is not one that this Gravel reads");
    }
    archive->format = GV_ARCHIVE_PARQUET;
    GV_TRY(read_each(&self, document, "nodes", read_nodes));
    GV_TRY(read_each(&self, document, "relationships", read_rels));
    return read_each(&self, document, "indexes", read_index);
}
