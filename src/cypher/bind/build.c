/* Building the bound expressions that shorthand stands for. */
#include "cypher/bind/binder.h"

/* Repeating only expressions this small keeps a bound tree within a constant factor of its text. */
enum {
    SHAREABLE_NODES = 16
};

static gv_expression *make(gv_binder *binder, gv_expression_kind kind, gv_kinds kinds, uint32_t count,
                           gv_expression *const *arguments) {
    uint32_t position = arguments[0] ? arguments[0]->position : GV_NO_POSITION;
    gv_expression *expression = gv_expression_make(binder->arena, kind, position, count, arguments);
    if (expression) {
        expression->kinds = kinds;
    }
    return expression;
}

gv_expression *gv_bound_literal(gv_binder *binder, uint32_t position, gv_value value) {
    gv_expression *literal = gv_expression_make(binder->arena, GV_EXPRESSION_LITERAL, position, 0, NULL);
    if (literal) {
        literal->value = value;
        literal->kinds = GV_KINDS(value.kind) & ~GV_KINDS(GV_NULL);
    }
    return literal;
}

gv_expression *gv_bound_variable(gv_binder *binder, uint32_t position, gv_slot slot) {
    gv_expression *variable = gv_expression_make(binder->arena, GV_EXPRESSION_VARIABLE, position, 0, NULL);
    if (variable) {
        variable->slot = slot;
        variable->name = binder->statement->variables.items[slot].name;
        variable->kinds = binder->statement->variables.items[slot].kinds;
        variable->item_kinds = binder->facts.items[slot].item_kinds;
    }
    return variable;
}

gv_expression *gv_bound_property(gv_binder *binder, gv_expression *subject, const char *name) {
    gv_expression *property = make(binder, GV_EXPRESSION_PROPERTY, GV_ALL_KINDS, 1, &subject);
    if (property) {
        property->name = name;
    }
    return property;
}

gv_expression *gv_bound_cast(gv_binder *binder, gv_expression *value, const gv_type *type) {
    gv_expression *cast = make(binder, GV_EXPRESSION_CAST, gv_type_kinds(type), 1, &value);
    if (cast) {
        cast->type = type;
    }
    return cast;
}

gv_expression *gv_bound_test(gv_binder *binder, gv_expression_kind kind, gv_expression *argument) {
    return make(binder, kind, GV_KINDS(GV_BOOLEAN), 1, &argument);
}

gv_expression *gv_bound_comparison(gv_binder *binder, gv_comparison comparison, gv_expression *a,
                                   gv_expression *b) {
    gv_expression *test =
        make(binder, GV_EXPRESSION_COMPARE, GV_KINDS(GV_BOOLEAN), 2, (gv_expression *[]){a, b});
    if (test) {
        test->comparison = comparison;
    }
    return test;
}

gv_expression *gv_bound_call(gv_binder *binder, const char *name, gv_expression *a, gv_expression *b) {
    const gv_function *function = gv_function_find(name);
    gv_expression *call = make(binder, GV_EXPRESSION_CALL, function->result, function->least_arguments,
                               (gv_expression *[]){a, b});
    if (call) {
        call->function = function;
        call->name = function->name;
    }
    return call;
}

gv_expression *gv_bound_junction(gv_binder *binder, gv_expression_kind kind, const gv_expressions *terms) {
    return terms->count == 1 ? terms->items[0]
                             : make(binder, kind, GV_KINDS(GV_BOOLEAN), terms->count, terms->items);
}

gv_expression *gv_bound_loop(gv_binder *binder, gv_expression_kind kind, gv_slot slot, gv_expression *list,
                             gv_expression *first, gv_expression *second) {
    bool quantifies = kind == GV_EXPRESSION_QUANTIFIER;
    gv_kinds kinds = quantifies                     ? GV_KINDS(GV_BOOLEAN)
                     : kind == GV_EXPRESSION_REDUCE ? GV_ALL_KINDS
                                                    : GV_KINDS(GV_LIST);
    gv_expression *loop =
        make(binder, kind, kinds, quantifies ? 2 : 3, (gv_expression *[]){list, first, second});
    if (loop) {
        loop->slot = slot;
        loop->name = binder->statement->variables.items[slot].name;
    }
    return loop;
}

gv_status gv_add_term(gv_binder *binder, gv_expression_kind kind, gv_expressions *terms,
                      gv_expression *term) {
    GV_NEED(term);
    if (term->kind != kind) {
        return gv_push(binder->arena, terms, term);
    }
    GV_EACH (inner, term->arguments) {
        GV_TRY(gv_push(binder->arena, terms, *inner));
    }
    return GV_OK;
}

static gv_status fold_list(gv_binder *binder, const gv_expression *list, gv_value *value) {
    gv_value *items = gv_arena_array(binder->arena, gv_value, list->arguments.count);
    GV_NEED(items);
    for (uint32_t i = 0; i < list->arguments.count; i++) {
        items[i] = list->arguments.items[i]->value;
    }
    *value = gv_list_value(items, list->arguments.count);
    return GV_OK;
}

static gv_status fold_map(gv_binder *binder, const gv_expression *map, gv_value *value) {
    gv_map_entry *entries = gv_arena_array(binder->arena, gv_map_entry, map->arguments.count);
    GV_NEED(entries);
    for (uint32_t i = 0; i < map->arguments.count; i++) {
        entries[i] = (gv_map_entry){gv_string_of(map->keys.items[i]), map->arguments.items[i]->value};
    }
    *value = gv_map_value(entries, map->arguments.count);
    return GV_OK;
}

gv_status gv_fold_collection(gv_binder *binder, gv_expression *collection) {
    bool is_list = collection->kind == GV_EXPRESSION_LIST;
    bool constant = true;
    collection->kinds = GV_KINDS(is_list ? GV_LIST : GV_MAP);
    collection->item_kinds = 0;
    GV_EACH (item, collection->arguments) {
        constant = constant && (*item)->kind == GV_EXPRESSION_LITERAL;
        collection->item_kinds |= (*item)->kinds;
    }
    if (constant) {
        GV_TRY((is_list ? fold_list : fold_map)(binder, collection, &collection->value));
        collection->kind = GV_EXPRESSION_LITERAL;
        collection->arguments = (gv_expressions){0};
    }
    return GV_OK;
}

static bool fits_for_sharing(const gv_expression *expression, int *room) {
    if (--*room < 0 || gv_expression_iterates(expression) || expression->kind == GV_EXPRESSION_SUBQUERY ||
        (expression->kind == GV_EXPRESSION_CALL && expression->function->is_volatile)) {
        return false;
    }
    GV_EACH (argument, expression->arguments) {
        if (!fits_for_sharing(*argument, room)) {
            return false;
        }
    }
    return true;
}

bool gv_is_shareable(const gv_expression *expression) {
    int room = SHAREABLE_NODES;
    return fits_for_sharing(expression, &room);
}

gv_status gv_share(gv_binder *binder, gv_expression **expression, gv_shared *shared) {
    *shared = (gv_shared){0};
    if (gv_is_shareable(*expression)) {
        return GV_OK;
    }
    shared->value = *expression;
    GV_TRY(gv_binder_declare_local(binder, NULL, shared->value->kinds, &shared->slot));
    GV_NEED(*expression = gv_bound_variable(binder, shared->value->position, shared->slot));
    return GV_OK;
}

/* The user becomes reduce(_ = null, variable IN [value] | user). */
gv_status gv_end_sharing(gv_binder *binder, const gv_shared *shared, gv_expression **user) {
    if (!shared->value) {
        return GV_OK;
    }
    gv_expression *list = make(binder, GV_EXPRESSION_LIST, GV_KINDS(GV_LIST), 1, &shared->value);
    gv_expression *null = gv_bound_literal(binder, shared->value->position, gv_null());
    gv_expression *loop = gv_bound_loop(binder, GV_EXPRESSION_REDUCE, shared->slot, list, null, *user);
    GV_NEED(loop);
    loop->kinds = (*user)->kinds;
    *user = loop;
    return gv_binder_declare_local(binder, NULL, GV_ALL_KINDS, &loop->accumulator);
}
