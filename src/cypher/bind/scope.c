/* Slots, and the stack of names in scope. Finding, adding and dropping a name each take constant time. */
#include "cypher/bind/binder.h"
#include "cypher/hint.h"

gv_status gv_binder_new_slot(gv_binder *binder, const char *name, gv_kinds kinds, gv_kinds item_kinds,
                             gv_slot *slot) {
    *slot = gv_binder_next_slot(binder);
    if (!name) {
        GV_NEED(name = gv_arena_printf(binder->arena, "_%u", *slot));
    }
    GV_TRY(gv_push(binder->arena, &binder->facts, (gv_slot_facts){item_kinds, binder->wrappings}));
    return gv_push(binder->arena, &binder->statement->variables, (gv_variable){name, kinds});
}

gv_status gv_binder_name_slot(gv_binder *binder, const char *name, gv_slot slot) {
    uint32_t *latest = gv_lookup_place_name(binder->arena, &binder->latest, name);
    GV_NEED(latest);
    GV_TRY(
        gv_push(binder->arena, &binder->symbols, (gv_symbol){.name = name, .slot = slot, .hidden = *latest}));
    *latest = binder->symbols.count - 1;
    return GV_OK;
}

gv_status gv_binder_declare(gv_binder *binder, const char *name, uint32_t position, gv_slot slot) {
    if (gv_binder_find(binder, name)) {
        return gv_binder_fail(binder, position, "VariableAlreadyBound",
                              "Variable `%s` is already defined. Give one of the two another name", name);
    }
    return gv_binder_name_slot(binder, name, slot);
}

gv_status gv_binder_declare_local(gv_binder *binder, const char *name, gv_kinds kinds, gv_slot *slot) {
    GV_TRY(gv_binder_new_slot(binder, name, kinds, GV_ALL_KINDS, slot));
    binder->facts.items[*slot].is_local = true;
    return name ? gv_binder_name_slot(binder, name, *slot) : GV_OK;
}

gv_status gv_binder_forget(gv_binder *binder, uint32_t count) {
    while (binder->symbols.count > count) {
        const gv_symbol *symbol = &binder->symbols.items[--binder->symbols.count];
        uint32_t *latest = gv_lookup_place_name(binder->arena, &binder->latest, symbol->name);
        GV_NEED(latest);
        *latest = symbol->hidden;
    }
    return GV_OK;
}

gv_symbol *gv_binder_find(gv_binder *binder, const char *name) {
    uint32_t index = gv_lookup_find_name(&binder->latest, name);
    return index != GV_ABSENT && index >= binder->frame.floor ? &binder->symbols.items[index] : NULL;
}

static gv_status fail_undefined(gv_binder *binder, const char *name, uint32_t position) {
    if (gv_lookup_find_name(&binder->latest, name) != GV_ABSENT) {
        return gv_binder_fail(binder, position, "UndefinedVariable",
                              "Variable `%s` is not imported into this subquery. Write CALL (%s) { ... }",
                              name, name);
    }
    GV_EACH (variable, binder->statement->variables) {
        if (strcmp(variable->name, name) == 0) {
            return gv_binder_fail(
                binder, position, "UndefinedVariable",
                "Variable `%s` is no longer in scope. A WITH or a subquery passes on only what it "
                "lists",
                name);
        }
    }
    gv_suggestion suggestion = {.wanted = name};
    for (uint32_t i = binder->frame.floor; i < binder->symbols.count; i++) {
        gv_suggestion_offer(&suggestion, binder->symbols.items[i].name);
    }
    gv_error_set(binder->context, position, GV_SYNTAX_ERROR, "UndefinedVariable",
                 "Variable `%s` is not defined", name);
    return gv_fail_suggesting(binder->context, &suggestion);
}

gv_status gv_binder_resolve(gv_binder *binder, const char *name, uint32_t position, gv_slot *slot) {
    const gv_symbol *symbol = gv_binder_find(binder, name);
    if (!symbol) {
        return fail_undefined(binder, name, position);
    }
    *slot = symbol->slot;
    return gv_push(binder->arena, &binder->mentions, *slot);
}

bool gv_binder_mentioned(const gv_binder *binder, uint32_t since, gv_slot first, gv_slot end) {
    for (uint32_t i = since; i < binder->mentions.count; i++) {
        if (binder->mentions.items[i] >= first && binder->mentions.items[i] < end) {
            return true;
        }
    }
    return false;
}
