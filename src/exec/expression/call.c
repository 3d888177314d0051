/* Terms whose work is done elsewhere: functions, casts and subqueries. */
#include "exec/expression/entity.h"
#include "exec/expression/rows.h"
#include "value/cast.h"

/* A function's results for the first entries of the latest lineage of dictionaries. */
typedef struct gv_entry_results {
    uint64_t lineage;
    uint32_t count;
    uint64_t rows_seen;
    gv_vector results; /* Without a type until they are worth having. */
    bool useless;      /* An entry failed, or the results borrow memory. */
    uint8_t *room;
    size_t capacity;
} gv_entry_results;

/* The one operand that varies, if it has a dictionary and the result depends on nothing else. */
static gv_operand *coded_operand(const gv_function *function, gv_operand *operands, uint32_t count) {
    gv_operand *varying = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i].constant) {
            if (varying) {
                return NULL;
            }
            varying = &operands[i];
        }
    }
    bool suits = varying && varying->vector.dictionary && varying->vector.dictionary->count > 0 &&
                 !function->is_volatile;
    return suits && !(function->sees_nulls && varying->vector.nulls) ? varying : NULL;
}

/* GV_STOP if an entry fails, which may be one that no row has. */
static gv_status apply_to_entries(const gv_call *call, gv_operand *operands, gv_operand *coded,
                                  gv_vector *results) {
    gv_vector rows = coded->vector;
    coded->vector = (gv_vector){.type = rows.type, .strings = (gv_string *)rows.dictionary->entries};
    gv_status status = gv_function_apply(call, operands, rows.dictionary->count, results);
    coded->vector = rows;
    return status == GV_FAILED ? GV_STOP : status;
}

static gv_status remember(gv_term *term, gv_entry_results *known, const gv_vector *results, uint32_t count) {
    gv_layout layout = gv_type_layout(results->type);
    if (layout > GV_LAYOUT_FLOAT || results->type != gv_type_plain(results->type->id)) {
        return GV_OK;
    }
    size_t size = count * gv_layout_width(layout);
    if (size + count > known->capacity) {
        GV_NEED(known->room = gv_arena_allocate(term->arena, 2 * (size + count)));
        known->capacity = 2 * (size + count);
    }
    known->results =
        (gv_vector){.type = results->type,
                    .data = memcpy(known->room, results->data, size),
                    .nulls = results->nulls ? memcpy(known->room + size, results->nulls, count) : NULL};
    known->count = count;
    known->rows_seen = 0;
    known->useless = false;
    return GV_OK;
}

/* The entries are worked out once the rows seen would have cost as much, so this never much more than doubles
 * the work. */
static gv_status entry_results(gv_term *term, const gv_call *call, gv_operand *operands, gv_operand *coded,
                               uint32_t count, gv_vector *results) {
    const gv_dictionary *dictionary = coded->vector.dictionary;
    if (!term->entry_results) {
        GV_NEED(term->entry_results = gv_arena_new(term->arena, gv_entry_results));
    }
    gv_entry_results *known = term->entry_results;
    if (known->lineage != gv_dictionary_lineage(dictionary)) {
        *known = (gv_entry_results){gv_dictionary_lineage(dictionary), .room = known->room,
                                    .capacity = known->capacity};
    }
    if (known->results.type && known->count >= dictionary->count) {
        *results = known->results;
        return GV_OK;
    }
    known->rows_seen = known->useless ? count : known->rows_seen + count;
    if (known->rows_seen < dictionary->count) {
        return GV_STOP;
    }
    known->useless = true;
    GV_TRY(apply_to_entries(call, operands, coded, results));
    return remember(term, known, results, dictionary->count);
}

/* The truths of a small dictionary fit in a register. */
static gv_status look_up_codes(const gv_view *view, const gv_vector *results, const gv_vector *coded,
                               gv_vector *result) {
    uint32_t bits = 0;
    if (results->type->id != GV_TYPE_BOOLEAN || results->nulls ||
        coded->dictionary->count > 8 * sizeof bits) {
        return gv_vector_gather(view->arena, results, coded->codes, view->count, result);
    }
    for (uint32_t i = 0; i < coded->dictionary->count; i++) {
        bits |= (uint32_t)results->bytes[i] << i;
    }
    GV_TRY(gv_vector_allocate(view->arena, results->type, view->count, result));
    gv_flags_of_codes(bits, coded->codes, view->count, result->bytes);
    return GV_OK;
}

gv_status gv_term_apply(gv_term *term, gv_view *view, const gv_function *function, gv_operand *operands,
                        uint32_t operand_count, gv_vector *result) {
    gv_call call = {view->context,          view->arena,  function,   operand_count,
                    term->environment->now, &term->cache, term->arena};
    gv_operand *coded = coded_operand(function, operands, operand_count);
    gv_vector results;
    gv_status status = coded ? entry_results(term, &call, operands, coded, view->count, &results) : GV_STOP;
    if (status != GV_OK) {
        return status == GV_STOP ? gv_function_apply(&call, operands, view->count, result) : status;
    }
    GV_TRY(look_up_codes(view, &results, &coded->vector, result));
    GV_TRY(gv_vector_add_nulls(view->arena, result, coded->vector.nulls, view->count));
    gv_vector_clear_nulls(result, view->count);
    return GV_OK;
}

/* `n[key]` with one key for all rows reads that column alone, as `n.key` does. */
static gv_status read_by_key(gv_term *term, gv_view *view, const gv_string *key, gv_vector *result) {
    const char *name = gv_arena_text(view->arena, gv_string_data(key), key->length);
    gv_expression *property = gv_arena_copy(view->arena, term->expression, sizeof *property);
    GV_NEED(name && property);
    property->name = name;
    gv_term reader = {property, term->environment, term->arena, term->arguments};
    return strlen(name) == key->length ? gv_term_property(&reader, view, result) : GV_STOP;
}

gv_status gv_term_call(gv_term *term, gv_view *view, gv_vector *result) {
    const gv_expression *expression = term->expression;
    const gv_function *function = expression->kind == GV_EXPRESSION_COMPARE
                                      ? gv_comparison_function(expression->comparison)
                                      : expression->function;
    gv_operand *operands;
    GV_TRY(gv_term_operands(term, view, &operands));
    if (strcmp(function->name, "[]") == 0) {
        bool is_column = term->expression->arguments.items[0]->kind == GV_EXPRESSION_VARIABLE &&
                         !(gv_type_kinds(operands[0].vector.type) & ~GV_ENTITY_KINDS & ~GV_KINDS(GV_NULL)) &&
                         operands[1].constant && operands[1].vector.type->id == GV_TYPE_STRING &&
                         !operands[1].vector.nulls;
        gv_status status = is_column ? read_by_key(term, view, operands[1].vector.strings, result) : GV_STOP;
        if (status != GV_STOP) {
            return status;
        }
        gv_view subjects;
        gv_view_of_batch(&subjects, view->context, view->arena, NULL, operands[0].constant ? 1 : view->count);
        GV_TRY(gv_vector_narrow(view->arena, &operands[0].vector, subjects.count));
        if (gv_type_kinds(operands[0].vector.type) & GV_ENTITY_KINDS) {
            /* To [] an entity is the map of its properties. */
            GV_TRY(gv_entities_to_maps(term->environment->graph, &subjects, &operands[0].vector,
                                       &operands[0].vector));
        }
    }
    return gv_term_apply(term, view, function, operands, expression->arguments.count, result);
}

gv_status gv_term_cast(gv_term *term, gv_view *view, gv_vector *result) {
    uint32_t bad_row;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, result));
    return gv_vector_cast(view->context, view->arena, result, view->count, term->expression->type, result,
                          &bad_row);
}

gv_status gv_term_subquery(gv_term *term, gv_view *view, gv_vector *result) {
    const gv_subquery *subquery = term->expression->subquery;
    gv_batch batch = *view->batch;
    if (view->parent) {
        batch.count = view->count;
        GV_EACH (slot, subquery->outer) {
            batch.column_count = GV_MAX(batch.column_count, *slot + 1);
        }
        GV_NEED(batch.columns = gv_arena_zeros(view->arena, gv_vector, batch.column_count));
        GV_EACH (slot, subquery->outer) {
            GV_TRY(gv_view_variable(view, *slot, &batch.columns[*slot]));
        }
    }
    return term->environment->run_subquery(term->environment, view->context, view->arena, subquery,
                                           &term->cache, term->arena, &batch, result);
}
