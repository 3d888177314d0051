/* Binding each kind of clause. */
#include "cypher/bind/binder.h"

gv_clause *gv_binder_add_clause(gv_binder *binder, gv_clause_kind kind, uint32_t position) {
    gv_clause *clause = gv_arena_new(binder->arena, gv_clause);
    if (!clause || gv_push(binder->arena, &binder->frame.clauses, clause) != GV_OK) {
        return NULL;
    }
    *clause = (gv_clause){.kind = kind, .position = position, .slot = GV_NO_SLOT};
    return clause;
}

/* What is not a list unwinds to itself. */
static gv_status bind_list_item(gv_binder *binder, gv_clause *clause) {
    GV_TRY(gv_bind_expression(binder, &clause->list));
    gv_kinds kinds = clause->list->kinds & ~GV_KINDS(GV_LIST);
    if (kinds != clause->list->kinds) {
        kinds |= clause->list->item_kinds;
    }
    return gv_binder_new_slot(binder, clause->name, kinds, GV_ALL_KINDS, &clause->slot);
}

static gv_status bind_unwind(gv_binder *binder, gv_clause *clause) {
    GV_TRY(bind_list_item(binder, clause));
    return gv_binder_declare(binder, clause->name, clause->position, clause->slot);
}

static gv_status bind_foreach(gv_binder *binder, gv_clause *clause) {
    uint32_t symbols = binder->symbols.count;
    GV_TRY(bind_list_item(binder, clause));
    GV_TRY(gv_binder_name_slot(binder, clause->name, clause->slot));
    GV_TRY(gv_bind_query(binder, clause->query, GV_ROLE_FOREACH, false));
    return gv_binder_forget(binder, symbols);
}

/* Hides every variable but those in the parentheses of `CALL (a, b) { }`. */
static gv_status import_variables(gv_binder *binder, gv_projection *imports) {
    if (imports->star) {
        return GV_OK;
    }
    GV_EACH (item, imports->items) {
        GV_TRY(gv_binder_resolve(binder, item->expression->name, item->expression->position, &item->slot));
    }
    binder->frame.floor = binder->symbols.count;
    GV_EACH (item, imports->items) {
        GV_TRY(gv_binder_name_slot(binder, item->name, item->slot));
    }
    return GV_OK;
}

static gv_status bind_subquery(gv_binder *binder, gv_clause *clause) {
    uint32_t floor = binder->frame.floor;
    uint32_t symbols = binder->symbols.count;
    gv_query *query = clause->query;
    GV_TRY(clause->has_parentheses ? import_variables(binder, &clause->projection) : GV_OK);
    clause->projection = (gv_projection){0};
    GV_TRY(gv_bind_query(binder, query, GV_ROLE_CALLED, !clause->has_parentheses));
    GV_TRY(gv_binder_forget(binder, symbols));
    binder->frame.floor = floor;
    binder->frame.grouped_slot = gv_binder_next_slot(binder);
    for (uint32_t i = 0; i < query->names.count; i++) {
        GV_TRY(gv_binder_declare(binder, query->names.items[i], clause->position, query->columns.items[i]));
    }
    return GV_OK;
}

static gv_status bind_changes(gv_binder *binder, gv_changes *changes) {
    GV_EACH (change, *changes) {
        bool on_labels = change->kind == GV_ADD_LABEL || change->kind == GV_REMOVE_LABEL;
        GV_TRY(gv_bind_as(binder, &change->target, on_labels ? GV_KINDS(GV_NODE) : GV_ENTITY_KINDS,
                          on_labels ? "A change of labels" : "A change of properties"));
        if (change->kind == GV_SET_PROPERTY) {
            GV_TRY(gv_bind_expression(binder, &change->value));
        } else if (!on_labels) {
            GV_TRY(gv_bind_as(binder, &change->value, GV_ENTITY_KINDS | GV_KINDS(GV_MAP),
                              "Setting all properties"));
        }
    }
    return GV_OK;
}

static gv_status bind_delete(gv_binder *binder, gv_clause *clause) {
    GV_EACH (target, clause->arguments) {
        if ((*target)->kind == GV_EXPRESSION_SYNTAX && (*target)->parsed.syntax == GV_SYNTAX_LABELS) {
            return gv_binder_fail(
                binder, (*target)->position, "InvalidDelete",
                "DELETE takes whole nodes and relationships. To take off a label, use REMOVE");
        }
        GV_TRY(gv_bind_as(binder, target, GV_ENTITY_KINDS | GV_KINDS(GV_PATH), "DELETE"));
    }
    return GV_OK;
}

gv_status gv_bind_clause(gv_binder *binder, gv_clause *clause) {
    switch (clause->kind) {
    case GV_CLAUSE_MATCH:
        return gv_bind_match(binder, clause);
    case GV_CLAUSE_UNWIND:
        return bind_unwind(binder, clause);
    case GV_CLAUSE_PROJECT:
        return gv_bind_projection(binder, clause, binder->frame.base);
    case GV_CLAUSE_PROCEDURE:
        return gv_bind_procedure(binder, clause, false);
    case GV_CLAUSE_SUBQUERY:
        return bind_subquery(binder, clause);
    case GV_CLAUSE_CREATE:
        return gv_bind_creation(binder, clause);
    case GV_CLAUSE_MERGE:
        GV_TRY(gv_bind_creation(binder, clause));
        GV_TRY(bind_changes(binder, &clause->changes));
        return bind_changes(binder, &clause->match_changes);
    case GV_CLAUSE_SET:
        return bind_changes(binder, &clause->changes);
    case GV_CLAUSE_DELETE:
        return bind_delete(binder, clause);
    default:
        return bind_foreach(binder, clause);
    }
}
