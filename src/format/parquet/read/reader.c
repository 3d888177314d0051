/* Leaves are read separately and then assembled, from the levels of each node's first leaf. */
#include "format/parquet/reader.h"

#include "format/parquet/read/leaf.h"
#include "format/scalar.h"
#include "format/settle/nested.h"

enum {
    FIRST_SPARING_READ = 16 * GV_KIB,
    LOCAL_READ = 128 * GV_KIB, /* Stays in the processor's cache until it is decoded. */
    REMOTE_READ = 8 * GV_MIB,
    FIRST_PAGE_ROUNDS = 3, /* A header, the dictionary that it announces, and the page after that. */
    WINDOW_BUDGET_SHARE = 64,
    BATCH_BYTES = 4 * GV_MIB,
    LEAST_COLUMN_BYTES = 256 * GV_KIB,
};

struct gv_parquet_reader {
    const gv_parquet_file *file;
    const gv_parquet_group *group;
    const uint32_t *columns;
    uint32_t column_count;
    uint32_t batch_rows;
    uint64_t row;
    uint64_t end;
    gv_coder coder;
    gv_arena arena; /* For one batch. */
    uint32_t leaf_count;
    gv_leaf_reader leaves[]; /* Those of the columns, in turn. */
};

/* One column's leaves, having been read. */
typedef struct assembly {
    gv_context *context;
    gv_arena *arena;
    gv_leaf_reader *leaves;
    uint32_t first_leaf;
} assembly;

static gv_status bad_levels(gv_context *context) {
    return gv_parquet_damaged(context, "the levels of a nested column do not agree");
}

/* A leaf's levels, in a form that needs no test for those that are absent. */
typedef struct levels {
    const uint8_t *definitions;
    const uint8_t *repetitions;
    size_t definition_step;
    size_t repetition_step;
} levels;

static levels levels_of(const gv_leaf_reader *leaf) {
    bool repeats = leaf->leaf->repetition > 0;
    return (levels){leaf->all_defined ? &leaf->leaf->definition : (const uint8_t *)leaf->definitions.data,
                    repeats ? (const uint8_t *)leaf->repetitions.data : &leaf->leaf->repetition,
                    !leaf->all_defined, repeats};
}

/* Finds which of the node's `count` slots are null and, for a list or a map, where their items start. */
static gv_status find_slots(const assembly *from, const gv_parquet_node *node, uint32_t count, uint8_t *nulls,
                            uint32_t *offsets) {
    const gv_leaf_reader *leaf = &from->leaves[node->first_leaf - from->first_leaf];
    gv_parquet_node self = *node;
    gv_parquet_node item = offsets ? node->children.items[0] : self;
    levels all = levels_of(leaf);
    uint32_t slots = 0;
    uint32_t items = 0;
    for (size_t entry = 0, entries = leaf->entry_count; entry < entries && slots <= count; entry++) {
        uint8_t definition = all.definitions[entry * all.definition_step];
        uint8_t repetition = all.repetitions[entry * all.repetition_step];
        nulls[slots] = definition < self.definition;
        if (offsets) {
            offsets[slots] = items;
            items += (repetition <= item.slot_repetition) & (definition >= item.slot_definition);
        }
        slots += (repetition <= self.slot_repetition) & (definition >= self.slot_definition);
    }
    if (offsets) {
        offsets[count] = items;
    }
    return slots == count ? GV_OK : bad_levels(from->context);
}

static gv_status assemble_leaf(const assembly *from, const gv_parquet_node *node, uint32_t count,
                               gv_vector *vector) {
    gv_leaf_reader *leaf = &from->leaves[node->first_leaf - from->first_leaf];
    if (leaf->value_count == count) {
        return gv_leaf_vector(leaf, NULL, count, vector);
    }
    uint8_t *nulls = gv_arena_allocate(from->arena, (size_t)count + 1);
    GV_NEED(nulls);
    if (leaf->leaf->repetition == 0) {
        const uint8_t *restrict definitions = (const uint8_t *)leaf->definitions.data;
        uint8_t full = node->definition;
        for (size_t row = 0; row < count; row++) {
            nulls[row] = definitions[row] < full;
        }
    } else {
        GV_TRY(find_slots(from, node, count, nulls, NULL));
        GV_TRY(count - gv_count_nulls(nulls, count) == leaf->value_count ? GV_OK : bad_levels(from->context));
    }
    return gv_leaf_vector(leaf, nulls, count, vector);
}

static gv_status assemble(const assembly *from, const gv_parquet_node *node, uint32_t count,
                          gv_vector *vector) {
    if (node->children.count == 0) {
        return assemble_leaf(from, node, count, vector);
    }
    bool has_items = node->stored->id != GV_TYPE_STRUCT;
    uint8_t *nulls = gv_arena_allocate(from->arena, (size_t)count + 1);
    uint32_t *offsets = has_items ? gv_arena_array(from->arena, uint32_t, (size_t)count + 1) : NULL;
    gv_nested nested = {offsets, gv_arena_array(from->arena, gv_vector, node->children.count), count};
    GV_NEED(nulls && nested.children && (offsets || !has_items));
    GV_TRY(find_slots(from, node, count, nulls, offsets));
    nested.child_rows = has_items ? offsets[count] : count;
    for (uint32_t i = 0; i < node->children.count; i++) {
        GV_TRY(assemble(from, &node->children.items[i], nested.child_rows, &nested.children[i]));
    }
    return gv_nested_join(from->context, from->arena, node->stored, &nested,
                          memchr(nulls, 1, count) ? nulls : NULL, count, vector);
}

/* Adds the place to an error in the file's data. `rows` is how many were being read, from the reader's next.
 */
static gv_status name_place(const gv_parquet_reader *reader, gv_context *context, const gv_leaf_reader *leaf,
                            uint64_t rows, gv_status status) {
    if (status != GV_FAILED || context->error.kind == GV_INTERRUPTED || context->error.kind == GV_IO_ERROR) {
        return status;
    }
    const gv_parquet_node *column = gv_parquet_column(reader->file, 0);
    while (leaf->leaf_index >= column->first_leaf + column->leaf_count) {
        column++;
    }
    const char *file = reader->file->file->name;
    unsigned long long base = reader->group->first_row + 1;
    if (leaf->bad_row != UINT64_MAX) {
        gv_error_prefix(context, "%s, row %llu, column `%s`: ", file, base + leaf->bad_row, column->name);
    } else {
        gv_error_prefix(context, "%s, rows %llu to %llu, column `%s`: ", file, base + reader->row,
                        base + reader->row + rows - 1, column->name);
    }
    return status;
}

/* Fewer than usual if the rows are large. */
static uint32_t rows_in_batch(const gv_parquet_reader *reader) {
    double bytes = 0;
    for (uint32_t i = 0; i < reader->leaf_count; i++) {
        const gv_parquet_chunk *chunk = reader->leaves[i].pages.chunk;
        bytes += (double)chunk->plain_size + (double)chunk->values * sizeof(gv_value);
    }
    double room = (double)GV_MAX(BATCH_BYTES, (size_t)reader->leaf_count * LEAST_COLUMN_BYTES);
    double rows = room * (double)reader->group->rows / (bytes + 1);
    return rows < 1 ? 1 : rows > GV_BATCH_ROWS ? GV_BATCH_ROWS : (uint32_t)rows;
}

static size_t read_limit(const gv_context *context, const gv_parquet_file *file, uint32_t leaf_count) {
    size_t share = gv_memory_limit(context->memory) / WINDOW_BUDGET_SHARE / GV_MAX(leaf_count, 1);
    return GV_MAX(GV_MIN(share, file->file->remote ? REMOTE_READ : LOCAL_READ), FIRST_SPARING_READ);
}

gv_status gv_parquet_reader_open(gv_context *context, const gv_parquet_file *file, uint32_t group,
                                 const uint32_t *columns, uint32_t column_count, bool sparing,
                                 gv_parquet_reader **reader) {
    uint32_t leaf_count = 0;
    for (uint32_t i = 0; i < column_count; i++) {
        const gv_parquet_node *column = gv_parquet_column(file, columns[i]);
        for (uint32_t j = 0; j < column->leaf_count; j++, leaf_count++) {
            const char *obstacle = file->groups.items[group].chunks.items[column->first_leaf + j].obstacle;
            if (obstacle) {
                return gv_fail(context, GV_DATA_ERROR, "InvalidParquet", "%s, column `%s`: %s",
                               file->file->name, column->name, obstacle);
            }
        }
    }
    gv_parquet_reader *made = gv_allocate(context->memory, sizeof *made + leaf_count * sizeof *made->leaves);
    GV_NEED(made);
    *made = (gv_parquet_reader){file, &file->groups.items[group], columns, column_count,
                                .arena = gv_arena_make(context->memory)};
    size_t limit = read_limit(context, file, leaf_count);
    for (uint32_t i = 0; i < column_count; i++) {
        const gv_parquet_node *column = gv_parquet_column(file, columns[i]);
        for (uint32_t leaf = column->first_leaf; leaf < column->first_leaf + column->leaf_count; leaf++) {
            gv_page_reader pages = gv_pages_make(context->memory, file, &made->group->chunks.items[leaf],
                                                 &made->coder, sparing ? FIRST_SPARING_READ : limit, limit);
            gv_leaf_init(&made->leaves[made->leaf_count++], pages, made->group, leaf);
        }
    }
    made->batch_rows = rows_in_batch(made);
    *reader = made;
    return GV_OK;
}

void gv_parquet_reader_close(gv_parquet_reader *reader) {
    if (!reader) {
        return;
    }
    for (uint32_t i = 0; i < reader->leaf_count; i++) {
        gv_leaf_free(&reader->leaves[i]);
    }
    gv_coder_free(&reader->coder);
    gv_arena_free(&reader->arena);
    gv_free(reader);
}

static gv_status skip_rows(gv_parquet_reader *reader, gv_context *context, gv_leaf_reader *leaf) {
    while (leaf->row < reader->row) {
        gv_arena_reset(&reader->arena);
        GV_TRY(gv_check_interrupt(context));
        GV_TRY(gv_leaf_read(leaf, context, &reader->arena,
                            (uint32_t)GV_MIN(reader->row - leaf->row, reader->batch_rows)));
    }
    return GV_OK;
}

/* The first bytes of all the leaves are asked for together. */
static gv_status fetch_first_pages(gv_parquet_reader *reader, gv_context *context) {
    gv_arena_reset(&reader->arena);
    gv_range *ranges = gv_arena_zeros(&reader->arena, gv_range, reader->leaf_count);
    GV_NEED(ranges);
    for (uint32_t i = 0; i < reader->leaf_count; i++) {
        GV_TRY(reader->leaves[i].page_left > 0 ? GV_OK
                                               : gv_pages_plan_read(&reader->leaves[i].pages, &ranges[i]));
    }
    return gv_parquet_fetch(reader->file, context, ranges, reader->leaf_count);
}

gv_status gv_parquet_reader_seek(gv_parquet_reader *reader, gv_context *context, uint64_t start,
                                 uint64_t end) {
    gv_leaf_reader *leaves = reader->leaves;
    reader->row = start;
    reader->end = end;
    for (uint32_t i = 0; end - start < reader->group->rows && i < reader->leaf_count; i++) {
        if (!leaves[i].pages.chunk->directory) {
            gv_parquet_prefetch(reader->file, leaves[i].pages.chunk->offset_index);
        }
    }
    for (uint32_t i = 0; i < reader->leaf_count; i++) {
        GV_TRY(name_place(reader, context, &leaves[i], end - start,
                          gv_leaf_aim(&leaves[i], context, start, end)));
    }
    for (int round = 0; reader->file->file->remote && round < FIRST_PAGE_ROUNDS; round++) {
        GV_TRY(fetch_first_pages(reader, context));
    }
    for (uint32_t i = 0; i < reader->leaf_count; i++) {
        GV_TRY(name_place(reader, context, &leaves[i], end - start, skip_rows(reader, context, &leaves[i])));
    }
    return GV_OK;
}

gv_status gv_parquet_reader_next(gv_parquet_reader *reader, gv_context *context, gv_batch *batch) {
    uint32_t rows = (uint32_t)GV_MIN(reader->end - reader->row, reader->batch_rows);
    if (rows == 0) {
        return GV_STOP;
    }
    gv_arena_reset(&reader->arena);
    *batch = (gv_batch){gv_arena_array(&reader->arena, gv_vector, reader->column_count), reader->column_count,
                        rows};
    GV_NEED(batch->columns);
    gv_leaf_reader *leaves = reader->leaves;
    for (uint32_t i = 0; i < reader->column_count; i++) {
        const gv_parquet_node *column = gv_parquet_column(reader->file, reader->columns[i]);
        for (gv_leaf_reader *leaf = leaves; leaf < leaves + column->leaf_count; leaf++) {
            GV_TRY(
                name_place(reader, context, leaf, rows, gv_leaf_read(leaf, context, &reader->arena, rows)));
        }
        assembly from = {context, &reader->arena, leaves, column->first_leaf};
        GV_TRY(name_place(reader, context, leaves, rows, assemble(&from, column, rows, &batch->columns[i])));
        leaves += column->leaf_count;
    }
    reader->row += rows;
    return GV_OK;
}
