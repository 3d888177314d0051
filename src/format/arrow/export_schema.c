/* Settled types as Arrow schemas. Each node owns its own memory, since a consumer may move a child out. */
#include "format/arrow/export.h"
#include "format/arrow/types.h"

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) {
            schema->children[i]->release(schema->children[i]);
        }
    }
    gv_arena_free(schema->private_data);
    gv_free(schema->private_data);
    schema->release = NULL;
}

static const char *format_of(gv_arena *arena, const gv_type *type) {
    switch (type->id) {
    case GV_TYPE_NULL:
        return "n";
    case GV_TYPE_BOOLEAN:
        return "b";
    case GV_TYPE_STRING:
        return "u";
    case GV_TYPE_BYTES:
        return type->length > 0 ? gv_arena_printf(arena, "w:%u", type->length) : "z";
    case GV_TYPE_UUID:
        return "w:16";
    case GV_TYPE_DECIMAL64:
    case GV_TYPE_DECIMAL128:
        return gv_arena_printf(arena, "d:%u,%u", type->precision, type->scale);
    case GV_TYPE_TIMESTAMP:
        return gv_arena_printf(arena, "%s%s", gv_arrow_primitive_for(type)->format, type->utc ? "UTC" : "");
    case GV_TYPE_DATETIME:
        return gv_arena_printf(arena, "%s%s", gv_arrow_primitive_for(type)->format, type->fields[0].name);
    case GV_TYPE_LIST:
        return type->length > 0 ? gv_arena_printf(arena, "+w:%u", type->length) : "+l";
    case GV_TYPE_STRUCT:
        return "+s";
    case GV_TYPE_MAP:
        return "+m";
    default:
        return gv_arrow_primitive_for(type)->format;
    }
}

/* A count of pairs, then each text after its length. */
static const char *uuid_metadata(void) {
    static const struct __attribute__((packed)) {
        int32_t pairs;
        int32_t key_length;
        char key[sizeof GV_ARROW_EXTENSION_KEY - 1];
        int32_t value_length;
        char value[sizeof GV_ARROW_UUID - 1];
    } metadata = {1, sizeof metadata.key, GV_ARROW_EXTENSION_KEY, sizeof metadata.value, GV_ARROW_UUID};
    return (const char *)&metadata;
}

static gv_status export_field(gv_memory *memory, gv_field field, int64_t flags, struct ArrowSchema *schema);

static gv_status export_children(gv_arena *arena, const gv_field *fields, uint32_t count, int64_t flags,
                                 struct ArrowSchema *schema) {
    struct ArrowSchema *children = gv_arena_zeros(arena, struct ArrowSchema, count);
    schema->children = gv_arena_array(arena, struct ArrowSchema *, count);
    GV_NEED(children && schema->children);
    for (uint32_t i = 0; i < count; i++) {
        schema->children[schema->n_children++] = &children[i];
        GV_TRY(export_field(arena->memory, fields[i], flags, &children[i]));
    }
    return GV_OK;
}

/* After a failure the schema is still fit to release. */
static gv_status export_field(gv_memory *memory, gv_field field, int64_t flags, struct ArrowSchema *schema) {
    const gv_type *type = field.type;
    gv_arena *arena = gv_new(memory, gv_arena);
    GV_NEED(arena);
    *arena = gv_arena_make(memory);
    *schema = (struct ArrowSchema){.format = format_of(arena, type),
                                   .name = gv_arena_text(arena, field.name, strlen(field.name)),
                                   .metadata = type->id == GV_TYPE_UUID ? uuid_metadata() : NULL,
                                   .flags = flags,
                                   .release = release_schema,
                                   .private_data = arena};
    GV_NEED(schema->format && schema->name);
    if (type->id == GV_TYPE_MAP) {
        gv_field pair[] = {{"key", type->fields[0].type}, {"value", type->fields[1].type}};
        gv_type entry = {.id = GV_TYPE_STRUCT, .field_count = GV_COUNT_OF(pair), .fields = pair};
        GV_TRY(export_children(arena, &(gv_field){"entries", &entry}, 1, 0, schema));
        schema->children[0]->children[0]->flags = 0;
    } else if (type->id == GV_TYPE_LIST) {
        GV_TRY(export_children(arena, &(gv_field){"item", type->fields[0].type}, 1, ARROW_FLAG_NULLABLE,
                               schema));
    } else if (type->id == GV_TYPE_STRUCT) {
        GV_TRY(export_children(arena, type->fields, type->field_count, ARROW_FLAG_NULLABLE, schema));
    }
    return GV_OK;
}

gv_status gv_arrow_export_schema(gv_context *context, const gv_schema *schema, struct ArrowSchema *result) {
    gv_type row = {.id = GV_TYPE_STRUCT, .field_count = schema->count, .fields = schema->items};
    result->release = NULL;
    gv_status status = export_field(context->memory, (gv_field){"", &row}, 0, result);
    if (status != GV_OK && result->release) {
        result->release(result);
    }
    return status;
}
