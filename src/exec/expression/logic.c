/* Three-valued logic, CASE and coalesce(). Each part is evaluated only for the rows that the parts before it
 * left undecided, so it reads no property, and raises no error, for the others. */
#include "exec/expression/rows.h"
#include "exec/expression/term.h"

enum {
    /* About how many consecutive rows can be tested for the cost of one that is gathered. */
    SWEEP_ADVANTAGE = 20
};

/* The rows of a view that are still undecided. */
typedef struct undecided {
    gv_view *whole;
    gv_view *view; /* `whole` until some row is decided, and then `part`. */
    uint32_t *rows;
    uint32_t *positions; /* Room to list rows of `view`. */
    gv_view part;
} undecided;

static gv_status start_undecided(gv_view *whole, undecided *open) {
    open->whole = whole;
    open->view = whole;
    open->rows = gv_arena_array(whole->arena, uint32_t, whole->count);
    open->positions = gv_arena_array(whole->arena, uint32_t, whole->count);
    GV_NEED(open->rows && open->positions);
    return GV_OK;
}

/* Turns positions in the open view into rows of the whole. */
static void resolve(const undecided *open, uint32_t *positions, uint32_t count) {
    if (open->view != open->whole) {
        gv_rows_resolve(open->rows, positions, count);
    }
}

/* Leaves open only the first `count` of `positions`. */
static void keep_open(undecided *open, uint32_t count) {
    if (count < open->view->count) {
        uint32_t *kept = open->positions;
        resolve(open, kept, count);
        open->positions = open->rows;
        open->rows = kept;
        open->view = &open->part;
        gv_view_of_rows(open->view, open->whole, kept, count);
    }
}

/* Leaves open all but the first `count` of `positions`, which become rows of the whole. */
static gv_status close_rows(undecided *open, uint32_t count) {
    if (count == 0) {
        return GV_OK;
    }
    uint8_t *closed = gv_arena_zeroed(open->whole->arena, open->view->count);
    uint32_t *rest = gv_arena_array(open->whole->arena, uint32_t, open->view->count);
    GV_NEED(closed && rest);
    uint32_t *chosen = open->positions;
    for (uint32_t i = 0; i < count; i++) {
        closed[chosen[i]] = 1;
    }
    resolve(open, chosen, count);
    open->positions = rest;
    keep_open(open, gv_rows_flagged(closed, false, open->view->count, rest));
    return GV_OK;
}

gv_status gv_term_truths(gv_term *term, gv_view *view, gv_vector *result) {
    GV_TRY(gv_term_evaluate(term, view, result));
    if (result->type->id == GV_TYPE_BOOLEAN) {
        return GV_OK;
    }
    if (gv_term_check_kinds(view, result, GV_KINDS(GV_BOOLEAN), "InvalidArgumentType", "a condition") !=
        GV_OK) {
        view->context->error.position = term->expression->position;
        return GV_FAILED;
    }
    return gv_vector_widen(view->context, view->arena, result, view->count, gv_type_plain(GV_TYPE_BOOLEAN),
                           result);
}

/* 1 for each row that is `wanted`. */
static gv_status flag_truths(const gv_view *view, const gv_vector *truths, bool wanted, uint8_t **flags) {
    if (wanted) {
        *flags = truths->bytes;
        return GV_OK;
    }
    uint32_t count = view->count;
    const uint8_t *restrict bytes = truths->bytes;
    const uint8_t *restrict nulls = truths->nulls ? truths->nulls : truths->bytes;
    uint8_t *restrict falses = gv_arena_allocate(view->arena, count);
    GV_NEED(*flags = falses);
    for (uint32_t row = 0; row < count; row++) {
        falses[row] = (bytes[row] | nulls[row]) ^ 1;
    }
    return GV_OK;
}

static gv_status flag_by_value(gv_term *term, gv_view *view, bool wanted, uint8_t **flags) {
    gv_vector truths;
    GV_TRY(gv_term_truths(term, view, &truths));
    return flag_truths(view, &truths, wanted, flags);
}

/* Whether a conjunct may as well be tested on all rows: it compares constants and properties of consecutive
 * nodes, which unpack several times faster than they gather, and it cannot fail for a row that was ruled out.
 */
static bool can_sweep(const gv_term *term, const gv_view *view) {
    bool sweeps = term->expression->kind == GV_EXPRESSION_COMPARE && !view->parent && !term->constant;
    for (uint32_t i = 0; sweeps && i < term->expression->arguments.count; i++) {
        const gv_term *side = &term->arguments[i];
        if (!side->constant) {
            const gv_expression *subject = side->unpacks ? side->arguments[0].expression : NULL;
            const gv_vector *nodes = subject && subject->kind == GV_EXPRESSION_VARIABLE
                                         ? &view->batch->columns[subject->slot]
                                         : NULL;
            sweeps = nodes && nodes->type->id == GV_TYPE_NODE &&
                     nodes->integers[view->count - 1] - nodes->integers[0] == view->count - 1 &&
                     !gv_graph_has_deletions(term->environment->graph);
        }
    }
    return sweeps;
}

/* Tests the leading conjuncts that can be swept, while many rows pass, and says how many those were. */
static gv_status sweep(gv_term *term, undecided *open, bool wanted, uint32_t *swept) {
    gv_view *view = open->whole;
    uint8_t *passing = NULL;
    uint32_t count = view->count;
    for (*swept = 0; *swept < term->expression->arguments.count && count > view->count / SWEEP_ADVANTAGE;
         ++*swept) {
        gv_term *conjunct = &term->arguments[*swept];
        uint8_t *flags;
        gv_status status = wanted ? gv_term_test_stored(conjunct, view, &flags) : GV_STOP;
        if (status == GV_STOP && !can_sweep(conjunct, view)) {
            break;
        }
        GV_TRY(status == GV_STOP ? flag_by_value(conjunct, view, wanted, &flags) : status);
        /* A comparison's result is shared with nothing. */
        count = gv_flags_intersect(flags, passing ? passing : flags, view->count);
        passing = flags;
    }
    if (passing) {
        keep_open(open, gv_rows_flagged(passing, true, view->count, open->positions));
    }
    return GV_OK;
}

static gv_status select_where_all(gv_term *term, gv_view *view, bool wanted, uint32_t *rows,
                                  uint32_t *count) {
    undecided open;
    uint32_t next;
    GV_TRY(start_undecided(view, &open));
    GV_TRY(sweep(term, &open, wanted, &next));
    for (; next < term->expression->arguments.count && open.view->count > 0; next++) {
        GV_TRY(gv_term_select(&term->arguments[next], open.view, wanted, open.positions, count));
        keep_open(&open, *count);
    }
    *count = open.view->count;
    if (open.view != view) {
        memcpy(rows, open.rows, *count * sizeof *rows);
    }
    for (uint32_t row = 0; open.view == view && row < view->count; row++) {
        rows[row] = row;
    }
    return GV_OK;
}

static gv_status select_where_any(gv_term *term, gv_view *view, bool wanted, uint32_t *rows,
                                  uint32_t *count) {
    undecided open;
    uint8_t *chosen = gv_arena_zeroed(view->arena, view->count);
    GV_NEED(chosen);
    GV_TRY(start_undecided(view, &open));
    for (uint32_t i = 0; i < term->expression->arguments.count && open.view->count > 0; i++) {
        uint32_t found;
        GV_TRY(gv_term_select(&term->arguments[i], open.view, wanted, rows, &found));
        resolve(&open, rows, found);
        for (uint32_t j = 0; j < found; j++) {
            chosen[rows[j]] = 1;
        }
        if (found > 0 && i + 1 < term->expression->arguments.count) {
            open.view = &open.part;
            gv_view_of_rows(open.view, view, open.rows,
                            gv_rows_flagged(chosen, false, view->count, open.rows));
        }
    }
    *count = gv_rows_flagged(chosen, true, view->count, rows);
    return GV_OK;
}

static gv_status select_by_value(gv_term *term, gv_view *view, bool wanted, uint32_t *rows, uint32_t *count) {
    uint8_t *flags;
    gv_status status = wanted ? gv_term_test_stored(term, view, &flags) : GV_STOP;
    GV_TRY(status == GV_STOP ? flag_by_value(term, view, wanted, &flags) : status);
    *count = gv_rows_flagged(flags, true, view->count, rows);
    return GV_OK;
}

gv_status gv_term_select(gv_term *term, gv_view *view, bool wanted, uint32_t *rows, uint32_t *count) {
    gv_expression_kind kind = term->expression->kind;
    if (kind == GV_EXPRESSION_NOT) {
        return gv_term_select(&term->arguments[0], view, !wanted, rows, count);
    }
    if (kind == GV_EXPRESSION_AND || kind == GV_EXPRESSION_OR) {
        return ((kind == GV_EXPRESSION_AND) == wanted ? select_where_all
                                                      : select_where_any)(term, view, wanted, rows, count);
    }
    uint32_t *candidates;
    gv_status status = wanted ? gv_term_sieve(term, view, &candidates, count) : GV_STOP;
    if (status != GV_OK || *count == 0) {
        return status == GV_STOP ? select_by_value(term, view, wanted, rows, count) : status;
    }
    gv_view part;
    gv_view_of_rows(&part, view, candidates, *count);
    GV_TRY(select_by_value(term, &part, true, rows, count));
    gv_rows_resolve(candidates, rows, *count);
    return GV_OK;
}

gv_status gv_term_connective(gv_term *term, gv_view *view, gv_vector *result) {
    bool decisive = term->expression->kind == GV_EXPRESSION_OR;
    undecided open;
    GV_TRY(start_undecided(view, &open));
    GV_TRY(gv_vector_allocate(view->arena, gv_type_plain(GV_TYPE_BOOLEAN), view->count, result));
    GV_TRY(gv_vector_allow_nulls(view->arena, result, view->count));
    for (uint32_t i = 0; i < term->expression->arguments.count && open.view->count > 0; i++) {
        gv_vector truths;
        uint8_t *decided;
        GV_TRY(gv_term_truths(&term->arguments[i], open.view, &truths));
        GV_TRY(flag_truths(open.view, &truths, decisive, &decided));
        for (uint32_t j = 0; j < open.view->count; j++) {
            uint32_t row = open.view == view ? j : open.rows[j];
            result->bytes[row] = truths.bytes[j];
            result->nulls[row] = (result->nulls[row] | gv_vector_is_null(&truths, j)) & !decided[j];
        }
        keep_open(&open, gv_rows_flagged(decided, false, open.view->count, open.positions));
    }
    gv_vector_clear_nulls(result, view->count);
    return GV_OK;
}

gv_status gv_term_exclusive_or(gv_term *term, gv_view *view, gv_vector *result) {
    *result = (gv_vector){.type = gv_type_plain(GV_TYPE_BOOLEAN),
                          .bytes = gv_arena_zeroed(view->arena, view->count)};
    GV_NEED(result->bytes);
    for (uint32_t i = 0; i < term->expression->arguments.count; i++) {
        gv_vector truths;
        GV_TRY(gv_term_truths(&term->arguments[i], view, &truths));
        GV_TRY(gv_vector_add_nulls(view->arena, result, truths.nulls, view->count));
        for (uint32_t row = 0; row < view->count; row++) {
            result->bytes[row] ^= truths.bytes[row];
        }
    }
    gv_vector_clear_nulls(result, view->count);
    return GV_OK;
}

gv_status gv_term_not(gv_term *term, gv_view *view, gv_vector *result) {
    gv_vector truths;
    GV_TRY(gv_term_truths(&term->arguments[0], view, &truths));
    *result = truths;
    return flag_truths(view, &truths, false, &result->bytes);
}

gv_status gv_term_is_null(gv_term *term, gv_view *view, gv_vector *result) {
    gv_vector argument;
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, &argument));
    GV_TRY(gv_vector_allow_nulls(view->arena, &argument, view->count));
    *result = (gv_vector){.type = gv_type_plain(GV_TYPE_BOOLEAN), .bytes = argument.nulls};
    return GV_OK;
}

/* Gives `count` rows of the view the term's values. */
static gv_status fill_rows(gv_term *term, gv_view *view, const uint32_t *rows, uint32_t count,
                           gv_vector *result) {
    if (count == view->count || count == 0) {
        return count > 0 ? gv_term_evaluate(term, view, result) : GV_OK;
    }
    gv_view part;
    gv_vector values;
    gv_view_of_rows(&part, view, rows, count);
    GV_TRY(gv_term_evaluate(term, &part, &values));
    return gv_vector_merge(view->context, view->arena, &values, rows, count, view->count, result);
}

enum {
    MOST_CLASSES = 256
};

/* A CASE that sorts rows into named classes gives them as codes, which grouping and comparison take quickly.
 */
typedef struct classes {
    gv_dictionary dictionary; /* Empty unless every result is a string literal. */
    uint32_t *codes;          /* By arm. */
} classes;

static gv_status find_classes(gv_term *term) {
    const gv_expressions *arguments = &term->expression->arguments;
    uint32_t arms = arguments->count / 2 + 1;
    classes *found = gv_arena_new(term->arena, classes);
    gv_string *names = gv_arena_array(term->arena, gv_string, arms);
    GV_NEED(found && names && (found->codes = gv_arena_array(term->arena, uint32_t, arms)));
    term->cache = found;
    uint32_t count = 0;
    for (uint32_t arm = 0; arm < arms; arm++) {
        const gv_expression *name = arguments->items[GV_MIN(2 * arm + 1, arguments->count - 1)];
        if (name->kind != GV_EXPRESSION_LITERAL || name->value.kind != GV_STRING || arms > MOST_CLASSES) {
            return GV_OK;
        }
        uint32_t code = 0;
        for (names[count] = name->value.string; !gv_string_equal(&names[code], &names[count]);) {
            code++;
        }
        found->codes[arm] = code;
        count += code == count;
    }
    found->dictionary = (gv_dictionary){gv_dictionary_id(), names, count};
    return GV_OK;
}

gv_status gv_term_decode(const gv_view *view, const gv_dictionary *dictionary, const uint32_t *codes,
                         gv_vector *result) {
    gv_vector entries = {gv_type_plain(GV_TYPE_STRING), .strings = (gv_string *)dictionary->entries};
    GV_TRY(gv_vector_gather(view->arena, &entries, codes, view->count, result));
    result->dictionary = dictionary;
    result->codes = codes;
    return GV_OK;
}

/* Gives some rows an arm's result or, if there are `codes`, just its class. */
static gv_status take_arm(gv_term *term, gv_view *view, uint32_t argument, const uint32_t *rows,
                          uint32_t count, uint32_t *codes, gv_vector *result) {
    if (!codes) {
        return fill_rows(&term->arguments[argument], view, rows, count, result);
    }
    uint32_t code = ((const classes *)term->cache)->codes[argument / 2];
    for (uint32_t i = 0; i < count; i++) {
        codes[count == view->count ? i : rows[i]] = code;
    }
    return GV_OK;
}

gv_status gv_term_case(gv_term *term, gv_view *view, gv_vector *result) {
    GV_TRY(term->cache ? GV_OK : find_classes(term));
    const gv_dictionary *dictionary = &((const classes *)term->cache)->dictionary;
    uint32_t *codes = dictionary->count > 0 ? gv_arena_array(view->arena, uint32_t, view->count) : NULL;
    GV_NEED(codes || dictionary->count == 0);
    undecided open;
    uint32_t otherwise = term->expression->arguments.count - 1;
    GV_TRY(start_undecided(view, &open));
    *result = (gv_vector){.type = gv_type_plain(GV_TYPE_NULL)};
    for (uint32_t i = 0; i < otherwise && open.view->count > 0; i += 2) {
        uint32_t *chosen = open.positions;
        uint32_t count;
        GV_TRY(gv_term_select(&term->arguments[i], open.view, true, chosen, &count));
        GV_TRY(close_rows(&open, count));
        GV_TRY(take_arm(term, view, i + 1, chosen, count, codes, result));
    }
    GV_TRY(take_arm(term, view, otherwise, open.rows, open.view->count, codes, result));
    return codes ? gv_term_decode(view, dictionary, codes, result)
                 : gv_vector_finish_merge(view->arena, result, view->count);
}

gv_status gv_term_coalesce(gv_term *term, gv_view *view, gv_vector *result) {
    GV_TRY(gv_term_evaluate(&term->arguments[0], view, result));
    uint32_t *rows = gv_arena_array(view->arena, uint32_t, view->count);
    GV_NEED(rows);
    for (uint32_t i = 1; i < term->expression->arguments.count && result->nulls; i++) {
        /* What a term gives may be shared, so the gaps are filled in a copy. */
        gv_vector filled = {.type = result->type};
        GV_NEED(filled.data = gv_arena_copy(view->arena, result->data,
                                            view->count * gv_layout_width(gv_type_layout(result->type))));
        GV_NEED(filled.nulls = gv_arena_copy(view->arena, result->nulls, view->count));
        GV_TRY(fill_rows(&term->arguments[i], view, rows,
                         gv_rows_flagged(filled.nulls, true, view->count, rows), &filled));
        GV_TRY(gv_vector_finish_merge(view->arena, &filled, view->count));
        *result = filled;
    }
    return GV_OK;
}
