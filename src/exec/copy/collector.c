/* The sink of COPY FROM (query). It spools the rows and, where the query's type is ANY, notes the closest
 * type that holds them, so that a column of one kind becomes a typed column. */
#include <pthread.h>

#include "exec/copy/job.h"

typedef struct gv_collector {
    gv_sink sink;
    gv_copy *copy;
    const gv_schema *schema;
    gv_replay replay;
    pthread_mutex_t lock; /* Guards the replay's schema and the arena. */
    gv_arena arena;
} collector;

static gv_status closest_type(gv_arena *arena, const gv_vector *vector, uint32_t count,
                              const gv_type **type) {
    *type = vector->type;
    if (vector->type->id != GV_TYPE_ANY) {
        return GV_OK;
    }
    *type = gv_type_plain(GV_TYPE_NULL);
    for (const gv_value *value = vector->values; value < vector->values + count; value++) {
        if (!gv_type_holds(*type, value)) {
            const gv_type *own = gv_type_of_value(arena, value);
            GV_NEED(own && (*type = gv_type_unite(arena, *type, own)));
        }
    }
    return GV_OK;
}

static gv_status note_type(collector *self, gv_arena *scratch, uint32_t column, const gv_type *type) {
    pthread_mutex_lock(&self->lock);
    const gv_type **known = &self->replay.source.schema.items[column].type;
    const gv_type *united = gv_type_unite(scratch, *known, type);
    if (united && !gv_type_equal(united, *known)) {
        united = gv_type_copy(&self->arena, united);
        *known = united ? united : *known;
    }
    pthread_mutex_unlock(&self->lock);
    return united ? GV_OK : GV_NO_MEMORY;
}

static gv_status write_batch(gv_sink *sink, gv_context *context, size_t part, const gv_batch *batch) {
    collector *self = (collector *)sink;
    gv_status status = GV_OK;
    gv_arena scratch = gv_arena_make(context->memory);
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const gv_field *field = &self->schema->items[i];
        GV_TRY_DONE(gv_check_storable(context, field->name, &batch->columns[i], batch->count, true));
        if (field->type->id == GV_TYPE_ANY) {
            const gv_type *type;
            GV_TRY_DONE(closest_type(&scratch, &batch->columns[i], batch->count, &type));
            GV_TRY_DONE(note_type(self, &scratch, i, type));
        }
    }
    status = gv_spool_add(self->replay.spool, context, (gv_place){part}, batch->columns, NULL, batch->count);
done:
    gv_arena_free(&scratch);
    return status;
}

static gv_status end_part(gv_sink *sink, gv_context *context, size_t part) {
    (void)context;
    return gv_spool_end_part(((collector *)sink)->replay.spool, part);
}

static gv_status finish(gv_sink *sink, gv_context *context) {
    collector *self = (collector *)sink;
    GV_TRY(gv_spool_end_all(self->replay.spool));
    return gv_copy_replay(self->copy, context, &self->replay, NULL);
}

static void leave_open(gv_sink *sink) {
    (void)sink;
}

gv_status gv_copy_sink(gv_copy *copy, gv_context *context, const gv_schema *schema, gv_sink **sink) {
    static const gv_sink_class class = {write_batch, end_part, finish, leave_open};
    GV_TRY(gv_copy_begin(copy, context, schema));
    collector *self = copy->collector = gv_new(context->memory, collector);
    GV_NEED(self);
    *self = (collector){{&class}, copy, schema, .arena = gv_arena_make(context->memory)};
    pthread_mutex_init(&self->lock, NULL);
    GV_TRY(gv_replay_open(context, &self->arena, copy->settings.scratch_folder, schema, &self->replay));
    GV_EACH (field, self->replay.source.schema) {
        field->type = field->type->id == GV_TYPE_ANY ? gv_type_plain(GV_TYPE_NULL) : field->type;
    }
    *sink = &self->sink;
    return GV_OK;
}

void gv_collector_free(collector *self) {
    if (self) {
        gv_spool_free(self->replay.spool);
        gv_arena_free(&self->arena);
        pthread_mutex_destroy(&self->lock);
        gv_free(self);
    }
}
