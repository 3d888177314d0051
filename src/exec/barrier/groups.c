/* Keeps the states of groups in step with their keys. */
#include "exec/barrier/groups.h"

gv_status gv_grouping_init(gv_grouping *grouping, gv_arena *arena, const gv_step *step,
                           const gv_type *const *types) {
    uint32_t count = step->group.functions.count;
    *grouping = (gv_grouping){step, types, gv_arena_array(arena, gv_accumulator, count),

                              gv_arena_allocate(arena, count * sizeof *grouping->pairs), true};
    GV_NEED(grouping->accumulators && grouping->pairs);
    for (uint32_t i = 0; i < count; i++) {
        const gv_aggregate *function = &step->group.functions.items[i];
        const gv_type *argument = function->argument == GV_NO_COLUMN ? NULL : types[function->argument];
        grouping->accumulators[i] = gv_accumulator_for(function->kind, argument);

        grouping->pairs[i][0] = gv_type_plain(GV_TYPE_INT64);
        grouping->pairs[i][1] = argument;
        grouping->can_combine &= !function->distinct;
    }
    return GV_OK;
}

gv_groups gv_groups_make(gv_memory *memory, const gv_grouping *grouping) {
    const gv_step *step = grouping->step;
    return (gv_groups){grouping,
                       gv_key_table_make(memory, grouping->types, step->group.key_count, step->group.dense),
                       .arena = gv_arena_make(memory)};
}

static uint32_t function_count(const gv_groups *groups) {
    return groups->grouping->step->group.functions.count;
}

void gv_groups_free(gv_groups *groups) {
    for (uint32_t i = 0; groups->functions && i < function_count(groups); i++) {
        gv_free(groups->functions[i].states);
        gv_key_table_free(&groups->functions[i].seen);
    }
    gv_key_table_free(&groups->keys);
    gv_arena_free(&groups->arena);
    *groups = gv_groups_make(groups->arena.memory, groups->grouping);
}

size_t gv_groups_size(const gv_groups *groups) {
    size_t size = gv_key_table_size(&groups->keys) + groups->arena.size;
    for (uint32_t i = 0; groups->functions && i < function_count(groups); i++) {
        size += groups->capacity * groups->grouping->accumulators[i].class->size +
                gv_key_table_size(&groups->functions[i].seen);
    }
    return size;
}

static gv_status extend_states(gv_groups *groups, uint32_t count) {
    gv_memory *memory = groups->arena.memory;
    if (!groups->functions) {
        groups->functions = gv_arena_array(&groups->arena, gv_function_states, function_count(groups));
        GV_NEED(groups->functions);
        for (uint32_t i = 0; i < function_count(groups); i++) {
            groups->functions[i] =
                (gv_function_states){NULL, gv_key_table_make(memory, groups->grouping->pairs[i], 2, false)};
        }
    }
    uint32_t capacity =
        count > groups->capacity ? GV_MAX(groups->keys.keys.capacity, count) : groups->capacity;
    for (uint32_t i = 0; i < function_count(groups) && count > groups->count; i++) {
        size_t size = groups->grouping->accumulators[i].class->size;
        char *states = capacity > groups->capacity
                           ? gv_reallocate(memory, groups->functions[i].states, capacity * size)
                           : groups->functions[i].states;
        GV_NEED(states);
        memset(states + groups->count * size, 0, (count - groups->count) * size);
        groups->functions[i].states = states;
    }
    groups->count = count;
    groups->capacity = capacity;
    return GV_OK;
}

typedef struct numbering {
    gv_key_table *table;
    gv_context *context;
    gv_arena *scratch;
} numbering;

static gv_status number_keys(void *opaque, const gv_vector *keys, uint32_t count, uint32_t *numbers) {
    const numbering *state = opaque;
    return gv_key_table_number(state->table, state->context, state->scratch, keys, count, numbers);
}

/* `*numbers` is NULL if there are no keys. `hashes` may be NULL. */
static gv_status find_groups(gv_groups *groups, gv_context *context, gv_arena *scratch, const gv_vector *keys,
                             const uint64_t *hashes, uint32_t count, uint32_t **numbers) {
    uint32_t key_count = groups->grouping->step->group.key_count;
    *numbers = NULL;
    if (key_count == 0) {
        return extend_states(groups, 1);
    }
    *numbers = gv_arena_array(scratch, uint32_t, count);
    GV_NEED(*numbers);
    GV_TRY(groups->memo.arena
               ? gv_key_memo_answer(&groups->memo, scratch, keys, key_count, count, number_keys,
                                    &(numbering){&groups->keys, context, scratch}, *numbers)
               : gv_key_table_number_hashed(&groups->keys, context, scratch, keys, hashes, count, *numbers));
    return extend_states(groups, groups->keys.keys.rows.count);
}

/* Narrows the rows to those whose argument their group has not seen. `gathered` has room for the argument and
 * the parameter. */
static gv_status keep_unseen(gv_key_table *seen, gv_arena *scratch, gv_contribution *rows,
                             gv_vector *gathered) {
    gv_vector pair[2] = {
        {gv_type_plain(GV_TYPE_INT64), .integers = gv_arena_array(scratch, int64_t, rows->count)},
        *rows->argument};
    uint32_t *numbers = gv_arena_array(scratch, uint32_t, rows->count);
    uint32_t *groups = gv_arena_array(scratch, uint32_t, rows->count);
    GV_NEED(pair[0].integers && numbers && groups);
    for (uint32_t i = 0; i < rows->count; i++) {
        pair[0].integers[i] = gv_group_of(rows, i);
    }
    uint32_t known = seen->keys.rows.count;
    GV_TRY(gv_key_table_number(seen, rows->context, scratch, pair, rows->count, numbers));
    uint32_t count = 0;
    for (uint32_t i = 0; i < rows->count; i++) {
        if (numbers[i] == known + count) {
            groups[count] = gv_group_of(rows, i);
            numbers[count++] = i;
        }
    }
    GV_TRY(gv_vector_gather(scratch, rows->argument, numbers, count, &gathered[0]));
    GV_TRY(rows->parameter ? gv_vector_gather(scratch, rows->parameter, numbers, count, &gathered[1])
                           : GV_OK);
    *rows = (gv_contribution){rows->context, rows->arena, &gathered[0], rows->parameter ? &gathered[1] : NULL,
                              NULL,          groups,      count,        rows->group_count};
    return GV_OK;
}

static const gv_vector *column_at(const gv_batch *rows, uint32_t index) {
    return index == GV_NO_COLUMN ? NULL : &rows->columns[index];
}

gv_status gv_groups_add(gv_groups *groups, gv_context *context, gv_arena *scratch, const gv_batch *rows) {
    const gv_step *step = groups->grouping->step;
    uint32_t *numbers;
    const uint64_t *hashes =
        rows->column_count > step->reads.count ? rows->columns[step->reads.count].data : NULL;
    GV_TRY(find_groups(groups, context, scratch, rows->columns, hashes, rows->count, &numbers));
    for (uint32_t i = 0; i < function_count(groups) && rows->count > 0; i++) {
        const gv_aggregate *function = &step->group.functions.items[i];
        const gv_accumulator *accumulator = &groups->grouping->accumulators[i];
        const gv_vector *weights = column_at(rows, step->group.weight);
        gv_contribution contribution = {context,
                                        &groups->arena,
                                        column_at(rows, function->argument),
                                        column_at(rows, function->parameter),
                                        weights ? weights->integers : NULL,
                                        numbers,
                                        rows->count,
                                        groups->count};
        gv_vector gathered[2];
        GV_TRY(function->distinct ? keep_unseen(&groups->functions[i].seen, scratch, &contribution, gathered)
                                  : GV_OK);
        GV_TRY(accumulator->class->update(accumulator, groups->functions[i].states, &contribution));
    }
    return GV_OK;
}

gv_status gv_groups_combine(gv_groups *groups, gv_context *context, gv_arena *scratch, const gv_groups *other,
                            const uint32_t *numbers, uint32_t count) {
    uint32_t key_count = groups->grouping->step->group.key_count;
    gv_vector *keys = gv_arena_array(scratch, gv_vector, key_count);
    GV_NEED(keys);
    for (uint32_t i = 0; i < key_count; i++) {
        GV_TRY(gv_vector_gather(scratch, &other->keys.keys.rows.columns[i], numbers, count, &keys[i]));
    }
    uint32_t *own;
    GV_TRY(find_groups(groups, context, scratch, keys, NULL, count, &own));
    for (uint32_t i = 0; i < function_count(groups); i++) {
        const gv_accumulator *accumulator = &groups->grouping->accumulators[i];
        size_t size = accumulator->class->size;
        for (uint32_t j = 0; j < count; j++) {
            GV_TRY(accumulator->class->combine(accumulator, context, &groups->arena,
                                               groups->functions[i].states + (own ? own[j] : 0) * size,
                                               other->functions[i].states + numbers[j] * size));
        }
    }
    return GV_OK;
}

static gv_status read_results(const gv_groups *groups, gv_context *context, gv_arena *scratch, uint32_t index,
                              uint32_t first, uint32_t count, gv_vector *results) {
    const gv_accumulator *accumulator = &groups->grouping->accumulators[index];
    char *states = groups->functions[index].states + first * accumulator->class->size;
    gv_status status = accumulator->class->finish_all
                           ? accumulator->class->finish_all(accumulator, scratch, states, count, results)
                           : GV_STOP;
    if (status != GV_STOP) {
        return status;
    }
    gv_value *values = gv_arena_array(scratch, gv_value, count);
    GV_NEED(values);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(accumulator->class->finish(accumulator, context, scratch,
                                          states + i * accumulator->class->size, &values[i]));
    }
    return gv_vector_of_values(scratch, values, count, results);
}

gv_status gv_groups_read(const gv_groups *groups, gv_context *context, gv_arena *scratch, uint32_t first,
                         uint32_t count, gv_batch *batch) {
    uint32_t key_count = groups->grouping->step->group.key_count;
    uint32_t column_count = key_count + function_count(groups);
    *batch = (gv_batch){gv_arena_array(scratch, gv_vector, column_count), column_count, count};
    GV_NEED(batch->columns);
    for (uint32_t i = 0; i < key_count; i++) {
        batch->columns[i] = gv_vector_from(&groups->keys.keys.rows.columns[i], first);
    }
    for (uint32_t i = 0; i < function_count(groups); i++) {
        GV_TRY(read_results(groups, context, scratch, i, first, count, &batch->columns[key_count + i]));
    }
    return GV_OK;
}
