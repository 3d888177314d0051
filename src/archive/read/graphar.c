/* The descriptors of Apache GraphAr, version 1. Lists of chunks are derived from the counts and never from a
 * folder's listing, so an edgeless part needs no files and undeclared data is ignored. */
#include <endian.h>

#include "archive/read/document.h"
#include "archive/read/read.h"

enum {
    FILE_LIMIT = 1 << 22,
    PROPERTY_LIMIT = 1 << 20, /* Aliases could otherwise multiply them without end. */
};

typedef struct reader {
    gv_archive_root *root;
    gv_context *context;
    gv_arena *arena;
    gv_archive *archive;
    const char *prefix;             /* Of the data. */
    GV_ARRAY(uint64_t) chunk_sizes; /* Of the node tables. */
    uint64_t files;
    uint64_t properties;
} reader;

/* NULL if refused memory, or if either part is. */
static const char *folder_in(const reader *self, const char *parent, const char *prefix) {
    if (!parent || !prefix) {
        return NULL;
    }
    return gv_arena_printf(self->arena, "%s%s%s", parent, prefix,
                           !*prefix || gv_has_suffix(prefix, "/") ? "" : "/");
}

/* Older descriptors have another word for the key. */
static gv_status take_renamed(const reader *self, const gv_yaml *map, const char *key, const char *old_key,
                              const char **value) {
    bool is_old = !gv_yaml_find(map, key) && gv_yaml_find(map, old_key);
    return gv_yaml_text(self->context, map, is_old ? old_key : key, value);
}

static gv_status load_descriptor(const reader *self, const char *path, const gv_yaml **document) {
    const char *version = "gar/v1";
    GV_TRY(gv_yaml_load(self->root, self->context, self->arena, path, document));
    GV_TRY(gv_yaml_text(self->context, *document, "version", &version));
    size_t length = strcspn(version, " (");
    if (length != strlen("gar/v1") || memcmp(version, "gar/v1", length) != 0) {
        return gv_yaml_invalid(self->context, *document, version,
                               "is not a version that Gravel reads: gar/v1 is");
    }
    return GV_OK;
}

static gv_status load_count(gv_archive_root *root, gv_context *context, const char *path, uint64_t *count) {
    GV_NEED(path);
    gv_file *file;
    GV_TRY(gv_archive_root_file(root, context, path, &file));
    uint64_t stored = UINT64_MAX;
    gv_status status =
        file->size == sizeof stored ? gv_file_read(file, context, 0, sizeof stored, &stored) : GV_OK;
    gv_file_close(file);
    GV_TRY(status);
    *count = le64toh(stored);
    return *count <= INT64_MAX ? GV_OK
                               : gv_archive_invalid(root, context, path, "it is not a count of 8 bytes");
}

static gv_status count_files(reader *self, uint64_t more) {
    self->files += GV_MIN(more, (uint64_t)FILE_LIMIT + 1);
    if (self->files > FILE_LIMIT) {
        return gv_fail(
            self->context, GV_LIMIT_ERROR, "TooManyFiles",
            "By its counts, the archive '%s' has more than %d files. A count is damaged, or it must be "
            "written with larger chunks",
            gv_archive_root_name(self->root), FILE_LIMIT);
    }
    return GV_OK;
}

/* Appends the files chunk0, chunk1, ... of a folder. */
static gv_status add_chunks(reader *self, gv_sheet *sheet, const char *folder, uint64_t rows, uint64_t size) {
    GV_NEED(folder);
    uint64_t count = gv_divide_up(rows, size);
    GV_TRY(count_files(self, count));
    for (uint64_t i = 0; i < count; i++) {
        const char *path = gv_arena_printf(self->arena, "%schunk%llu", folder, (unsigned long long)i);
        GV_TRY(gv_sheet_add_chunk(sheet, self->arena, path, GV_MIN(size, rows - i * size)));
    }
    return GV_OK;
}

static gv_status add_column(const reader *self, gv_sheet *sheet, const char *name, gv_type_id type) {
    return gv_push(self->arena, &sheet->columns, (gv_archive_column){name, gv_type_plain(type)});
}

static gv_status take_file_type(const reader *self, const gv_yaml *map, const char **type) {
    static const char *const types[] = {"parquet", "csv", "json", "orc"};
    const char *given = NULL;
    GV_TRY(gv_yaml_text(self->context, map, "file_type", &given));
    for (size_t i = 0; i < GV_COUNT_OF(types); i++) {
        if (strcmp(given, types[i]) == 0) {
            *type = types[i];
            return GV_OK;
        }
    }
    return gv_yaml_invalid(self->context, map, given, "is not a file type: parquet, csv, json and orc are");
}

static const gv_type *scalar_type(const char *name, size_t length) {
    static const struct {
        const char *name;
        gv_type_id id;
    } types[] = {{"bool", GV_TYPE_BOOLEAN},  {"int32", GV_TYPE_INT32},     {"int64", GV_TYPE_INT64},
                 {"float", GV_TYPE_FLOAT32}, {"double", GV_TYPE_FLOAT64},  {"string", GV_TYPE_STRING},
                 {"date", GV_TYPE_DATE},     {"time", GV_TYPE_LOCAL_TIME}, {"timestamp", GV_TYPE_TIMESTAMP},
                 {"list", GV_TYPE_LIST}};
    for (size_t i = 0; i < GV_COUNT_OF(types); i++) {
        if (strlen(types[i].name) == length && memcmp(name, types[i].name, length) == 0) {
            return gv_type_plain(types[i].id);
        }
    }
    return NULL;
}

static gv_status take_type(const reader *self, const gv_yaml *property, const gv_type **type) {
    const char *name = NULL;
    const char *cardinality = "single";
    GV_TRY(gv_yaml_text(self->context, property, "data_type", &name));
    GV_TRY(gv_yaml_text(self->context, property, "cardinality", &cardinality));
    bool is_list = strncmp(name, "list<", strlen("list<")) == 0 && gv_has_suffix(name, ">");
    *type = is_list ? scalar_type(name + strlen("list<"), strlen(name) - strlen("list<>"))
                    : scalar_type(name, strlen(name));
    if (!*type) {
        return gv_yaml_invalid(self->context, property, name, "is not one of GraphAr's data types");
    }
    bool is_many = strcmp(cardinality, "list") == 0 || strcmp(cardinality, "set") == 0;
    if (!is_many && strcmp(cardinality, "single") != 0) {
        return gv_yaml_invalid(self->context, property, cardinality,
                               "is not a cardinality: single, list and set are");
    }
    for (int depth = is_list + is_many; depth > 0; depth--) {
        GV_NEED(*type = gv_type_list_of(self->arena, *type));
    }
    return GV_OK;
}

/* The primary properties that a table's groups have named so far. */
typedef struct primaries {
    const char *last;
    unsigned count;
} primaries;

static gv_status take_property(reader *self, const gv_yaml *property, gv_sheet *sheet, primaries *keys) {
    gv_archive_column column = {0};
    bool is_primary = false;
    GV_TRY(gv_yaml_text(self->context, property, "name", &column.name));
    GV_TRY(take_type(self, property, &column.type));
    GV_TRY(gv_yaml_flag(self->context, property, "is_primary", &is_primary));
    if (++self->properties > PROPERTY_LIMIT) {
        return gv_yaml_invalid(self->context, property, column.name, "is one property too many");
    }
    if (is_primary) {
        *keys = (primaries){column.name, keys->count + 1};
    }
    return gv_push(self->arena, &sheet->columns, column);
}

/* NULL if refused memory. */
static const char *joined_names(const reader *self, const gv_sheet *sheet) {
    gv_buffer names = gv_buffer_make(self->context->memory);
    GV_EACH (column, sheet->columns) {
        gv_buffer_printf(&names, "%s%s", names.size > 0 ? "_" : "", column->name);
    }
    const char *kept = names.failed ? NULL : gv_arena_printf(self->arena, "%s", gv_buffer_text(&names));
    gv_buffer_free(&names);
    return kept;
}

/* The sheets get no chunks yet. */
static gv_status take_groups(reader *self, const gv_yaml *owner, gv_sheets *sheets, primaries *keys) {
    const gv_yaml *groups;
    GV_TRY(gv_yaml_list(self->context, owner, "property_groups", GV_YAML_MAP, &groups));
    GV_EACH (group, groups->items) {
        gv_sheet sheet = {0};
        const gv_yaml *properties;
        GV_TRY(take_file_type(self, *group, &sheet.file_type));
        GV_TRY(gv_yaml_list(self->context, *group, "properties", GV_YAML_MAP, &properties));
        if (properties->items.count == 0) {
            return gv_yaml_invalid(self->context, *group, "properties", "is missing");
        }
        GV_EACH (property, properties->items) {
            GV_TRY(take_property(self, *property, &sheet, keys));
        }
        GV_NEED(sheet.prefix = joined_names(self, &sheet));
        GV_TRY(gv_yaml_text(self->context, *group, "prefix", &sheet.prefix));
        GV_TRY(gv_push(self->arena, sheets, sheet));
    }
    return GV_OK;
}

static gv_status take_labels(reader *self, const gv_yaml *document, const char *folder, uint64_t chunk_size,
                             gv_archive_nodes *nodes) {
    const gv_yaml *labels;
    GV_TRY(gv_yaml_list(self->context, document, "labels", GV_YAML_TEXT, &labels));
    GV_EACH (label, labels->items) {
        GV_TRY(add_column(self, &nodes->flags, (*label)->text, GV_TYPE_BOOLEAN));
    }
    nodes->flags.file_type = "parquet";
    return labels->items.count == 0
               ? GV_OK
               : add_chunks(self, &nodes->flags, folder_in(self, folder, "labels"), nodes->count, chunk_size);
}

static gv_status read_vertices(reader *self, const char *path) {
    const gv_yaml *document;
    gv_archive_nodes nodes = {0};
    uint64_t chunk_size = 0;
    primaries keys = {0};
    GV_TRY(load_descriptor(self, path, &document));
    GV_TRY(take_renamed(self, document, "type", "label", &nodes.name));
    const char *prefix = nodes.name;
    GV_TRY(gv_yaml_text(self->context, document, "prefix", &prefix));
    GV_TRY(gv_yaml_size(self->context, document, "chunk_size", &chunk_size));
    GV_TRY(take_groups(self, document, &nodes.properties, &keys));
    nodes.key = keys.count == 1 ? keys.last : NULL;
    const char *folder = folder_in(self, self->prefix, prefix);
    GV_NEED(folder);
    GV_TRY(load_count(self->root, self->context, gv_arena_printf(self->arena, "%svertex_count", folder),
                      &nodes.count));
    GV_EACH (sheet, nodes.properties) {
        sheet->row_numbers = "_graphArVertexIndex";
        GV_TRY(add_chunks(self, sheet, folder_in(self, folder, sheet->prefix), nodes.count, chunk_size));
    }
    GV_TRY(take_labels(self, document, folder, chunk_size, &nodes));
    GV_TRY(gv_push(self->arena, &self->chunk_sizes, chunk_size));
    return gv_push(self->arena, &self->archive->nodes, nodes);
}

static gv_status count_parts(reader *self, const char *folder, gv_ordering *ordering) {
    uint64_t parts = gv_divide_up(ordering->node_count, ordering->part_size);
    GV_TRY(count_files(self, parts));
    uint64_t *starts = gv_arena_zeros(self->arena, uint64_t, parts + 1);
    gv_chunk *files = gv_arena_zeros(self->arena, gv_chunk, parts);
    GV_NEED(starts && files);
    for (size_t part = 0; part < parts; part++) {
        GV_NEED(files[part].path = gv_arena_printf(self->arena, "%sedge_count%zu", folder, part));
    }
    gv_archive_root_expect(self->root, self->context, files, parts);
    for (uint64_t part = 0; part < parts; part++) {
        GV_TRY(gv_check_interrupt(self->context));
        GV_TRY(load_count(self->root, self->context, files[part].path, &starts[part + 1]));
        if (__builtin_add_overflow(starts[part], starts[part + 1], &starts[part + 1])) {
            return gv_archive_invalid(self->root, self->context, folder, "its counts of edges are damaged");
        }
    }
    ordering->part_starts.items = starts;
    ordering->part_starts.count = ordering->part_starts.capacity = (uint32_t)parts + 1;
    return GV_OK;
}

static gv_status add_parts(reader *self, const gv_ordering *ordering, gv_sheet *sheet, const char *folder,
                           uint64_t chunk_size) {
    GV_NEED(folder);
    const uint64_t *starts = ordering->part_starts.items;
    for (uint32_t part = 0; part + 1 < ordering->part_starts.count; part++) {
        uint64_t rows = starts[part + 1] - starts[part];
        GV_TRY(rows > 0 ? add_chunks(self, sheet, gv_arena_printf(self->arena, "%spart%u/", folder, part),
                                     rows, chunk_size)
                        : GV_OK);
    }
    return GV_OK;
}

static gv_status add_offsets(reader *self, gv_ordering *ordering, const char *folder) {
    gv_sheet *offsets = &ordering->offsets;
    offsets->file_type = ordering->ends.file_type;
    GV_TRY(add_column(self, offsets, "_graphArOffset", GV_TYPE_INT64));
    GV_TRY(add_chunks(self, offsets, folder_in(self, folder, "offset"),
                      ordering->node_count + ordering->part_starts.count - 1, ordering->part_size + 1));
    if (offsets->chunks.count > 0) {
        offsets->chunks.items[offsets->chunks.count - 1].may_be_padded = true;
    }
    return GV_OK;
}

/* An edge descriptor, while its orderings are read. */
typedef struct edge_type {
    const gv_yaml *document;
    const char *folder;
    uint64_t chunk_size;
    gv_archive_rels rels;
} edge_type;

static gv_status take_alignment(const reader *self, const edge_type *type, const gv_yaml *list,
                                gv_ordering *ordering) {
    static const char *const size_keys[] = {"src_chunk_size", "dst_chunk_size"};
    static const char *const names[2][2] = {{"unordered_by_source", "ordered_by_source"},
                                            {"unordered_by_dest", "ordered_by_dest"}};
    const char *aligned_by = NULL;
    GV_TRY(gv_yaml_text(self->context, list, "aligned_by", &aligned_by));
    if (strcmp(aligned_by, "src") != 0 && strcmp(aligned_by, "dst") != 0) {
        return gv_yaml_invalid(self->context, list, "aligned_by", "must be src or dst");
    }
    ordering->direction = strcmp(aligned_by, "src") == 0 ? GV_FORWARD : GV_BACKWARD;
    GV_TRY(gv_yaml_flag(self->context, list, "ordered", &ordering->ordered));
    uint32_t aligned = type->rels.ends[ordering->direction];
    ordering->prefix = names[ordering->direction][ordering->ordered];
    ordering->node_count = self->archive->nodes.items[aligned].count;
    ordering->part_size = self->chunk_sizes.items[aligned];
    GV_TRY(gv_yaml_size(self->context, type->document, size_keys[ordering->direction], &ordering->part_size));
    return gv_yaml_text(self->context, list, "prefix", &ordering->prefix);
}

/* Each ordering repeats the number of nodes at its aligned end. */
static gv_status confirm_node_count(const reader *self, const char *folder, const gv_ordering *ordering) {
    const char *path = gv_arena_printf(self->arena, "%svertex_count", folder);
    uint64_t count;
    gv_status status = load_count(self->root, self->context, path, &count);
    if (gv_failed_with(self->context, status, "FileNotFound")) {
        return GV_OK;
    }
    GV_TRY(status);
    return count == ordering->node_count
               ? GV_OK
               : gv_archive_invalid(self->root, self->context, path,
                                    "it says %llu, and the vertices' own count is %llu",
                                    (unsigned long long)count, (unsigned long long)ordering->node_count);
}

/* An older layout has the property groups inside the orderings; the first that has any then speaks for all.
 */
static const gv_yaml *owner_of_groups(const gv_yaml *document, const gv_yaml *lists) {
    const gv_yaml *own = gv_yaml_find(document, "property_groups");
    GV_EACH (list, lists->items) {
        if ((!own || own->items.count == 0) && gv_yaml_find(*list, "property_groups")) {
            return *list;
        }
    }
    return document;
}

static gv_status take_ordering(reader *self, edge_type *type, const gv_yaml *list,
                               const gv_yaml *groups_owner) {
    gv_ordering ordering = {0};
    GV_TRY(take_alignment(self, type, list, &ordering));
    GV_TRY(take_file_type(self, list, &ordering.ends.file_type));
    const char *folder = folder_in(self, type->folder, ordering.prefix);
    GV_NEED(folder);
    GV_TRY(confirm_node_count(self, folder, &ordering));
    GV_TRY(count_parts(self, folder, &ordering));
    GV_TRY(add_column(self, &ordering.ends, "_graphArSrcIndex", GV_TYPE_INT64));
    GV_TRY(add_column(self, &ordering.ends, "_graphArDstIndex", GV_TYPE_INT64));
    GV_TRY(add_parts(self, &ordering, &ordering.ends, folder_in(self, folder, "adj_list"), type->chunk_size));
    GV_TRY(ordering.ordered ? add_offsets(self, &ordering, folder) : GV_OK);
    GV_TRY(take_groups(self, groups_owner, &ordering.properties, &(primaries){0}));
    GV_EACH (sheet, ordering.properties) {
        GV_TRY(add_parts(self, &ordering, sheet, folder_in(self, folder, sheet->prefix), type->chunk_size));
    }
    type->rels.count = type->rels.orderings.count == 0 ? gv_sheet_rows(&ordering.ends) : type->rels.count;
    return gv_push(self->arena, &type->rels.orderings, ordering);
}

static gv_status read_edges(reader *self, const char *path) {
    static const char *const end_keys[2][2] = {{"src_type", "src_label"}, {"dst_type", "dst_label"}};
    edge_type type = {0};
    const char *ends[2] = {NULL, NULL};
    GV_TRY(load_descriptor(self, path, &type.document));
    GV_TRY(take_renamed(self, type.document, "edge_type", "edge_label", &type.rels.type));
    for (gv_direction end = GV_FORWARD; end <= GV_BACKWARD; end++) {
        GV_TRY(take_renamed(self, type.document, end_keys[end][0], end_keys[end][1], &ends[end]));
        type.rels.ends[end] = gv_archive_find_nodes(self->archive, ends[end]);
        if (type.rels.ends[end] == GV_NO_TABLE) {
            return gv_yaml_invalid(self->context, type.document, ends[end],
                                   "is not among the graph's vertices");
        }
    }
    const char *prefix =
        gv_arena_printf(self->arena, "%s_%s_%s", ends[GV_FORWARD], type.rels.type, ends[GV_BACKWARD]);
    GV_NEED(prefix);
    GV_TRY(gv_yaml_text(self->context, type.document, "prefix", &prefix));
    GV_NEED(type.folder = folder_in(self, self->prefix, prefix));
    GV_TRY(gv_yaml_size(self->context, type.document, "chunk_size", &type.chunk_size));
    const gv_yaml *lists;
    GV_TRY(gv_yaml_list(self->context, type.document, "adj_lists", GV_YAML_MAP, &lists));
    if (lists->items.count == 0 || lists->items.count > 4) {
        return gv_yaml_invalid(self->context, type.document, "adj_lists", "must have one to four orderings");
    }
    GV_EACH (list, lists->items) {
        GV_TRY(take_ordering(self, &type, *list, owner_of_groups(type.document, lists)));
    }
    return gv_push(self->arena, &self->archive->rels, type.rels);
}

/* An absolute prefix says where the archive was first written, so the data is looked for beside the
 * descriptor instead. */
static gv_status take_prefix(reader *self, const gv_yaml *graph) {
    const char *prefix = "";
    GV_TRY(gv_yaml_text(self->context, graph, "prefix", &prefix));
    bool is_absolute = *prefix == '/' || strstr(prefix, ":/");
    self->prefix = folder_in(self, "", is_absolute ? "" : prefix);
    return self->prefix ? GV_OK : GV_NO_MEMORY;
}

gv_status gv_graphar_read(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *descriptor,
                          gv_archive *archive) {
    reader self = {root, context, arena, archive};
    const gv_yaml *graph;
    const gv_yaml *vertices;
    const gv_yaml *edges;
    *archive = (gv_archive){GV_ARCHIVE_GRAPHAR, "graph"};
    GV_TRY(load_descriptor(&self, descriptor, &graph));
    if (gv_yaml_find(graph, "chunk_size")) {
        return gv_archive_invalid(root, context, descriptor,
                                  "it describes one table. Name the *.graph.yml instead");
    }
    GV_TRY(gv_yaml_text(context, graph, "name", &archive->name));
    GV_TRY(take_prefix(&self, graph));
    GV_TRY(gv_yaml_list(context, graph, "vertices", GV_YAML_TEXT, &vertices));
    GV_TRY(gv_yaml_list(context, graph, "edges", GV_YAML_TEXT, &edges));
    GV_EACH (path, vertices->items) {
        GV_TRY(read_vertices(&self, (*path)->text));
    }
    GV_EACH (path, edges->items) {
        GV_TRY(read_edges(&self, (*path)->text));
    }
    return GV_OK;
}
