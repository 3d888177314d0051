/* The sink that holds rows until their types are known. Each part is held as a chain of blocks of serialised
 * batches, in memory up to a share of the budget and then in a scratch file. */
#include <pthread.h>

#include "base/pool.h"
#include "format/settle.h"
#include "io/scratch.h"
#include "value/serial.h"

enum {
    BLOCK_SIZE = GV_MIB,
    BUDGET_SHARE = 4,
};

typedef struct block {
    struct block *next;
    size_t size;
    char *bytes; /* NULL if they are in the scratch file. */
    uint64_t offset;
} block;

/* What a worker uses for the part that it is writing. */
typedef struct desk {
    struct desk *next;
    bool in_use;
    size_t part;
    gv_survey *survey;
    gv_buffer bytes;
    block *first;
    block *last;
} desk;

typedef struct settling_sink {
    gv_sink base;
    const gv_schema *schema;
    gv_sink_opener open;
    void *open_state;
    bool is_exact;
    pthread_mutex_t lock; /* Over everything below, until the finish. */
    gv_arena arena;
    desk *desks;
    GV_ARRAY(block *) parts;
    size_t held;
    gv_scratch *scratch;
    gv_schema settled;
    gv_sink *target;
} settling_sink;

static void free_blocks(block *first) {
    while (first) {
        block *next = first->next;
        gv_free(first->bytes);
        gv_free(first);
        first = next;
    }
}

static desk *find_desk(settling_sink *sink, gv_memory *memory, size_t part) {
    desk *found = NULL;
    for (desk *candidate = sink->desks; candidate; candidate = candidate->next) {
        if (candidate->in_use && candidate->part == part) {
            return candidate;
        }
        found = candidate->in_use ? found : candidate;
    }
    if (!found) {
        found = gv_arena_new(&sink->arena, desk);
        gv_survey *survey = found ? gv_survey_create(memory, sink->schema) : NULL;
        if (!survey) {
            return NULL;
        }
        *found = (desk){.next = sink->desks, .survey = survey, .bytes = gv_buffer_make(memory)};
        sink->desks = found;
    }
    found->in_use = true;
    found->part = part;
    return found;
}

static desk *desk_for(settling_sink *sink, gv_memory *memory, size_t part) {
    pthread_mutex_lock(&sink->lock);
    desk *found = find_desk(sink, memory, part);
    pthread_mutex_unlock(&sink->lock);
    return found;
}

static gv_status find_room(settling_sink *sink, gv_context *context, size_t size, bool *in_memory) {
    gv_status status = GV_OK;
    pthread_mutex_lock(&sink->lock);
    *in_memory = sink->held + size < (sink->held + gv_memory_available(context->memory)) / BUDGET_SHARE;
    if (*in_memory) {
        sink->held += size;
    } else if (!sink->scratch) {
        status = gv_scratch_create(context, NULL, &sink->scratch);
    }
    pthread_mutex_unlock(&sink->lock);
    return status;
}

static gv_status seal_block(settling_sink *sink, gv_context *context, desk *place) {
    block *sealed = gv_new(context->memory, block);
    GV_NEED(sealed);
    *(place->last ? &place->last->next : &place->first) = sealed;
    place->last = sealed;
    sealed->size = place->bytes.size;
    place->bytes.size = 0;
    bool in_memory;
    GV_TRY(find_room(sink, context, sealed->size, &in_memory));
    if (!in_memory) {
        return gv_scratch_write(sink->scratch, context, place->bytes.data, sealed->size, &sealed->offset);
    }
    sealed->bytes = gv_allocate(context->memory, sealed->size);
    GV_NEED(sealed->bytes);
    memcpy(sealed->bytes, place->bytes.data, sealed->size);
    return GV_OK;
}

static gv_status hold_batch(gv_sink *base, gv_context *context, size_t part, const gv_batch *batch) {
    settling_sink *sink = (settling_sink *)base;
    desk *place = desk_for(sink, context->memory, part);
    GV_NEED(place);
    GV_TRY(gv_survey_add(place->survey, context, part, batch));
    gv_batch_write(&place->bytes, batch);
    GV_TRY(gv_buffer_status(&place->bytes));
    return place->bytes.size >= BLOCK_SIZE ? seal_block(sink, context, place) : GV_OK;
}

static gv_status end_part(gv_sink *base, gv_context *context, size_t part) {
    settling_sink *sink = (settling_sink *)base;
    desk *place = desk_for(sink, context->memory, part);
    GV_NEED(place);
    if (place->bytes.size > 0) {
        GV_TRY(seal_block(sink, context, place));
    }
    gv_status status = GV_OK;
    pthread_mutex_lock(&sink->lock);
    while (sink->parts.count <= part) {
        GV_TRY_DONE(gv_push(&sink->arena, &sink->parts, NULL));
    }
    sink->parts.items[part] = place->first;
    place->first = NULL;
    place->last = NULL;
    place->in_use = false;
done:
    pthread_mutex_unlock(&sink->lock);
    return status;
}

static gv_status replay_block(settling_sink *sink, gv_context *context, gv_arena *arena, size_t part,
                              block *held) {
    if (!held->bytes) {
        held->bytes = gv_allocate(context->memory, held->size);
        GV_NEED(held->bytes);
        GV_TRY(gv_scratch_read(sink->scratch, context, held->offset, held->size, held->bytes));
    }
    gv_cursor cursor = {(const uint8_t *)held->bytes, (const uint8_t *)held->bytes + held->size};
    while (cursor.next < cursor.end) {
        gv_batch batch;
        gv_arena_reset(arena);
        GV_TRY(gv_check_interrupt(context));
        GV_TRY(gv_batch_read(context, arena, &cursor, &batch));
        for (uint32_t i = 0; i < batch.column_count; i++) {
            gv_vector *column = &batch.columns[i];
            GV_TRY(
                gv_vector_settle(context, arena, column, batch.count, sink->settled.items[i].type, column));
        }
        GV_TRY(sink->target->class->write(sink->target, context, part, &batch));
    }
    gv_free(held->bytes);
    held->bytes = NULL;
    return GV_OK;
}

static gv_status replay_part(gv_context *context, void *state, size_t part) {
    settling_sink *sink = state;
    gv_arena arena = gv_arena_make(context->memory);
    gv_status status;
    for (block *held = sink->parts.items[part]; held; held = held->next) {
        GV_TRY_DONE(replay_block(sink, context, &arena, part, held));
    }
    status = sink->target->class->end_part(sink->target, context, part);
done:
    gv_arena_free(&arena);
    return status;
}

static gv_status finish(gv_sink *base, gv_context *context) {
    settling_sink *sink = (settling_sink *)base;
    desk *first = find_desk(sink, context->memory, 0);
    GV_NEED(first);
    for (desk *other = sink->desks; other; other = other->next) {
        GV_TRY(other == first ? GV_OK : gv_survey_merge(first->survey, other->survey));
    }
    GV_TRY(sink->is_exact ? gv_survey_settle_exactly(first->survey, &sink->arena, &sink->settled)
                          : gv_survey_settle(first->survey, &sink->arena, false, &sink->settled));
    GV_TRY(sink->open(context, sink->open_state, &sink->settled, &sink->target));
    GV_TRY(gv_parallel_for(context, sink->parts.count, replay_part, sink));
    return sink->target->class->finish(sink->target, context);
}

static void close_sink(gv_sink *base) {
    settling_sink *sink = (settling_sink *)base;
    gv_sink_close(sink->target);
    for (desk *place = sink->desks; place; place = place->next) {
        gv_survey_destroy(place->survey);
        gv_buffer_free(&place->bytes);
        free_blocks(place->first);
    }
    GV_EACH (part, sink->parts) {
        free_blocks(*part);
    }
    if (sink->scratch) {
        gv_scratch_close(sink->scratch);
    }
    gv_arena_free(&sink->arena);
    pthread_mutex_destroy(&sink->lock);
    gv_free(sink);
}

gv_status gv_settling_sink_open(gv_context *context, const gv_schema *schema, gv_sink_opener open,
                                void *state, gv_sink **sink) {
    static const gv_sink_class class = {hold_batch, end_part, finish, close_sink};
    if (gv_schema_is_settled(schema)) {
        return open(context, state, schema, sink);
    }
    settling_sink *made = gv_new(context->memory, settling_sink);
    GV_NEED(made);
    *made = (settling_sink){.base = {&class},
                            .schema = schema,
                            .open = open,
                            .open_state = state,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .arena = gv_arena_make(context->memory)};
    *sink = &made->base;
    return GV_OK;
}

gv_status gv_exact_sink_open(gv_context *context, const gv_schema *schema, gv_sink_opener open, void *state,
                             gv_sink **sink) {
    GV_TRY(gv_settling_sink_open(context, schema, open, state, sink));
    if (!gv_schema_is_settled(schema)) {
        ((settling_sink *)*sink)->is_exact = true;
    }
    return GV_OK;
}
