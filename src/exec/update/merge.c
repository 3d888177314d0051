/* MERGE. Each row must see what the rows before it made. Where the planner allows, a whole batch is matched
 * at once, and of the rows that found nothing and ask for the same thing, the first creates it and the others
 * match it. */
#include "exec/barrier/keys.h"
#include "exec/runner.h"
#include "exec/update/update.h"

typedef struct merge {
    gv_operator base;
    gv_runner *matcher;
    gv_creator creator;
    gv_changer on_create;
    gv_changer on_match;
    gv_batch taken;   /* The rows in hand. */
    gv_batch missing; /* Those of them that create. */
    gv_batch merged;
    const gv_type **types; /* Of what the step binds. */

    /* What was found or made for the rows in hand: a row here for each match, and then one for each creation.
     */
    gv_pile found;
    gv_buffer origins;
} merge;

static gv_status merge_open(gv_operator *base) {
    merge *self = (merge *)base;
    gv_worker *worker = base->worker;
    const gv_step *step = base->step;
    GV_TRY(gv_runner_create(worker, step->children.items[0], false, &self->matcher));
    GV_TRY(gv_creator_open(worker, step->write.pattern, &self->creator));
    self->creator.refuses_nulls = true;
    GV_TRY(gv_changer_open(worker, &step->write.changes, &self->on_create));
    GV_TRY(gv_changer_open(worker, &step->write.match_changes, &self->on_match));
    GV_TRY(gv_frame_create(worker, &self->taken));
    GV_TRY(gv_frame_create(worker, &self->missing));
    GV_TRY(gv_frame_create(worker, &self->merged));
    self->types = gv_arena_array(&worker->state, const gv_type *, step->binds.count);
    GV_NEED(self->types);
    for (uint32_t i = 0; i < step->binds.count; i++) {
        self->types[i] = gv_slot_type(worker->run->blueprint, step->binds.items[i]);
    }
    return GV_OK;
}

static gv_status keep_found(merge *self, gv_vector *columns, uint32_t count) {
    gv_worker *worker = self->base.worker;
    for (uint32_t i = 0; i < self->found.rows.column_count; i++) {
        GV_TRY(gv_vector_widen(worker->context, worker->scratch, &columns[i], count, self->types[i],
                               &columns[i]));
    }
    return gv_pile_append(&self->found, worker->context, columns, NULL, count);
}

static gv_status keep_matches(void *state, const uint32_t *origins, const gv_batch *columns) {
    merge *self = state;
    gv_buffer_append(&self->origins, origins, columns->count * sizeof *origins);
    GV_TRY(gv_buffer_status(&self->origins));
    return keep_found(self, columns->columns, columns->count);
}

static bool equals_itself(const gv_properties *properties, uint32_t row) {
    for (uint32_t i = 0; i < properties->count; i++) {
        gv_layout layout = gv_type_layout(properties->vectors[i].type);
        gv_value value = layout == GV_LAYOUT_FLOAT || layout == GV_LAYOUT_VALUE
                             ? gv_vector_get(&properties->vectors[i], row)
                             : gv_boolean(true);
        if (gv_value_compare(GV_EQUAL, &value, &value) != GV_TRUE) {
            return false;
        }
    }
    return true;
}

/* A row that asks for NaN, or for a list with a null in it, cannot match what another made. */
static gv_status renumber_unequal(gv_arena *scratch, const gv_properties *properties, uint32_t count,
                                  uint32_t *numbers) {
    uint32_t *renumbered = gv_arena_array(scratch, uint32_t, count);
    GV_NEED(renumbered);
    for (uint32_t row = 0, known = 0, next = 0; row < count; row++) {
        bool is_first = numbers[row] == known;
        known += is_first;
        if (is_first || !equals_itself(properties, row)) {
            renumbered[numbers[row]] = next++;
        }
        numbers[row] = renumbered[numbers[row]];
    }
    return GV_OK;
}

/* Numbers what some rows ask for, in the order in which it is first asked: by their bound nodes and their
 * properties. */
static gv_status number_requests(merge *self, const uint32_t *rows, uint32_t count, uint32_t *numbers) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    const gv_path_pattern *path = &step->write.pattern->items[0];
    gv_properties properties;
    GV_TRY(gv_gather_slots(worker->scratch, &self->taken, &step->write.inputs, rows, count, &self->missing));
    GV_TRY(gv_property_map_evaluate(worker, &self->creator.maps[path->rels.count > 0 ? path->nodes.count : 0],
                                    &self->missing, &properties));
    uint32_t key_count = step->reads.count + properties.count;
    gv_vector *keys = gv_arena_array(worker->scratch, gv_vector, key_count);
    const gv_type **types = gv_arena_array(worker->scratch, const gv_type *, key_count);
    GV_NEED(keys && types);
    for (uint32_t i = 0; i < key_count; i++) {
        keys[i] = i < step->reads.count ? self->missing.columns[step->reads.items[i]]
                                        : properties.vectors[i - step->reads.count];
        types[i] = keys[i].type;
    }
    gv_key_table table = gv_key_table_make(worker->context->memory, types, key_count, false);
    gv_status status = gv_key_table_number(&table, worker->context, worker->scratch, keys, count, numbers);
    gv_key_table_free(&table);
    GV_TRY(status);
    return renumber_unequal(worker->scratch, &properties, count, numbers);
}

/* Creates for the first row with each number. */
static gv_status create_missing(merge *self, const uint32_t *rows, const uint32_t *numbers, uint32_t count) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    uint32_t *creators = gv_arena_array(worker->scratch, uint32_t, count);
    gv_vector *columns = gv_arena_array(worker->scratch, gv_vector, step->binds.count);
    GV_NEED(creators && columns);
    uint32_t created = 0;
    for (uint32_t i = 0; i < count; i++) {
        creators[created] = rows[i];
        created += numbers[i] == created;
    }
    GV_TRY(gv_gather_slots(worker->scratch, &self->taken, &step->write.inputs, creators, created,
                           &self->missing));
    GV_TRY(gv_creator_run(worker, &self->creator, &self->missing));
    for (uint32_t i = 0; i < step->binds.count; i++) {
        columns[i] = self->missing.columns[step->binds.items[i]];
    }
    GV_TRY(keep_found(self, columns, created));
    return gv_changer_run(worker, &self->on_create, &self->missing, NULL, created);
}

/* Rows on their way out: each joins one of those in hand to one that was found. */
typedef struct outcome {
    uint32_t *parents;
    uint32_t *found;
    uint32_t *matching; /* Those of them that created nothing. */
    uint32_t count;
    uint32_t match_count;
} outcome;

static gv_status flush(merge *self, outcome *out) {
    gv_worker *worker = self->base.worker;
    const gv_step *step = self->base.step;
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    GV_TRY(gv_gather_slots(worker->scratch, &self->taken, &step->write.inputs, out->parents, out->count,
                           &self->merged));
    for (uint32_t i = 0; i < step->binds.count; i++) {
        GV_TRY(gv_vector_gather(worker->scratch, &self->found.rows.columns[i], out->found, out->count,
                                &self->merged.columns[step->binds.items[i]]));
    }
    GV_TRY(gv_changer_run(worker, &self->on_match, &self->merged, out->matching, out->match_count));
    GV_TRY(self->base.next->push(self->base.next, &self->merged));
    gv_arena_rewind(worker->scratch, mark);
    out->count = 0;
    out->match_count = 0;
    return GV_OK;
}

/* Interleaves the matches with the rows that had none. */
static gv_status emit_outcome(merge *self, uint32_t match_count, const uint32_t *missing,
                              const uint32_t *numbers, uint32_t missing_count) {
    gv_worker *worker = self->base.worker;
    const uint32_t *origins = (const uint32_t *)self->origins.data;
    uint32_t room = GV_MIN(worker->run->batch_rows, match_count + missing_count);
    uint32_t *arrays = gv_arena_array(worker->scratch, uint32_t, 3 * (size_t)room);
    GV_NEED(arrays);
    outcome out = {arrays, arrays + room, arrays + 2 * (size_t)room};
    for (uint32_t match = 0, miss = 0, created = 0; match < match_count || miss < missing_count;) {
        bool is_match = miss == missing_count || (match < match_count && origins[match] < missing[miss]);
        bool creates = !is_match && numbers[miss] == created;
        out.parents[out.count] = is_match ? origins[match] : missing[miss];
        out.found[out.count] = is_match ? match++ : match_count + numbers[miss++];
        out.matching[out.match_count] = out.count++;
        out.match_count += !creates;
        created += creates;
        GV_TRY(out.count == room ? flush(self, &out) : GV_OK);
    }
    return out.count > 0 ? flush(self, &out) : GV_OK;
}

static gv_status merge_taken(merge *self) {
    gv_worker *worker = self->base.worker;
    uint32_t count = self->taken.count;
    gv_pile_clear(&self->found);
    self->origins.size = 0;
    GV_TRY(gv_run_subplan(self->matcher, &self->taken, keep_matches, self));
    uint32_t match_count = self->found.rows.count;
    const uint32_t *origins = (const uint32_t *)self->origins.data;
    uint32_t *missing = gv_arena_array(worker->scratch, uint32_t, count);
    uint32_t *numbers = gv_arena_zeros(worker->scratch, uint32_t, count);
    GV_NEED(missing && numbers);
    uint32_t missing_count = 0;
    for (uint32_t row = 0, match = 0; row < count; row++) {
        missing[missing_count] = row;
        missing_count += match == match_count || origins[match] != row;
        while (match < match_count && origins[match] == row) {
            match++;
        }
    }
    GV_TRY(missing_count > 1 ? number_requests(self, missing, missing_count, numbers) : GV_OK);
    GV_TRY(missing_count > 0 ? create_missing(self, missing, numbers, missing_count) : GV_OK);
    return emit_outcome(self, match_count, missing, numbers, missing_count);
}

static gv_status merge_rows(merge *self, const gv_batch *batch) {
    gv_worker *worker = self->base.worker;
    bool in_batches = self->base.step->write.in_batches;
    gv_arena_mark mark = gv_arena_position(worker->scratch);
    for (uint32_t row = 0; row < batch->count; row += self->taken.count) {
        GV_TRY(gv_check_interrupt(worker->context));
        GV_TRY(gv_gather_slots(worker->scratch, batch, &self->base.step->write.inputs,
                               in_batches ? NULL : &row, in_batches ? batch->count : 1, &self->taken));
        GV_TRY(merge_taken(self));
        gv_arena_rewind(worker->scratch, mark);
    }
    return GV_OK;
}

static gv_status merge_push(gv_operator *base, gv_batch *batch) {
    merge *self = (merge *)base;
    GV_TRY(gv_make_room(base->worker));
    gv_memory *memory = base->worker->context->memory;
    self->found = gv_pile_make(memory, self->types, base->step->binds.count);
    self->origins = gv_buffer_make(memory);
    gv_status status = merge_rows(self, batch);
    gv_pile_free(&self->found);
    gv_buffer_free(&self->origins);
    return status;
}

const gv_operator_class gv_merge_class = {sizeof(merge), merge_push, merge_open, .own_evaluators = true};
