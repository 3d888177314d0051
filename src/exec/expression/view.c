/* Views of a batch. Rows are traced back through the chain of views, so that a column is gathered once
 * however long that is. */
#include "exec/expression/term.h"

void gv_view_of_batch(gv_view *view, gv_context *context, gv_arena *arena, const gv_batch *batch,
                      uint32_t count) {
    memset(view, 0, offsetof(gv_view, bindings));
    view->context = context;
    view->arena = arena;
    view->batch = batch;
    view->count = count;
}

void gv_view_of_rows(gv_view *view, const gv_view *parent, const uint32_t *rows, uint32_t count) {
    gv_view_of_batch(view, parent->context, parent->arena, parent->batch, count);
    view->parent = parent;
    view->rows = rows;
}

void gv_view_bind(gv_view *view, gv_slot slot, const gv_vector *vector) {
    view->bindings[view->binding_count++] = (gv_view_binding){slot, *vector};
}

/* The view's rows of a vector that belongs to `owner`, which is the view itself or a wider one. */
static gv_status inherit(const gv_view *view, const gv_view *owner, const gv_vector *vector,
                         gv_vector *result) {
    if (view == owner) {
        *result = *vector;
        return GV_OK;
    }
    const uint32_t *rows = view->rows;
    for (const gv_view *wider = view->parent; wider != owner; wider = wider->parent) {
        uint32_t *traced = gv_arena_array(view->arena, uint32_t, view->count);
        GV_NEED(traced);
        for (uint32_t i = 0; i < view->count; i++) {
            traced[i] = wider->rows[rows[i]];
        }
        rows = traced;
    }
    return gv_vector_gather(view->arena, vector, rows, view->count, result);
}

gv_status gv_view_variable(const gv_view *view, gv_slot slot, gv_vector *result) {
    const gv_view *owner = view;
    for (; owner->parent; owner = owner->parent) {
        for (uint32_t i = 0; i < owner->binding_count; i++) {
            if (owner->bindings[i].slot == slot) {
                return inherit(view, owner, &owner->bindings[i].vector, result);
            }
        }
    }
    if (!view->batch || slot >= view->batch->column_count || !view->batch->columns[slot].type) {
        return gv_fail(view->context, GV_SEMANTIC_ERROR, "UndefinedVariable",
                       "A variable is used where it has no value");
    }
    return inherit(view, owner, &view->batch->columns[slot], result);
}

gv_status gv_view_recall(const gv_view *view, const gv_expression *property, gv_vector *result) {
    for (const gv_view *owner = view; owner; owner = owner->parent) {
        for (uint32_t i = 0; i < owner->read_count; i++) {
            const gv_expression *read = owner->reads[i].property;
            if (read->arguments.items[0]->slot == property->arguments.items[0]->slot &&
                strcmp(read->name, property->name) == 0) {
                return inherit(view, owner, &owner->reads[i].vector, result);
            }
        }
    }
    return GV_STOP;
}

void gv_view_keep(gv_view *view, const gv_expression *property, const gv_vector *vector) {
    if (view->read_count < GV_VIEW_READS) {
        view->reads[view->read_count++] = (gv_view_read){property, *vector};
    }
}
