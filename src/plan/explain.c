/* A plan as text: a step to a line, in the order in which rows pass through, with children indented. */
#include "plan/plan.h"

enum {
    FIGURES_COLUMN = 72,
    INDENT = 2
};

static const char *const step_names[GV_STEP_KIND_COUNT] = {
    [GV_STEP_SCAN] = "Scan",       [GV_STEP_TOTAL] = "CountTables",   [GV_STEP_EXPAND] = "Expand",
    [GV_STEP_CONNECT] = "Connect", [GV_STEP_INTERSECT] = "Intersect", [GV_STEP_COUNT] = "CountNeighbours",
    [GV_STEP_PATHS] = "Paths",     [GV_STEP_FOLD] = "CountMatches",   [GV_STEP_JOIN] = "HashJoin",
    [GV_STEP_FILTER] = "Filter",   [GV_STEP_COMPUTE] = "Compute",     [GV_STEP_UNWIND] = "Unwind",
    [GV_STEP_RESTORE] = "Restore", [GV_STEP_LOAD] = "Load",           [GV_STEP_PROCEDURE] = "Call",
    [GV_STEP_APPLY] = "Apply",     [GV_STEP_UNION] = "Union",         [GV_STEP_CREATE] = "Create",
    [GV_STEP_CHANGE] = "Set",      [GV_STEP_DELETE] = "Delete",       [GV_STEP_MERGE] = "Merge",
    [GV_STEP_WINDOW] = "Window",   [GV_STEP_REMEMBER] = "Remember",   [GV_STEP_BUFFER] = "Buffer",
    [GV_STEP_SORT] = "Sort",       [GV_STEP_AGGREGATE] = "Aggregate",
};

static const char *slot_name(const gv_plan *plan, gv_slot slot) {
    return slot == GV_NO_SLOT ? "" : plan->blueprint->slots.items[slot].name;
}

static void write_names(gv_buffer *text, const gv_names *names, const char *separator) {
    for (uint32_t i = 0; i < names->count; i++) {
        gv_buffer_printf(text, "%s%s", i == 0 ? ":" : separator, names->items[i]);
    }
}

static void write_slots(gv_buffer *text, const gv_plan *plan, const char *lead, const gv_slot *slots,
                        uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (slots[i] != GV_NO_SLOT) {
            gv_buffer_printf(text, "%s%s", lead, slot_name(plan, slots[i]));
            lead = ", ";
        }
    }
}

static void write_expression(gv_buffer *text, const char *lead, const gv_expression *expression) {
    if (expression) {
        gv_buffer_append_text(text, lead);
        gv_expression_format(text, expression);
    }
}

static void write_legs(gv_buffer *text, const gv_plan *plan, const gv_step *step) {
    static const char *const modes[] = {"",           " ACYCLIC",      " SHORTEST", " ALL SHORTEST",
                                        " WSHORTEST", " ALL WSHORTEST"};
    GV_EACH (leg, step->legs) {
        gv_buffer_printf(text, " %s(%s)%s[", leg->negated ? "NOT " : "", slot_name(plan, leg->from),
                         leg->arrow == GV_ARROW_LEFT ? "<-" : "-");
        write_names(text, &leg->types, "|");
        if (step->kind == GV_STEP_PATHS) {
            const gv_repetition *repetition = step->paths.repetition;
            gv_buffer_printf(text, "*%s %u..", step->paths.ends_only ? " REACHABLE" : modes[repetition->mode],
                             repetition->least);
            if (repetition->most != GV_UNBOUNDED) {
                gv_buffer_printf(text, "%u", repetition->most);
            }
        }
        gv_buffer_printf(text, "]%s(%s)", leg->arrow == GV_ARROW_RIGHT ? "->" : "-",
                         slot_name(plan, step->to));
    }
}

static void write_details(gv_buffer *text, const gv_plan *plan, const gv_step *step) {
    write_legs(text, plan, step);
    switch (step->kind) {
    case GV_STEP_SCAN:
    case GV_STEP_TOTAL:
        gv_buffer_append_text(text, step->scan.selector.labels.count > 0 ? " " : "");
        write_names(text, &step->scan.selector.labels, ":");
        if (step->expressions.count > 0) {
            gv_buffer_printf(text, " by index on %s %s", step->scan.key ? step->scan.key : "id()",
                             step->scan.many_keys ? "IN" : "=");
            gv_buffer_append_text(text, step->scan.by_rel ? " of a relationship" : "");
        }
        break;
    case GV_STEP_INTERSECT:
    case GV_STEP_COUNT:
        write_slots(text, plan, " except ", step->reads.items, step->reads.count);
        break;
    case GV_STEP_FOLD:
        write_slots(text, plan, " once for each ", step->reads.items, step->reads.count);
        break;
    case GV_STEP_REMEMBER:
        write_slots(text, plan, " ", step->reads.items, step->reads.count);
        break;
    case GV_STEP_PROCEDURE:
        gv_buffer_printf(text, " %s", step->procedure->name);
        break;
    case GV_STEP_AGGREGATE:
        write_slots(text, plan, " by ", step->reads.items, step->group.key_count);
        break;
    case GV_STEP_SORT:
        write_slots(text, plan, " by ", step->reads.items, step->sort.key_count);
        break;
    case GV_STEP_JOIN:
        write_slots(text, plan, " by ", step->reads.items, step->reads.count);
        break;
    default:
        break;
    }
    for (uint32_t i = 0; i < step->expressions.count && !gv_step_writes(step); i++) {
        write_expression(text, i == 0 ? " " : ", ", step->expressions.items[i]);
    }
    write_expression(text, " SKIP ", step->skip);
    write_expression(text, " LIMIT ", step->limit);
    write_slots(text, plan, " => ", step->binds.items, step->binds.count);
}

static void write_plan(gv_buffer *text, const gv_plan *plan, const gv_step_profile *profile, int depth);

static void write_subqueries(gv_buffer *text, const gv_expression *expression, const gv_step_profile *profile,
                             int depth) {
    if (expression->kind == GV_EXPRESSION_SUBQUERY) {
        write_plan(text, expression->subquery->plan, profile, depth);
    }
    GV_EACH (argument, expression->arguments) {
        write_subqueries(text, *argument, profile, depth);
    }
}

static void write_plan(gv_buffer *text, const gv_plan *plan, const gv_step_profile *profile, int depth) {
    GV_EACH (entry, plan->steps) {
        const gv_step *step = *entry;
        size_t start = text->size;
        gv_buffer_printf(text, "%*s%s%s", depth * INDENT, "", step->optional ? "Optional" : "",
                         step_names[step->kind]);
        write_details(text, plan, step);
        int width = (int)GV_MIN(text->size - start, FIGURES_COLUMN);
        gv_buffer_printf(text, "%*s  estimated rows %.3g", FIGURES_COLUMN - width, "", step->rows);
        if (profile) {
            gv_buffer_printf(text, ", rows %llu, %.3f ms", (unsigned long long)profile[step->id].rows,
                             (double)profile[step->id].nanos / 1e6);
        }
        gv_buffer_append_byte(text, '\n');
        GV_EACH (expression, step->expressions) {
            write_subqueries(text, *expression, profile, depth + 1);
        }
        GV_EACH (child, step->children) {
            write_plan(text, *child, profile, depth + 1);
        }
    }
}

void gv_plan_explain(gv_buffer *text, const gv_plan *plan, const gv_step_profile *profile) {
    write_plan(text, plan, profile, 0);
}
