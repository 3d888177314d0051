/* Functions of paths. Those about relationships also take the list that a variable-length pattern binds. */
#include "value/function/family.h"

/* A path alternates the two, starting with a node. */
typedef enum path_part {
    NODES,
    RELATIONSHIPS
} path_part;

static gv_status parts(const gv_call *call, const gv_value *arguments, gv_value *result) {
    path_part part = call->function->variant;
    const gv_list *path = &arguments[0].list;
    if (arguments[0].kind == GV_LIST) {
        *result = arguments[0];
        return GV_OK;
    }
    gv_value *items;
    GV_TRY(gv_list_allocate(call, path->count / 2 + (part == NODES), &items, result));
    for (size_t i = 0; i < result->list.count; i++) {
        items[i] = path->items[2 * i + part];
    }
    return GV_OK;
}

static gv_status never_repeats(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_value all;
    gv_value distinct;
    GV_TRY(parts(call, arguments, &all));
    GV_TRY(gv_list_distinct(call, &all, &distinct));
    *result = gv_boolean(distinct.list.count == all.list.count);
    return GV_OK;
}

static const gv_type *nodes_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    (void)arguments;
    (void)count;
    return gv_type_list_of(arena, gv_type_plain(GV_TYPE_NODE));
}

static const gv_type *rels_type(gv_arena *arena, const gv_type *const *arguments, uint32_t count) {
    return arguments[0]->id == GV_TYPE_PATH ? gv_type_list_of(arena, gv_type_plain(GV_TYPE_RELATIONSHIP))
                                            : gv_sublist_type(arena, arguments, count);
}

static const gv_function functions[] = {
    {"nodes", 1, 1, {PATHS}, LISTS, parts, NULL, nodes_type, .variant = NODES},
    {"relationships", 1, 1, {PATHS}, LISTS, parts, NULL, rels_type, .variant = RELATIONSHIPS},
    {"rels", 1, 1, {PATHS | LISTS}, LISTS, parts, NULL, rels_type, .variant = RELATIONSHIPS},
    {"is_trail", 1, 1, {PATHS | LISTS}, BOOLEANS, never_repeats, .variant = RELATIONSHIPS},
    {"is_acyclic", 1, 1, {PATHS}, BOOLEANS, never_repeats, .variant = NODES},
};

const gv_family gv_path_family = {functions, GV_COUNT_OF(functions)};
