/* Binding a query: each branch in a scope of its own, and then their columns into one list. */
#include "cypher/bind/binder.h"

static const gv_clause *last_clause(const gv_clauses *clauses) {
    return clauses->items[clauses->count - 1];
}

/* A lone CALL returns what it yields. */
static gv_status bind_lone_call(gv_binder *binder, gv_clause *call) {
    GV_TRY(gv_bind_procedure(binder, call, true));
    GV_TRY(gv_push(binder->arena, &binder->frame.clauses, call));
    if (binder->symbols.count == 0) {
        return GV_OK;
    }
    gv_clause *result = gv_binder_add_clause(binder, GV_CLAUSE_PROJECT, call->position);
    GV_NEED(result);
    result->returns = true;
    GV_EACH (symbol, binder->symbols) {
        gv_item item = {gv_bound_variable(binder, call->position, symbol->slot), symbol->name, symbol->slot};
        GV_NEED(item.expression);
        GV_TRY(gv_push(binder->arena, &result->projection.items, item));
    }
    return GV_OK;
}

static gv_status bind_clauses(gv_binder *binder, const gv_clauses *clauses, bool imports) {
    for (uint32_t i = 0; i < clauses->count; i++) {
        gv_clause *clause = clauses->items[i];
        if (binder->frame.role == GV_ROLE_FOREACH && !gv_clause_updates(clause)) {
            return gv_binder_fail(binder, clause->position, "InvalidClauseComposition",
                                  "FOREACH can only write. To read as well, use UNWIND or CALL { ... }");
        }
        if (imports && i == 0 && clause->kind == GV_CLAUSE_PROJECT && !clause->returns) {
            GV_TRY(gv_bind_projection(binder, clause, binder->frame.floor));
        } else {
            binder->frame.floor = imports ? binder->frame.base : binder->frame.floor;
            if (clause->kind == GV_CLAUSE_LOAD) {
                GV_TRY(gv_bind_load(binder, clause));
                continue;
            }
            GV_TRY(gv_bind_clause(binder, clause));
        }
        GV_TRY(gv_push(binder->arena, &binder->frame.clauses, clause));
    }
    return GV_OK;
}

static gv_status check_ending(gv_binder *binder, const gv_clause *last) {
    gv_query_role role = binder->frame.role;
    bool only_acts = gv_clause_updates(last) ||
                     (last->kind == GV_CLAUSE_SUBQUERY && last->query->names.count == 0) ||
                     (last->kind == GV_CLAUSE_PROCEDURE && last->procedure->outputs.count == 0);
    bool needs_rows = role == GV_ROLE_COPIED || role == GV_ROLE_COLLECTED;
    if (last->returns || role == GV_ROLE_COUNTED || (only_acts && !needs_rows)) {
        return GV_OK;
    }
    return gv_binder_fail(binder, last->position, "InvalidClauseComposition",
                          "The query cannot end with this clause. Add a RETURN");
}

static gv_status bind_branch(gv_binder *binder, const gv_query *query, gv_branch *branch, gv_query_role role,
                             bool imports) {
    const gv_frame outer = binder->frame;
    gv_slot first_slot = gv_binder_next_slot(binder);
    binder->frame = (gv_frame){.role = role,
                               .floor = outer.floor,
                               .base = binder->symbols.count,
                               .first_slot = first_slot,
                               .grouped_slot = first_slot};
    gv_clause *first = branch->clauses.items[0];
    if (role == GV_ROLE_STATEMENT && query->branches.count == 1 && branch->clauses.count == 1 &&
        first->kind == GV_CLAUSE_PROCEDURE) {
        GV_TRY(bind_lone_call(binder, first));
    } else {
        GV_TRY(bind_clauses(binder, &branch->clauses, imports));
    }
    branch->clauses = binder->frame.clauses;
    GV_TRY(check_ending(binder, last_clause(&branch->clauses)));
    GV_TRY(gv_binder_forget(binder, binder->frame.base));
    binder->frame = outer;
    return GV_OK;
}

static gv_items returned_items(const gv_branch *branch) {
    const gv_clause *last = last_clause(&branch->clauses);
    return last->returns ? last->projection.items : (gv_items){0};
}

/* Branches may list the same names in different orders. */
static gv_status align_branch(gv_binder *binder, const gv_query *query, const gv_lookup *indexes,
                              gv_branch *branch) {
    gv_items items = returned_items(branch);
    branch->columns =
        (gv_slots){gv_arena_array(binder->arena, gv_slot, items.count), items.count, items.count};
    GV_NEED(branch->columns.items);
    bool same = items.count == query->names.count;
    for (uint32_t i = 0; same && i < items.count; i++) {
        uint32_t index =
            branch == query->branches.items ? i : gv_lookup_find_name(indexes, items.items[i].name);
        same = index != GV_ABSENT;
        if (same) {
            branch->columns.items[index] = items.items[i].slot;
        }
    }
    if (!same) {
        return gv_binder_fail(binder, last_clause(&branch->clauses)->position, "DifferentColumnsInUnion",
                              "All parts of a UNION must return the same names. Rename columns with AS");
    }
    return GV_OK;
}

static gv_status unite_column(gv_binder *binder, gv_query *query, uint32_t index) {
    gv_kinds kinds = 0;
    GV_EACH (branch, query->branches) {
        kinds |= binder->statement->variables.items[branch->columns.items[index]].kinds;
    }
    gv_slot slot;
    GV_TRY(gv_binder_new_slot(binder, query->names.items[index], kinds, GV_ALL_KINDS, &slot));
    return gv_push(binder->arena, &query->columns, slot);
}

static gv_status bind_columns(gv_binder *binder, gv_query *query) {
    bool is_union = query->branches.count > 1;
    gv_items items = returned_items(query->branches.items);
    gv_lookup indexes = {0};
    for (uint32_t i = 0; i < items.count; i++) {
        GV_TRY(gv_push(binder->arena, &query->names, items.items[i].name));
        if (is_union) {
            uint32_t *index = gv_lookup_place_name(binder->arena, &indexes, items.items[i].name);
            GV_NEED(index);
            *index = i;
        }
    }
    GV_EACH (branch, query->branches) {
        GV_TRY(align_branch(binder, query, &indexes, branch));
    }
    if (!is_union) {
        query->columns = query->branches.items[0].columns;
        return GV_OK;
    }
    for (uint32_t i = 0; i < items.count; i++) {
        GV_TRY(unite_column(binder, query, i));
    }
    return GV_OK;
}

gv_status gv_bind_query(gv_binder *binder, gv_query *query, gv_query_role role, bool imports) {
    GV_TRY(gv_binder_descend(binder, query->branches.items[0].clauses.items[0]->position, 1));
    uint32_t volatile_count = binder->volatile_count;
    GV_EACH (branch, query->branches) {
        GV_TRY(bind_branch(binder, query, branch, role, imports));
    }
    query->is_volatile = binder->volatile_count > volatile_count;
    binder->depth--;
    return bind_columns(binder, query);
}
