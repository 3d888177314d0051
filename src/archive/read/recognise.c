/* An archive is known by the name of its descriptor. Whatever reads it, the description is checked here, so
 * that the code that uses one can trust its counts, names and indexes. */
#include "archive/lossless.h"
#include "archive/read/read.h"
#include "format/names.h"
#include "io/folder.h"
#include "io/scheme.h"
#include "storage/graph.h"

#define NODE_LIMIT (UINT32_MAX - GV_GROUP_ROWS + 1)
#define EDGE_LIMIT ((uint64_t)1 << 40)

typedef struct kind {
    const char *suffix; /* Of its descriptor's name. */
    gv_status (*read)(gv_archive_root *root, gv_context *context, gv_arena *arena, const char *descriptor,
                      gv_archive *archive);
    bool is_loose; /* Other files end so too, so it is taken only when it is named. */
} kind;

/* Where a folder has several kinds, the first wins. */
static const kind kinds[] = {
    {GV_LOSSLESS_DESCRIPTOR, gv_lossless_read}, {".graph.yml", gv_graphar_read},
    {".graph.yaml", gv_graphar_read},           {"schema.cypher", gv_graph_std_read},
    {"metadata.parquet", gv_graph_std_read},    {".yml", gv_graphar_read, true},
    {".yaml", gv_graphar_read, true},           {".cypher", gv_graph_std_read, true},
};

uint32_t gv_archive_find_nodes(const gv_archive *archive, const char *name) {
    for (uint32_t i = 0; i < archive->nodes.count; i++) {
        if (strcmp(archive->nodes.items[i].name, name) == 0) {
            return i;
        }
    }
    return GV_NO_TABLE;
}

static gv_status not_an_archive(const gv_archive_root *root, gv_context *context) {
    return gv_fail(context, GV_DATA_ERROR, "NotAnArchive",
                   "'%s' is not an archive: no gravel.json, *.graph.yml, schema.cypher or metadata.parquet "
                   "was found there. "
                   "Where a folder cannot be listed, name its descriptor",
                   gv_archive_root_name(root));
}

static gv_status pick_listed(const gv_archive_root *root, gv_context *context, const gv_entries *files,
                             const kind *wanted, const char **descriptor) {
    GV_EACH (file, *files) {
        if (gv_has_suffix(file->path, wanted->suffix)) {
            if (*descriptor) {
                return gv_fail(context, GV_ARGUMENT_ERROR, "AmbiguousArchive",
                               "'%s' holds more than one graph, such as %s and %s. Name one: '%s/%s'",
                               gv_archive_root_name(root), *descriptor, file->path,
                               gv_archive_root_name(root), *descriptor);
            }
            *descriptor = file->path;
        }
    }
    return GV_OK;
}

/* A graph's descriptor is usually named after its folder. */
static gv_status pick_unlisted(gv_archive_root *root, gv_context *context, gv_arena *arena,
                               const kind *wanted, const char **descriptor) {
    const char *folder = strrchr(gv_archive_root_name(root), '/') + 1;
    const char *guess = gv_arena_printf(arena, "%s%s", *wanted->suffix == '.' ? folder : "", wanted->suffix);
    GV_NEED(guess);
    bool exists;
    GV_TRY(gv_archive_root_has(root, context, guess, &exists));
    *descriptor = exists ? guess : NULL;
    return GV_OK;
}

static gv_status recognise(gv_archive_root *root, gv_context *context, gv_arena *arena, const kind **found,
                           const char **descriptor) {
    const char *named = gv_archive_root_descriptor(root);
    gv_entries files = {0};
    GV_TRY(named ? GV_OK : gv_archive_root_list(root, context, arena, &files));
    *descriptor = NULL;
    for (*found = kinds; *found < kinds + GV_COUNT_OF(kinds); ++*found) {
        if (named) {
            *descriptor = gv_has_suffix(named, (*found)->suffix) ? named : NULL;
        } else if (!(*found)->is_loose) {
            GV_TRY(files.count > 0 ? pick_listed(root, context, &files, *found, descriptor)
                                   : pick_unlisted(root, context, arena, *found, descriptor));
        }
        if (*descriptor) {
            return GV_OK;
        }
    }
    return not_an_archive(root, context);
}

bool gv_location_is_archive(gv_context *context, const char *location) {
    if (gv_scheme_length(location) > 0 && strncmp(location, "file:", strlen("file:")) != 0) {
        return true;
    }
    gv_archive_root *root = NULL;
    gv_arena arena = gv_arena_make(context->memory);
    const kind *found;
    const char *descriptor;
    bool is_database = false;
    gv_status status;
    GV_TRY_DONE(gv_archive_root_open(context, &(gv_plugins){0}, location, NULL, &root));
    GV_TRY_DONE(gv_archive_root_has(root, context, GV_MANIFEST_NAME, &is_database));
    status = is_database ? GV_STOP : recognise(root, context, &arena, &found, &descriptor);
done:
    gv_archive_root_close(root);
    gv_arena_free(&arena);
    return status == GV_OK || gv_failed_with(context, status, "AmbiguousArchive") ||
           gv_failed_with(context, status, "InvalidArchive");
}

typedef struct review {
    gv_archive_root *root;
    gv_context *context;
    gv_arena *arena;
    const char *table;
} review;

static gv_status add_name(const review *self, gv_name_table *names, const char *name) {
    if (gv_name_table_find(names, name, strlen(name)) != GV_NO_COLUMN) {
        return gv_archive_invalid(self->root, self->context, self->table, "it has `%s` twice", name);
    }
    return gv_name_table_add(names, self->arena, name, strlen(name), NULL);
}

static gv_status review_sheet(const review *self, const gv_sheet *sheet, uint64_t rows,
                              gv_name_table *names) {
    GV_EACH (column, sheet->columns) {
        GV_TRY(add_name(self, names, column->name));
    }
    if (sheet->columns.count > 0 && sheet->file_type && gv_sheet_rows(sheet) != rows) {
        return gv_archive_invalid(
            self->root, self->context, self->table, "its column `%s` has %llu rows instead of %llu",
            sheet->columns.items[0].name, (unsigned long long)gv_sheet_rows(sheet), (unsigned long long)rows);
    }
    return GV_OK;
}

static gv_status too_large(const review *self, uint64_t count, uint64_t limit) {
    return gv_fail(self->context, GV_LIMIT_ERROR, "TableTooLarge",
                   "Table %s of the archive '%s' has %llu rows, and the limit is %llu", self->table,
                   gv_archive_root_name(self->root), (unsigned long long)count, (unsigned long long)limit);
}

static gv_status review_nodes(const review *self, const gv_archive_nodes *nodes) {
    if (nodes->count > NODE_LIMIT) {
        return too_large(self, nodes->count, NODE_LIMIT);
    }
    gv_name_table columns = {0};
    gv_name_table labels = {0};
    GV_EACH (sheet, nodes->properties) {
        GV_TRY(review_sheet(self, sheet, nodes->count, &columns));
    }
    GV_EACH (label, nodes->labels) {
        GV_TRY(add_name(self, &labels, *label));
    }
    GV_TRY(review_sheet(self, &nodes->flags, nodes->count, &labels));
    if (nodes->key && gv_name_table_find(&columns, nodes->key, strlen(nodes->key)) == GV_NO_COLUMN) {
        return gv_archive_invalid(self->root, self->context, self->table,
                                  "its key `%s` is not among its columns", nodes->key);
    }
    return GV_OK;
}

static gv_status review_ordering(const review *self, const gv_archive *archive, const gv_archive_rels *rels,
                                 const gv_ordering *ordering) {
    const gv_archive_nodes *aligned = &archive->nodes.items[rels->ends[ordering->direction]];
    uint64_t edges = ordering->part_starts.items[ordering->part_starts.count - 1];
    if (edges != rels->count) {
        return gv_archive_invalid(self->root, self->context, self->table,
                                  "one of its orderings has %llu edges, and another %llu",
                                  (unsigned long long)rels->count, (unsigned long long)edges);
    }
    if (ordering->node_count > aligned->count || (edges > 0 && ordering->node_count == 0)) {
        return gv_archive_invalid(self->root, self->context, self->table,
                                  "its %llu edges are laid out for %llu nodes, but %s has %llu",
                                  (unsigned long long)edges, (unsigned long long)ordering->node_count,
                                  aligned->name, (unsigned long long)aligned->count);
    }
    gv_name_table columns = {0};
    GV_EACH (sheet, ordering->properties) {
        GV_TRY(review_sheet(self, sheet, edges, &columns));
    }
    return review_sheet(self, &ordering->ends, edges, &(gv_name_table){0});
}

static gv_status review_rels(const review *self, const gv_archive *archive, const gv_archive_rels *rels) {
    if (rels->count > EDGE_LIMIT) {
        return too_large(self, rels->count, EDGE_LIMIT);
    }
    for (const gv_archive_rels *earlier = archive->rels.items; earlier < rels; earlier++) {
        if (memcmp(earlier->ends, rels->ends, sizeof rels->ends) == 0 &&
            strcmp(earlier->type, rels->type) == 0) {
            return gv_archive_invalid(self->root, self->context, self->table, "it is described twice");
        }
    }
    GV_EACH (ordering, rels->orderings) {
        GV_TRY(review_ordering(self, archive, rels, ordering));
    }
    return GV_OK;
}

gv_status gv_archive_read(gv_archive_root *root, gv_context *context, gv_arena *arena, gv_archive *archive) {
    const kind *found;
    const char *descriptor;
    *archive = (gv_archive){0};
    GV_TRY(recognise(root, context, arena, &found, &descriptor));
    GV_TRY(found->read(root, context, arena, descriptor, archive));
    gv_name_table names = {0};
    GV_EACH (nodes, archive->nodes) {
        GV_TRY(add_name(&(review){root, context, arena, descriptor}, &names, nodes->name));
        GV_TRY(review_nodes(&(review){root, context, arena, nodes->name}, nodes));
    }
    GV_EACH (rels, archive->rels) {
        GV_TRY(review_rels(&(review){root, context, arena, rels->type}, archive, rels));
    }
    return GV_OK;
}
