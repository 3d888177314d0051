/* Comprehensions, quantifiers and reduce(). The items of all rows' lists become the rows of views of at most
 * a batch, whose working memory is reused from one to the next. */
#include "exec/expression/term.h"

enum {
    /* A reduction moves its accumulators to fresh memory after so many steps, or so many more bytes than it
     * last moved. */
    STEPS_BETWEEN_MOVES = 1024,
    LEAST_WASTE = 256 * GV_KIB
};

/* A walk through the items of each row's list. */
typedef struct iteration {
    gv_term *term;
    gv_view *view;
    gv_value *lists; /* A null has no items. */
    uint32_t row;
    uint32_t item;
    gv_arena scratch;
    uint32_t *owners; /* The row of each item in `items`. */
    gv_view items;
} iteration;

static gv_status start(gv_term *term, gv_view *view, const char *user, iteration *walk) {
    gv_vector lists;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, &lists));
    GV_TRY(gv_term_check_kinds(view, &lists, GV_KINDS(GV_LIST), "InvalidArgumentType", user));
    if (gv_type_layout(lists.type) != GV_LAYOUT_VALUE) {
        GV_TRY(gv_vector_of_nulls(view->arena, gv_type_plain(GV_TYPE_LIST), view->count, &lists));
    }
    *walk = (iteration){term, view, lists.values, .scratch = gv_arena_make(view->context->memory)};
    return GV_OK;
}

static gv_status bind_values(gv_view *view, gv_slot slot, gv_value *values) {
    gv_vector vector;
    GV_TRY(gv_vector_of_values(view->arena, values, view->count, &vector));
    gv_view_bind(view, slot, &vector);
    return GV_OK;
}

/* Makes `items` a view of the next ones, or returns GV_STOP. */
static gv_status next_items(iteration *walk) {
    uint64_t remaining = 0;
    for (uint32_t row = walk->row;
         row < walk->view->count && remaining < (uint64_t)walk->item + GV_BATCH_ROWS; row++) {
        remaining += walk->lists[row].list.count;
    }
    uint32_t count = (uint32_t)GV_MIN(remaining - walk->item, GV_BATCH_ROWS);
    GV_TRY(count > 0 ? gv_check_interrupt(walk->view->context) : GV_STOP);
    gv_arena_reset(&walk->scratch);
    gv_value *values = gv_arena_array(&walk->scratch, gv_value, count);
    walk->owners = gv_arena_array(&walk->scratch, uint32_t, count);
    GV_NEED(values && walk->owners);
    for (uint32_t i = 0; i < count; i++) {
        while (walk->item == walk->lists[walk->row].list.count) {
            walk->row++;
            walk->item = 0;
        }
        walk->owners[i] = walk->row;
        values[i] = walk->lists[walk->row].list.items[walk->item++];
    }
    gv_view_of_rows(&walk->items, walk->view, walk->owners, count);
    walk->items.arena = &walk->scratch;
    return bind_values(&walk->items, walk->term->expression->slot, values);
}

static gv_status finish(iteration *walk, gv_status status) {
    gv_arena_free(&walk->scratch);
    return status == GV_STOP ? GV_OK : status;
}

static gv_status for_all_items(iteration *walk, gv_status (*visit)(iteration *walk, void *state),
                               void *state) {
    gv_status status = next_items(walk);
    while (status == GV_OK) {
        status = visit(walk, state);
        status = status == GV_OK ? next_items(walk) : status;
    }
    return finish(walk, status);
}

/* The results for all rows end to end, and each row's list, which so far has only its count. */
typedef struct collection {
    GV_ARRAY(gv_value) items;
    gv_value *lists;
} collection;

static gv_status collect_items(iteration *walk, void *state) {
    collection *collected = state;
    uint32_t count;
    uint32_t *rows = gv_arena_array(&walk->scratch, uint32_t, walk->items.count);
    GV_NEED(rows);
    GV_TRY(gv_term_select(&walk->term->arguments[1], &walk->items, true, rows, &count));
    if (count == 0) {
        return GV_OK;
    }
    gv_view chosen;
    gv_vector values;
    gv_view_of_rows(&chosen, &walk->items, rows, count);
    /* The results must outlast the scratch memory, and so must whatever they borrow. */
    chosen.arena = walk->view->arena;
    walk->items.read_count = 0;
    GV_TRY(gv_term_evaluate(&walk->term->arguments[2], &chosen, &values));
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_push(chosen.arena, &collected->items, gv_vector_get(&values, i)));
        collected->lists[walk->owners[rows[i]]].list.count++;
    }
    return GV_OK;
}

gv_status gv_term_comprehension(gv_term *term, gv_view *view, gv_vector *result) {
    iteration walk;
    gv_value *results = gv_arena_zeros(view->arena, gv_value, view->count);
    GV_NEED(results);
    collection collected = {.lists = results};
    GV_TRY(start(term, view, "a list comprehension", &walk));
    GV_TRY(for_all_items(&walk, collect_items, &collected));
    for (uint32_t row = 0, first = 0; row < view->count; first += results[row++].list.count) {
        results[row].kind = walk.lists[row].kind;
        results[row].list.items = results[row].list.count > 0 ? collected.items.items + first : NULL;
    }
    return gv_vector_of_values(view->arena, results, view->count, result);
}

/* How many of a row's items gave each gv_truth. */
typedef struct tally {
    uint32_t of[GV_UNKNOWN + 1];
} tally;

/* Whether no further item can change the answer. */
static bool is_settled(gv_quantifier quantifier, const tally *seen) {
    return quantifier == GV_QUANTIFIER_ALL ? seen->of[GV_FALSE] > 0
                                           : seen->of[GV_TRUE] > (quantifier == GV_QUANTIFIER_SINGLE);
}

static gv_value verdict(gv_quantifier quantifier, const tally *seen) {
    if (is_settled(quantifier, seen)) {
        return gv_boolean(quantifier == GV_QUANTIFIER_ANY);
    }
    if (seen->of[GV_UNKNOWN] > 0) {
        return gv_null();
    }
    return gv_boolean(quantifier == GV_QUANTIFIER_SINGLE ? seen->of[GV_TRUE] == 1
                                                         : quantifier != GV_QUANTIFIER_ANY);
}

static gv_status tally_items(iteration *walk, void *state) {
    tally *tallies = state;
    gv_vector truths;
    GV_TRY(gv_term_truths(&walk->term->arguments[1], &walk->items, &truths));
    for (uint32_t i = 0; i < walk->items.count; i++) {
        tallies[walk->owners[i]].of[gv_vector_is_null(&truths, i) ? GV_UNKNOWN : truths.bytes[i]]++;
    }
    if (is_settled(walk->term->expression->quantifier, &tallies[walk->row])) {
        walk->item = walk->lists[walk->row].list.count;
    }
    return GV_OK;
}

gv_status gv_term_quantifier(gv_term *term, gv_view *view, gv_vector *result) {
    iteration walk;
    tally *tallies = gv_arena_zeros(view->arena, tally, view->count);
    GV_NEED(tallies);
    GV_TRY(start(term, view, "a quantifier", &walk));
    GV_TRY(for_all_items(&walk, tally_items, tallies));
    GV_TRY(gv_vector_of_nulls(view->arena, gv_type_plain(GV_TYPE_BOOLEAN), view->count, result));
    for (uint32_t row = 0; row < view->count; row++) {
        if (walk.lists[row].kind != GV_NULL) {
            gv_value truth = verdict(term->expression->quantifier, &tallies[row]);
            gv_vector_put(result, row, &truth);
        }
    }
    return GV_OK;
}

/* Copies the accumulators of some rows. A reduction is the one way to nest without end, so this is where that
 * is refused. */
static gv_status move_accumulators(const iteration *walk, gv_arena *arena, gv_value *accumulators,
                                   const uint32_t *rows, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        gv_status status = gv_value_keep_within(arena, &accumulators[rows[i]], GV_NESTING_LIMIT);
        if (status == GV_STOP) {
            return gv_fail(walk->view->context, GV_LIMIT_ERROR, "NestingTooDeep",
                           "reduce() nests lists or maps more than %d deep", GV_NESTING_LIMIT);
        }
        GV_TRY(status);
    }
    return GV_OK;
}

/* Folds the item at `walk->item` into the accumulator of each row in `walk->owners`. */
static gv_status reduce_step(iteration *walk, uint32_t count, gv_value *accumulators) {
    gv_value *items = gv_arena_array(&walk->scratch, gv_value, count);
    gv_value *sums = gv_arena_array(&walk->scratch, gv_value, count);
    GV_NEED(items && sums);
    for (uint32_t i = 0; i < count; i++) {
        items[i] = walk->lists[walk->owners[i]].list.items[walk->item];
        sums[i] = accumulators[walk->owners[i]];
    }
    gv_vector next;
    gv_view_of_rows(&walk->items, walk->view, walk->owners, count);
    walk->items.arena = &walk->scratch;
    GV_TRY(bind_values(&walk->items, walk->term->expression->slot, items));
    GV_TRY(bind_values(&walk->items, walk->term->expression->accumulator, sums));
    GV_TRY(gv_term_evaluate(&walk->term->arguments[2], &walk->items, &next));
    for (uint32_t i = 0; i < count; i++) {
        accumulators[walk->owners[i]] = gv_vector_get(&next, i);
    }
    return GV_OK;
}

static gv_status reduce_rows(iteration *walk, uint32_t count, gv_value *accumulators) {
    size_t moved = 0;
    while (count > 0) {
        GV_TRY(reduce_step(walk, count, accumulators));
        walk->item++;
        uint32_t unfinished = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t row = walk->owners[i];
            if (walk->item < walk->lists[row].list.count) {
                walk->owners[unfinished++] = row;
            } else {
                GV_TRY(move_accumulators(walk, walk->view->arena, accumulators, &row, 1));
            }
        }
        count = unfinished;
        if (walk->item % STEPS_BETWEEN_MOVES == 0 || walk->scratch.size > 2 * moved + LEAST_WASTE) {
            gv_arena old = walk->scratch;
            walk->scratch = gv_arena_make(old.memory);
            gv_status status = move_accumulators(walk, &walk->scratch, accumulators, walk->owners, count);
            gv_arena_free(&old);
            GV_TRY(status);
            GV_TRY(gv_check_interrupt(walk->view->context));
            moved = walk->scratch.size;
        }
    }
    return GV_OK;
}

gv_status gv_term_reduce(gv_term *term, gv_view *view, gv_vector *result) {
    iteration walk;
    gv_operand initial;
    GV_TRY(start(term, view, "reduce()", &walk));
    GV_TRY(gv_term_operand(&term->arguments[1], view, &initial));
    gv_value *accumulators = gv_arena_array(view->arena, gv_value, view->count);
    walk.owners = gv_arena_array(view->arena, uint32_t, view->count);
    GV_NEED(accumulators && walk.owners);
    uint32_t count = 0;
    for (uint32_t row = 0; row < view->count; row++) {
        accumulators[row] = walk.lists[row].kind == GV_NULL ? gv_null() : gv_operand_get(&initial, row);
        walk.owners[count] = row;
        count += walk.lists[row].list.count > 0;
    }
    GV_TRY(finish(&walk, reduce_rows(&walk, count, accumulators)));
    return gv_vector_of_values(view->arena, accumulators, view->count, result);
}
