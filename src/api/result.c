/* Building results, and reading them by value, row and column. */
#include "api/result.h"

#include "api/value.h"

#define COUNTER(name)                                                                                        \
    { #name, offsetof(gv_counters, name) }

static const struct {
    const char *name;
    size_t offset;
} counters[] = {
    COUNTER(nodes_created),         COUNTER(nodes_deleted),       COUNTER(relationships_created),
    COUNTER(relationships_deleted), COUNTER(properties_set),      COUNTER(labels_added),
    COUNTER(labels_removed),        COUNTER(indexes_added),       COUNTER(indexes_removed),
    COUNTER(constraints_added),     COUNTER(constraints_removed),
};

static uint64_t *counter_in(const gv_counters *all, size_t index) {
    return (uint64_t *)((char *)all + counters[index].offset);
}

gravel_result *gv_result_create(gravel_database *database) {
    gv_arena arena = gv_arena_make(database->memory);
    gravel_result *result = gv_arena_array(&arena, gravel_result, 1);
    if (result) {
        *result = (gravel_result){.arena = arena, .references = 1, .database = database};
        gv_database_retain(database);
    }
    return result;
}

void gravel_result_free(gravel_result *result) {
    if (result && atomic_fetch_sub_explicit(&result->references, 1, memory_order_acq_rel) == 1) {
        gravel_database *database = result->database;
        gv_arena_free(&result->arena);
        gv_database_release(database);
    }
}

gv_status gv_schema_keep(gv_arena *arena, const gv_schema *schema, gv_schema *kept) {
    gv_field *fields = gv_arena_array(arena, gv_field, schema->count);
    GV_NEED(fields);
    for (uint32_t i = 0; i < schema->count; i++) {
        const gv_field *field = &schema->items[i];
        fields[i].name = gv_arena_text(arena, field->name, strlen(field->name));
        fields[i].type = gv_type_keep(arena, field->type);
        GV_NEED(fields[i].name && fields[i].type);
    }
    *kept = (gv_schema){fields, schema->count, schema->count};
    return GV_OK;
}

gv_status gv_result_add_warnings(gravel_result *result, const char *const *warnings, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *copy = gv_arena_text(&result->arena, warnings[i], strlen(warnings[i]));
        GV_NEED(copy);
        GV_TRY(gv_push(&result->arena, &result->warnings, copy));
    }
    return GV_OK;
}

static gv_status add_row(gravel_result *result, const gv_value *values) {
    gv_batch batch = {gv_arena_array(&result->arena, gv_vector, result->schema.count), result->schema.count,
                      1};
    GV_NEED(batch.columns);
    for (uint32_t i = 0; i < batch.column_count; i++) {
        GV_TRY(gv_vector_repeat(&result->arena, &values[i], 1, &batch.columns[i]));
    }
    GV_TRY(
        gv_push(&result->arena, &result->pieces, (gv_piece){.batch = batch, .first_row = result->row_count}));
    result->row_count++;
    return GV_OK;
}

gv_status gv_result_set_row(gravel_result *result, const char *const *names, const gv_value *values,
                            uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_push(&result->arena, &result->schema,
                       (gv_field){names[i], gv_type_for_kinds(GV_KINDS(values[i].kind))}));
    }
    return add_row(result, values);
}

gv_status gv_result_set_lines(gravel_result *result, const char *name, const char *text) {
    GV_TRY(gv_push(&result->arena, &result->schema, (gv_field){name, gv_type_plain(GV_TYPE_STRING)}));
    while (*text) {
        size_t length = strcspn(text, "\n");
        gv_value line = gv_text(gv_string_view(text, length));
        GV_TRY(gv_value_keep(&result->arena, &line));
        GV_TRY(add_row(result, &line));
        text += length + (text[length] == '\n');
    }
    return GV_OK;
}

void gv_result_count_changes(gravel_result *result, gv_graph *graph) {
    const gv_counters *changes = gv_graph_counters(graph);
    for (size_t i = 0; i < GV_COUNT_OF(counters); i++) {
        *counter_in(&result->counters, i) += *counter_in(changes, i);
    }
}

const char *gravel_result_counter(const gravel_result *result, size_t index, uint64_t *count) {
    if (index >= GV_COUNT_OF(counters)) {
        return NULL;
    }
    *count = *counter_in(&result->counters, index);
    return counters[index].name;
}

const char *gravel_result_warning(const gravel_result *result, size_t index) {
    return index < result->warnings.count ? result->warnings.items[index] : NULL;
}

size_t gravel_result_column_count(const gravel_result *result) {
    return result->schema.count;
}

const char *gravel_result_column_name(const gravel_result *result, size_t column) {
    return column < result->schema.count ? result->schema.items[column].name : NULL;
}

uint64_t gravel_result_row_count(const gravel_result *result) {
    return result->row_count;
}

static const gv_piece *find_piece(const gravel_result *result, uint64_t row) {
    _Atomic uint32_t *last = (_Atomic uint32_t *)&result->last_piece;
    const gv_piece *piece = &result->pieces.items[atomic_load_explicit(last, memory_order_relaxed)];
    if (GV_LIKELY(row - piece->first_row < piece->batch.count)) {
        return piece;
    }
    uint32_t low = 0;
    for (uint32_t high = result->pieces.count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(result->pieces.items[middle].first_row <= row ? &low : &high) = middle;
    }
    atomic_store_explicit(last, low, memory_order_relaxed);
    return &result->pieces.items[low];
}

static gravel_value value_at(const gv_piece *piece, uint64_t row, size_t column) {
    return gv_value_outside(gv_vector_get(&piece->batch.columns[column], (uint32_t)(row - piece->first_row)));
}

gravel_value gravel_result_value(const gravel_result *result, uint64_t row, size_t column) {
    bool inside = row < result->row_count && column < result->schema.count;
    return inside ? value_at(find_piece(result, row), row, column) : gravel_null();
}

bool gravel_result_row(const gravel_result *result, uint64_t row, gravel_value *values) {
    if (row >= result->row_count) {
        return false;
    }
    const gv_piece *piece = find_piece(result, row);
    for (uint32_t column = 0; column < result->schema.count; column++) {
        gv_vector_read(&piece->batch.columns[column], (uint32_t)(row - piece->first_row),
                       (gv_value *)&values[column]);
    }
    return true;
}

size_t gravel_result_column(const gravel_result *result, size_t column, uint64_t first_row, size_t count,
                            gravel_value *values) {
    if (column >= result->schema.count || first_row >= result->row_count) {
        return 0;
    }
    count = GV_MIN(count, result->row_count - first_row);
    for (size_t i = 0; i < count; i++) {
        values[i] = value_at(find_piece(result, first_row + i), first_row + i, column);
    }
    return count;
}
