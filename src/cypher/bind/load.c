/* Binding locations and LOAD. The forms that rename, cast or gather a source's columns are a plain scan and a
 * projection. */
#include "cypher/bind/binder.h"

gv_status gv_bind_location(gv_binder *binder, gv_location *location) {
    if (location->where) {
        GV_TRY(gv_bind_constant(binder, &location->where, "A location"));
        GV_TRY(
            gv_require_kinds(binder, location->where, GV_KINDS(GV_STRING) | GV_KINDS(GV_LIST), "A location"));
    }
    GV_EACH (option, location->options) {
        GV_TRY(gv_bind_expression(binder, &option->value));
    }
    return GV_OK;
}

gv_status gv_bind_columns(gv_binder *binder, gv_clause *clause, const gv_schema *schema, bool in_scope) {
    GV_EACH (field, *schema) {
        gv_slot slot;
        const char *name = gv_arena_text(binder->arena, field->name, strlen(field->name));
        GV_NEED(name);
        GV_TRY(gv_binder_new_slot(binder, name, gv_type_kinds(field->type), GV_ALL_KINDS, &slot));
        GV_TRY(gv_push(binder->arena, &clause->columns, slot));
        if (in_scope) {
            binder->facts.items[slot].is_column = true;
            GV_TRY(gv_binder_declare(binder, name, clause->position, slot));
        }
    }
    return GV_OK;
}

static gv_status add_item(gv_binder *binder, gv_clause *projection, const char *name, gv_expression *value) {
    gv_item item = {.expression = value, .name = name};
    GV_TRY(gv_binder_new_slot(binder, name, value->kinds, value->item_kinds, &item.slot));
    binder->facts.items[item.slot].is_column = true;
    GV_TRY(gv_push(binder->arena, &projection->projection.items, item));
    return gv_binder_declare(binder, name, projection->position, item.slot);
}

/* LOAD CSV's one variable: a map if the columns have names, else a list. */
static gv_status gather_columns(gv_binder *binder, const gv_clause *load, gv_clause *projection) {
    gv_expression_kind kind = load->source->has_names ? GV_EXPRESSION_MAP : GV_EXPRESSION_LIST;
    gv_expression *row = gv_expression_make(binder->arena, kind, load->position, 0, NULL);
    GV_NEED(row);
    GV_EACH (slot, load->columns) {
        gv_expression *column = gv_bound_variable(binder, load->position, *slot);
        GV_NEED(column);
        GV_TRY(gv_push(binder->arena, &row->arguments, column));
        GV_TRY(gv_push(binder->arena, &row->keys, column->name));
    }
    GV_TRY(gv_fold_collection(binder, row));
    return add_item(binder, projection, load->name, row);
}

/* As in COPY, columns go by name, or by position if the source shares no name with the list. */
static gv_status cast_columns(gv_binder *binder, const gv_clause *load, gv_clause *projection) {
    const gv_schema *expected = &load->location.expected;
    gv_lookup slots = {0};
    GV_EACH (slot, load->columns) {
        uint32_t *place =
            gv_lookup_place_name(binder->arena, &slots, binder->statement->variables.items[*slot].name);
        GV_NEED(place);
        *place = *slot;
    }
    bool by_name = false;
    GV_EACH (field, *expected) {
        by_name = by_name || gv_lookup_find_name(&slots, field->name) != GV_ABSENT;
    }
    if (!by_name && expected->count != load->columns.count) {
        return gv_fail_at(binder->context, load->position, GV_DATA_ERROR, "ColumnMismatch",
                          "WITH HEADERS lists %u columns, but the source has %u", expected->count,
                          load->columns.count);
    }
    for (uint32_t i = 0; i < expected->count; i++) {
        const gv_field *field = &expected->items[i];
        gv_slot slot = by_name ? gv_lookup_find_name(&slots, field->name) : load->columns.items[i];
        if (slot == GV_ABSENT) {
            return gv_fail_at(binder->context, load->position, GV_DATA_ERROR, "ColumnMismatch",
                              "WITH HEADERS lists `%s`, but the source has no such column", field->name);
        }
        gv_expression *cast =
            gv_bound_cast(binder, gv_bound_variable(binder, load->position, slot), field->type);
        GV_NEED(cast);
        GV_TRY(add_item(binder, projection, field->name, cast));
    }
    return GV_OK;
}

gv_status gv_bind_load(gv_binder *binder, gv_clause *clause) {
    const gv_binding *binding = binder->binding;
    bool is_plain = !clause->name && clause->location.expected.count == 0;
    GV_TRY(gv_bind_location(binder, &clause->location));
    GV_TRY(binding->open_source(binding->state, binder->context, &clause->location, &clause->source));
    GV_TRY(gv_bind_columns(binder, clause, &clause->source->schema, is_plain));
    GV_TRY(gv_push(binder->arena, &binder->frame.clauses, clause));
    if (is_plain) {
        return gv_bind_condition(binder, &clause->where, "WHERE");
    }
    gv_clause *projection = gv_binder_add_clause(binder, GV_CLAUSE_PROJECT, clause->position);
    GV_NEED(projection);
    GV_TRY(clause->name ? gather_columns(binder, clause, projection)
                        : cast_columns(binder, clause, projection));
    projection->where = clause->where;
    clause->where = NULL;
    return gv_bind_condition(binder, &projection->where, "WHERE");
}
