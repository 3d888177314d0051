/* Each part's writer is followed by its reader. docs/storage.md describes the layout. */
#include "storage/durable/manifest.h"

#include "storage/change/schema.h"
#include "storage/durable/wire.h"

static const char magic[8] = "GRAVELDB";

typedef struct manifest_header {
    char magic[sizeof magic];
    uint64_t version;
    uint64_t checksum; /* Of all that follows. */
} manifest_header;

typedef struct reader {
    gv_wire wire;
    gv_commons *commons;
    gv_generation *generation;
    const gv_holdings *known;
} reader;

static uint32_t file_index(const gv_holdings *holdings, const gv_data_file *file) {
    uint32_t index = 0;
    while (index < holdings->files.count && holdings->files.items[index] != file) {
        index++;
    }
    return index;
}

static gv_status collect_file(gv_arena *arena, gv_holdings *holdings, gv_data_file *file) {
    return !file || file_index(holdings, file) < holdings->files.count
               ? GV_OK
               : gv_push(arena, &holdings->files, file);
}

static gv_status collect_table(const gv_table *table, gv_arena *arena, gv_holdings *holdings) {
    for (uint32_t i = 0; i < gv_table_strip_count(table); i++) {
        gv_directory *directory = gv_table_strip(table, i)->directory;
        if (directory) {
            GV_TRY(gv_push(arena, &holdings->directories, directory));
            GV_TRY(collect_file(arena, holdings, directory->extent.file));
            for (uint32_t use = 0; use < directory->use_count; use++) {
                GV_TRY(collect_file(arena, holdings, directory->uses[use].file));
            }
        }
    }
    GV_EACH (index, table->indexes) {
        GV_EACH (run, index->runs) {
            GV_TRY(gv_push(arena, &holdings->runs, *run));
            GV_TRY(collect_file(arena, holdings, gv_key_run_root(*run)->file));
        }
    }
    return GV_OK;
}

gv_status gv_manifest_collect(const gv_root *root, gv_arena *arena, gv_holdings *holdings) {
    *holdings = (gv_holdings){0};
    for (uint32_t i = 0; i < gv_root_table_count(root); i++) {
        const gv_table *table = gv_root_table(root, gv_root_table_id(root, i));
        GV_TRY(table ? collect_table(table, arena, holdings) : GV_OK);
    }
    return GV_OK;
}

static bool is_sound(const reader *in) {
    return in->wire.status == GV_OK;
}

static gv_heap *heap_of(const reader *in) {
    return &in->generation->heap;
}

static const char *take_name(reader *in) {
    const char *name = gv_symbols_name(&in->commons->symbols, gv_wire_text(&in->wire));
    gv_wire_note(&in->wire, name ? GV_OK : GV_NO_MEMORY);
    return name ? name : "";
}

static gv_data_file *take_file(reader *in) {
    const gv_holdings *holdings = &in->generation->holdings;
    uint64_t index = gv_wire_number(&in->wire);
    gv_wire_require(&in->wire, index < holdings->files.count);
    return is_sound(in) ? holdings->files.items[index] : NULL;
}

static void put_extent(gv_buffer *bytes, const gv_holdings *holdings, const gv_extent *extent) {
    gv_write_varint(bytes, file_index(holdings, extent->file));
    gv_write_varint(bytes, extent->offset);
    gv_write_varint(bytes, extent->size);
    gv_write_varint(bytes, extent->checksum);
}

static gv_extent take_extent(reader *in) {
    gv_extent extent = {take_file(in)};
    extent.offset = gv_wire_number(&in->wire);
    extent.size = gv_wire_number(&in->wire);
    extent.checksum = gv_wire_number(&in->wire);
    return extent;
}

static void put_directory(gv_buffer *bytes, const gv_holdings *holdings, const gv_directory *directory) {
    gv_write_varint(bytes, directory != NULL);
    if (directory) {
        put_extent(bytes, holdings, &directory->extent);
        gv_write_varint(bytes, directory->use_count);
        for (uint32_t i = 0; i < directory->use_count; i++) {
            gv_write_varint(bytes, file_index(holdings, directory->uses[i].file));
            gv_write_varint(bytes, directory->uses[i].size);
        }
    }
}

static gv_status take_directory(reader *in, bool of_edges, gv_strip *strip) {
    if (!gv_wire_flag(&in->wire)) {
        return GV_OK;
    }
    gv_extent extent = take_extent(in);
    uint32_t use_count = gv_wire_count(&in->wire);
    gv_file_use *uses = gv_wire_array(&in->wire, &use_count, sizeof *uses);
    for (uint32_t i = 0; i < use_count; i++) {
        uses[i].file = take_file(in);
        uses[i].size = gv_wire_number(&in->wire);
    }
    GV_TRY(in->wire.status);
    gv_holdings *holdings = &in->generation->holdings;
    uint32_t index = holdings->directories.count;
    GV_TRY(gv_push(&heap_of(in)->arena, &holdings->directories, NULL));
    if (in->known) {
        strip->directory = in->known->directories.items[index];
        gv_directory_retain(strip->directory);
    } else {
        GV_TRY(gv_directory_open(in->wire.context, of_edges, &extent, uses, use_count, &strip->directory));
    }
    holdings->directories.items[index] = strip->directory;
    return GV_OK;
}

static void put_index(gv_buffer *bytes, const gv_holdings *holdings, const gv_index *index) {
    gv_write_varint(bytes, index->column_count);
    for (uint32_t i = 0; i < index->column_count; i++) {
        gv_write_varint(bytes, index->columns[i]);
    }
    gv_write_varint(bytes, index->overwritten);
    gv_write_varint(bytes, index->runs.count);
    GV_EACH (run, index->runs) {
        put_extent(bytes, holdings, gv_key_run_root(*run));
    }
}

static gv_status take_run(reader *in, gv_index *index) {
    gv_extent root = take_extent(in);
    GV_TRY(in->wire.status);
    gv_holdings *holdings = &in->generation->holdings;
    uint32_t position = holdings->runs.count;
    GV_TRY(gv_push(&heap_of(in)->arena, &holdings->runs, NULL));
    gv_key_run *run;
    if (in->known) {
        run = in->known->runs.items[position];
        gv_key_run_retain(run);
    } else {
        GV_TRY(gv_key_run_open(in->wire.context, &root, &run));
    }
    holdings->runs.items[position] = run;
    return gv_heap_push(heap_of(in), &index->runs, run);
}

static gv_status take_index(reader *in, gv_table *table) {
    gv_index index = {.column_count = gv_wire_at_most(&in->wire, GV_INDEX_COLUMN_LIMIT)};
    gv_wire_require(&in->wire, index.column_count > 0 && table->columns.count > 0);
    for (uint32_t i = 0; i < index.column_count; i++) {
        index.columns[i] = gv_wire_at_most(&in->wire, table->columns.count - 1);
    }
    index.overwritten = gv_wire_flag(&in->wire);
    for (uint32_t count = gv_wire_count(&in->wire); count > 0; count--) {
        GV_TRY(take_run(in, &index));
    }
    GV_TRY(in->wire.status);
    return gv_heap_push(heap_of(in), &table->indexes, index);
}

static void put_columns(gv_buffer *bytes, const gv_table *table) {
    gv_write_varint(bytes, table->columns.count);
    for (uint32_t i = 0; i < table->columns.count; i++) {
        const gv_column *column = &gv_table_columns(table)->items[i];
        gv_wire_put_text(bytes, column->name);
        gv_type_write(bytes, column->type);
        gv_write_varint(bytes, column->distinct);
        gv_value_write(bytes, &column->least);
        gv_value_write(bytes, &column->greatest);
        gv_value_write(bytes, &table->columns.items[i].default_value);
    }
}

static gv_value take_value(reader *in) {
    gv_value value = gv_wire_value(&in->wire);
    gv_wire_note(&in->wire, gv_value_keep(&heap_of(in)->arena, &value));
    return value;
}

static gv_status take_columns(reader *in, gv_table *table) {
    for (uint32_t count = gv_wire_at_most(&in->wire, GV_COLUMN_LIMIT); count > 0 && is_sound(in); count--) {
        gv_column column = {take_name(in)};
        column.type = gv_symbols_type(&in->commons->symbols, gv_wire_type(&in->wire));
        GV_NEED(column.type);
        column.distinct = gv_wire_number(&in->wire);
        column.least = take_value(in);
        column.greatest = take_value(in);
        gv_stored_column stored = {.default_value = take_value(in)};
        GV_TRY(gv_heap_push(heap_of(in), gv_table_columns(table), column));
        GV_TRY(gv_heap_push(heap_of(in), &table->columns, stored));
    }
    return in->wire.status;
}

static void put_nodes(gv_buffer *bytes, const gv_table *table) {
    gv_write_varint(bytes, (uint32_t)(table->node.key_column + 1));
    gv_write_varint(bytes, table->node.row_limit);
    gv_write_varint(bytes, table->node.count);
    gv_write_varint(bytes, table->labels.count);
    GV_EACH (label, table->labels) {
        gv_wire_put_text(bytes, label->name);
        gv_write_varint(bytes, label->usual);
        gv_write_varint(bytes, label->exceptions);
    }
}

static gv_status take_nodes(reader *in, gv_table *table) {
    table->node.key_column = gv_wire_at_most(&in->wire, table->columns.count) - 1;
    table->node.row_limit = gv_wire_at_most(&in->wire, GV_ROW_LIMIT);
    table->node.count = gv_wire_at_most(&in->wire, table->node.row_limit);
    for (uint32_t count = gv_wire_count(&in->wire); count > 0 && is_sound(in); count--) {
        gv_stored_label label = {take_name(in)};
        label.usual = gv_wire_flag(&in->wire);
        label.exceptions = gv_wire_at_most(&in->wire, table->node.count);
        GV_TRY(gv_heap_push(heap_of(in), &table->labels, label));
    }
    return in->wire.status;
}

static void put_rels(gv_buffer *bytes, const gv_table *table) {
    gv_write_varint(bytes, table->rel.count);
    gv_write_varint(bytes, table->rel.may_have_parallels);
    gv_write_varint(bytes, table->rel.may_have_loops);
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        const gv_degrees *degrees = &table->rel.degrees[direction];
        gv_value squares = gv_float(degrees->sum_of_squares);
        gv_write_varint(bytes, table->rel.ends[direction]);
        gv_write_varint(bytes, table->at_most_one[direction]);
        gv_write_varint(bytes, degrees->greatest);
        gv_write_varint(bytes, degrees->nodes);
        gv_value_write(bytes, &squares);
    }
}

static gv_status take_rels(reader *in, gv_table *table) {
    const gv_catalog *catalog = &in->generation->root->catalog;
    table->rel.count = gv_wire_number(&in->wire);
    uint64_t native = gv_table_is_mounted(table) ? 0 : table->rel.count;
    in->generation->most_rels = GV_MAX(in->generation->most_rels, native);
    table->rel.may_have_parallels = gv_wire_flag(&in->wire);
    table->rel.may_have_loops = gv_wire_flag(&in->wire);
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        uint32_t end = gv_wire_at_most(&in->wire, UINT32_MAX);
        gv_wire_require(&in->wire, end < catalog->nodes.count && catalog->nodes.items[end]);
        table->rel.ends[direction] = end;
        table->at_most_one[direction] = gv_wire_flag(&in->wire);
        gv_degrees *degrees = &table->rel.degrees[direction];
        degrees->greatest = gv_wire_at_most(&in->wire, UINT32_MAX);
        degrees->nodes = gv_wire_number(&in->wire);
        degrees->sum_of_squares = gv_wire_value(&in->wire).real;
    }
    return in->wire.status;
}

static void put_origin(gv_buffer *bytes, const gv_origin *origin) {
    gv_write_varint(bytes, origin->location != NULL);
    if (origin->location) {
        gv_wire_put_text(bytes, origin->location);
        gv_write_varint(bytes, origin->index);
    }
}

static gv_origin take_origin(reader *in) {
    gv_origin origin = {0};
    if (gv_wire_flag(&in->wire)) {
        origin.location = take_name(in);
        origin.index = gv_wire_at_most(&in->wire, UINT32_MAX);
    }
    return origin;
}

static void put_table(gv_buffer *bytes, const gv_holdings *holdings, const gv_table *table) {
    gv_wire_put_text(bytes, gv_table_name(table));
    gv_write_varint(bytes, gv_table_is_declared(table));
    put_origin(bytes, gv_table_origin(table));
    put_columns(bytes, table);
    (table->of_rels ? put_rels : put_nodes)(bytes, table);
    for (uint32_t i = 0; i < gv_table_strip_count(table); i++) {
        put_directory(bytes, holdings, gv_table_strip(table, i)->directory);
    }
    gv_write_varint(bytes, table->indexes.count);
    GV_EACH (index, table->indexes) {
        put_index(bytes, holdings, index);
    }
}

static gv_status take_table(reader *in, gv_table_id id, gv_table *table) {
    const char *name = take_name(in);
    bool declared = gv_wire_flag(&in->wire);
    table->of_rels = id.of_rels;
    if (id.of_rels) {
        table->rel = (gv_rel_table){.id = id.id, .type = name, .declared = declared};
    } else {
        table->node = (gv_node_table){.id = id.id, .name = name, .declared = declared};
    }
    *gv_table_origin(table) = take_origin(in);
    GV_TRY(take_columns(in, table));
    GV_TRY(id.of_rels ? take_rels(in, table) : take_nodes(in, table));
    for (uint32_t i = 0; i < gv_table_strip_count(table); i++) {
        GV_TRY(take_directory(in, gv_table_strip_is_side(table, i), gv_table_strip(table, i)));
    }
    for (uint32_t count = gv_wire_count(&in->wire); count > 0; count--) {
        GV_TRY(take_index(in, table));
    }
    bool changed;
    return gv_schema_describe(in->generation->root, heap_of(in), table, &changed);
}

static void put_tables(gv_buffer *bytes, const gv_holdings *holdings, const gv_root *root, bool of_rels) {
    uint32_t count = of_rels ? root->catalog.rels.count : root->catalog.nodes.count;
    gv_write_varint(bytes, count);
    for (uint32_t id = 0; id < count; id++) {
        const gv_table *table = gv_root_table(root, (gv_table_id){id, of_rels});
        gv_write_varint(bytes, table != NULL);
        if (table) {
            put_table(bytes, holdings, table);
        }
    }
}

static gv_status take_tables(reader *in, bool of_rels) {
    gv_catalog *catalog = &in->generation->root->catalog;
    uint32_t count = gv_wire_count(&in->wire);
    for (uint32_t id = 0; id < count && is_sound(in); id++) {
        gv_table *table = NULL;
        if (gv_wire_flag(&in->wire)) {
            GV_TRY(gv_heap_own(heap_of(in), &table, sizeof *table));
            GV_TRY(take_table(in, (gv_table_id){id, of_rels}, table));
        }
        GV_TRY(of_rels ? gv_heap_push(heap_of(in), &catalog->rels, (const gv_rel_table *)table)
                       : gv_heap_push(heap_of(in), &catalog->nodes, (const gv_node_table *)table));
    }
    return in->wire.status;
}

static void put_rules(gv_buffer *bytes, const gv_root *root) {
    gv_write_varint(bytes, root->rules.count);
    GV_EACH (rule, root->rules) {
        gv_wire_put_text(bytes, rule->name);
        gv_wire_put_text(bytes, rule->label);
        gv_wire_put_flags(bytes, rule->unique, rule->on_relationships);
        gv_write_varint(bytes, rule->property_count);
        for (uint32_t i = 0; i < rule->property_count; i++) {
            gv_wire_put_text(bytes, rule->properties[i]);
        }
    }
}

static gv_status take_rules(reader *in) {
    for (uint32_t count = gv_wire_count(&in->wire); count > 0 && is_sound(in); count--) {
        gv_index_rule rule = {take_name(in)};
        rule.label = take_name(in);
        gv_wire_flags(&in->wire, &rule.unique, &rule.on_relationships);
        rule.property_count = gv_wire_at_most(&in->wire, GV_INDEX_COLUMN_LIMIT);
        gv_wire_require(&in->wire, rule.property_count > 0);
        const char **properties = gv_arena_array(&heap_of(in)->arena, const char *, rule.property_count);
        GV_NEED(properties);
        for (uint32_t i = 0; i < rule.property_count; i++) {
            properties[i] = take_name(in);
        }
        rule.properties = properties;
        GV_TRY(gv_heap_push(heap_of(in), &in->generation->root->rules, rule));
    }
    return in->wire.status;
}

static void put_notes(gv_buffer *bytes, const gv_root *root) {
    gv_write_varint(bytes, root->notes.count);
    GV_EACH (note, root->notes) {
        gv_wire_put_text(bytes, note->name);
        gv_wire_put_bytes(bytes, note->data, note->size);
    }
}

static gv_status take_notes(reader *in) {
    for (uint32_t count = gv_wire_count(&in->wire); count > 0 && is_sound(in); count--) {
        gv_note note = {take_name(in)};
        note.data = gv_wire_bytes(&in->wire, &note.size);
        GV_TRY(gv_heap_push(heap_of(in), &in->generation->root->notes, note));
    }
    return in->wire.status;
}

static gv_status take_files(reader *in, gv_folder *folder) {
    gv_holdings *holdings = &in->generation->holdings;
    uint32_t count = gv_wire_count(&in->wire);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t id = gv_wire_number(&in->wire);
        GV_TRY(in->wire.status);
        GV_TRY(gv_push(&heap_of(in)->arena, &holdings->files, NULL));
        gv_data_file *file;
        if (in->known) {
            file = in->known->files.items[i];
            gv_data_file_retain(file);
        } else {
            GV_TRY(gv_data_file_open(in->wire.context, folder, gv_file_name_make(GV_DATA_PREFIX, id).text, id,
                                     &file));
        }
        holdings->files.items[i] = file;
    }
    return GV_OK;
}

gv_status gv_manifest_write(const gv_root *root, const gv_holdings *holdings, uint64_t number,
                            uint64_t next_file, gv_buffer *bytes) {
    manifest_header header = {.version = GV_FORMAT_VERSION};
    memcpy(header.magic, magic, sizeof magic);
    gv_buffer_append(bytes, &header, sizeof header);
    gv_write_varint(bytes, number);
    gv_write_varint(bytes, next_file);
    gv_write_varint(bytes, holdings->files.count);
    GV_EACH (file, holdings->files) {
        gv_write_varint(bytes, gv_data_file_id(*file));
    }
    put_rules(bytes, root);
    put_notes(bytes, root);
    put_tables(bytes, holdings, root, false);
    put_tables(bytes, holdings, root, true);
    GV_TRY(gv_buffer_status(bytes));
    header.checksum = gv_hash_bytes(bytes->data + sizeof header, bytes->size - sizeof header);
    memcpy(bytes->data, &header, sizeof header);
    return GV_OK;
}

static gv_status check_header(gv_context *context, const gv_buffer *bytes, const char *path) {
    manifest_header header = {0};
    if (bytes->size >= sizeof header) {
        memcpy(&header, bytes->data, sizeof header);
    }
    bool is_ours = memcmp(header.magic, magic, sizeof magic) == 0;
    if (is_ours && header.version != GV_FORMAT_VERSION) {
        return gv_fail(context, GV_CORRUPTION_ERROR, "UnknownFormatVersion",
                       "The database '%s' has format version %llu, and this Gravel reads version %d. Use a "
                       "newer Gravel.",
                       path, (unsigned long long)header.version, GV_FORMAT_VERSION);
    }
    if (!is_ours ||
        header.checksum != gv_hash_bytes(bytes->data + sizeof header, bytes->size - sizeof header)) {
        return gv_fail(context, GV_CORRUPTION_ERROR, "DamagedManifest",
                       "The manifest of '%s' is damaged. Restore the database from a backup.", path);
    }
    return GV_OK;
}

static gv_status take_all(reader *in, gv_folder *folder) {
    gv_generation *generation = in->generation;
    const gv_buffer *bytes = &generation->manifest;
    GV_TRY(check_header(in->wire.context, bytes, folder ? folder->path : ""));
    const uint8_t *start = (const uint8_t *)bytes->data;
    in->wire.cursor = (gv_cursor){start + sizeof(manifest_header), start + bytes->size};
    generation->number = gv_wire_number(&in->wire);
    generation->next_file = gv_wire_number(&in->wire);
    GV_TRY(gv_heap_own(&generation->heap, &generation->root, sizeof(gv_root)));
    GV_TRY(take_files(in, folder));
    GV_TRY(take_rules(in));
    GV_TRY(take_notes(in));
    GV_TRY(take_tables(in, false));
    return take_tables(in, true);
}

gv_status gv_manifest_read(gv_commons *commons, gv_context *context, gv_folder *folder, gv_buffer *bytes,
                           const gv_holdings *known, gv_generation **generation) {
    *generation = gv_new(commons->memory, gv_generation);
    if (!*generation) {
        gv_buffer_free(bytes);
        return GV_NO_MEMORY;
    }
    (*generation)->manifest = *bytes;
    *bytes = gv_buffer_make(bytes->memory);
    (*generation)->heap = (gv_heap){gv_arena_make(commons->memory), GV_FIRST_STAMP};
    gv_arena scratch = gv_arena_make(commons->memory);
    gv_status status = take_all(&(reader){{context, &scratch}, commons, *generation, known}, folder);
    gv_arena_free(&scratch);
    if (status != GV_OK) {
        gv_generation_free(*generation);
        *generation = NULL;
    }
    return status;
}

void gv_generation_free(gv_generation *generation) {
    if (generation) {
        gv_holdings_release(&generation->holdings);
        gv_heap_free(&generation->heap);
        gv_buffer_free(&generation->manifest);
        gv_free(generation);
    }
}

bool gv_generation_lacks_file(const void *generation, uint64_t id) {
    GV_EACH (file, ((const gv_generation *)generation)->holdings.files) {
        if (gv_data_file_id(*file) == id) {
            return false;
        }
    }
    return true;
}

gv_status gv_manifest_load(gv_folder *folder, gv_context *context, gv_buffer *bytes) {
    gv_folder_file *file;
    GV_TRY(folder->class->open(folder, context, GV_MANIFEST_NAME, GV_FOLDER_READ, &file));
    uint64_t size;
    gv_status status;
    GV_TRY_DONE(file->class->size(file, context, &size));
    GV_NEED_DONE(gv_buffer_reserve(bytes, size));
    GV_TRY_DONE(file->class->read(file, context, 0, size, bytes->data));
    bytes->size = size;
done:
    gv_folder_file_close(file);
    return status;
}

gv_status gv_manifest_save(gv_folder *folder, gv_context *context, const gv_buffer *bytes, bool *in_doubt) {
    *in_doubt = false;
    gv_folder_file *file;
    GV_TRY(folder->class->open(folder, context, GV_NEW_MANIFEST_NAME, GV_FOLDER_CREATE, &file));
    gv_status status;
    GV_TRY_DONE(file->class->write(file, context, 0, bytes->data, bytes->size));
    GV_TRY_DONE(file->class->sync(file, context));
    GV_TRY_DONE(folder->class->sync_names(folder, context));
    *in_doubt = true;
    GV_TRY_DONE(folder->class->rename(folder, context, GV_NEW_MANIFEST_NAME, GV_MANIFEST_NAME));
    status = folder->class->sync_names(folder, context);
done:
    gv_folder_file_close(file);
    return status;
}
