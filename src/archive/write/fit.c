/* The types of GraphAr and of icebug, as their readers know them. The other formats take any type. */
#include "archive/write/fit.h"

#include "archive/write/style.h"
#include "value/text.h"

static const gv_type local_millis = {.id = GV_TYPE_TIMESTAMP, .scale = 3};
static const gv_type utc_millis = {.id = GV_TYPE_TIMESTAMP, .scale = 3, .utc = true};
static const gv_type utc_micros = {.id = GV_TYPE_TIMESTAMP, .scale = 6, .utc = true};

/* These give the format's type that is most likely to hold the values of `type`, or NULL for none. */

static const gv_type *graphar_scalar(const gv_type *type) {
    switch (type->id) {
    case GV_TYPE_INT8:
    case GV_TYPE_INT16:
    case GV_TYPE_UINT8:
    case GV_TYPE_UINT16:
        return gv_type_plain(GV_TYPE_INT32);
    case GV_TYPE_UINT32:
    case GV_TYPE_UINT64:
        return gv_type_plain(GV_TYPE_INT64);
    case GV_TYPE_FLOAT16:
        return gv_type_plain(GV_TYPE_FLOAT32);
    case GV_TYPE_NULL:
        return gv_type_plain(GV_TYPE_STRING);
    case GV_TYPE_TIMESTAMP:
    case GV_TYPE_LOCAL_DATETIME:
    case GV_TYPE_DATETIME:
        return type->utc || type->id == GV_TYPE_DATETIME ? &utc_millis : &local_millis;
    case GV_TYPE_BOOLEAN:
    case GV_TYPE_INT32:
    case GV_TYPE_INT64:
    case GV_TYPE_FLOAT32:
    case GV_TYPE_FLOAT64:
    case GV_TYPE_STRING:
    case GV_TYPE_DATE:
        return type;
    default:
        return NULL;
    }
}

static const gv_type *icebug_scalar(const gv_type *type) {
    switch (type->id) {
    case GV_TYPE_FLOAT16:
    case GV_TYPE_NULL:
        return graphar_scalar(type);
    case GV_TYPE_TIMESTAMP:
    case GV_TYPE_LOCAL_DATETIME:
    case GV_TYPE_DATETIME:
        return type->utc || type->id == GV_TYPE_DATETIME ? &utc_micros : gv_type_plain(GV_TYPE_TIMESTAMP);
    case GV_TYPE_BYTES:
        return gv_type_plain(GV_TYPE_BYTES);
    case GV_TYPE_DECIMAL64:
    case GV_TYPE_DECIMAL128:
    case GV_TYPE_LOCAL_TIME:
    case GV_TYPE_TIME:
    case GV_TYPE_DURATION:
    case GV_TYPE_MAP:
    case GV_TYPE_ANY:
        return NULL;
    default:
        return type;
    }
}

static gv_status candidate_for(const gv_blueprint *blueprint, const gv_type *type,
                               const gv_type **candidate) {
    bool is_graphar = blueprint->settings.format == GV_ARCHIVE_GRAPHAR;
    if (type->id != GV_TYPE_LIST && (is_graphar || type->id != GV_TYPE_STRUCT)) {
        *candidate = is_graphar ? graphar_scalar(type) : icebug_scalar(type);
        return GV_OK;
    }
    gv_field *fields = gv_arena_copy(blueprint->arena, type->fields, type->field_count * sizeof *fields);
    gv_type *nested = gv_arena_new(blueprint->arena, gv_type);
    GV_NEED(fields && nested);
    *nested = (gv_type){type->id, .field_count = type->field_count, .fields = fields};
    *candidate = type->field_count > 0 ? nested : NULL;
    for (gv_field *field = fields; field < fields + type->field_count; field++) {
        GV_TRY(candidate_for(blueprint, field->type, &field->type));
        gv_kinds graphar_items = GV_KINDS(GV_INTEGER) | GV_KINDS(GV_FLOAT) | GV_KINDS(GV_STRING);
        if (!field->type || (is_graphar && !(gv_type_kinds(field->type) & graphar_items))) {
            *candidate = NULL;
        }
    }
    return GV_OK;
}

static bool has_inside(const gv_type *type, gv_type_id id) {
    bool found = type->id == id;
    for (uint32_t i = 0; i < type->field_count; i++) {
        found = found || has_inside(type->fields[i].type, id);
    }
    return found;
}

/* Whether no map in a value of the type lacks a field of its STRUCT. */
static bool is_dense(const gv_type *type, const gv_value *value) {
    bool dense = true;
    if (value->kind == GV_LIST && type->id != GV_TYPE_ANY) {
        gv_field fields[2];
        gv_type item = gv_type_item(type, fields);
        for (uint32_t i = 0; dense && i < value->list.count; i++) {
            dense = is_dense(&item, &value->list.items[i]);
        }
    } else if (value->kind == GV_MAP && type->id != GV_TYPE_ANY) {
        dense = type->id == GV_TYPE_MAP || value->map.count == type->field_count;
        for (uint32_t i = 0; dense && i < value->map.count; i++) {
            const gv_map_entry *entry = &value->map.entries[i];
            const gv_field *field = type->id == GV_TYPE_MAP ? &type->fields[1]
                                                            : gv_type_field(type, gv_string_data(&entry->key),
                                                                            entry->key.length, i);
            dense = field && is_dense(field->type, &entry->value);
        }
    }
    return dense;
}

/* A scan that widens `type` to hold each value, or that stops at the first which it does not hold. */
typedef struct inspection {
    gv_arena *arena;
    const gv_type *type;
    bool widens;
    bool minds_nulls;
    bool minds_sparse_maps;
    const char *misfit; /* An excerpt of that value. */
} inspection;

static gv_status inspect(gv_context *context, void *state, const gv_batch *batch) {
    inspection *self = state;
    for (uint32_t row = 0; row < batch->count; row++) {
        gv_value value;
        gv_vector_read(batch->columns, row, &value);
        if (value.kind == GV_NULL     ? !self->minds_nulls
            : self->minds_sparse_maps ? is_dense(self->type, &value)
                                      : gv_type_holds(self->type, &value)) {
            continue;
        }
        if (!self->widens) {
            GV_NEED(self->misfit =
                        gv_arena_printf(self->arena, "%s", gv_value_excerpt(context->memory, &value).text));
            return GV_STOP;
        }
        const gv_type *own = gv_type_of_value(self->arena, &value);
        GV_NEED(own && (self->type = gv_type_unite(self->arena, self->type, own)));
    }
    return self->type->id == GV_TYPE_ANY ? GV_STOP : GV_OK;
}

typedef struct fitter {
    gv_blueprint *blueprint;
    gv_context *context;
    gv_column_scan scan;
    void *source;
    const gv_drawn_table *table;
} fitter;

/* The tables of one relationship type share one definition in schema.cypher, so they are judged together. */
static gv_status run_inspection(const fitter *self, const gv_drawn_column *column, inspection *seen) {
    bool shares = self->table->of_rels && self->blueprint->settings.format >= GV_ARCHIVE_ICEBUG;
    gv_status status = GV_OK;
    seen->arena = self->blueprint->arena;
    GV_EACH (table, self->blueprint->tables) {
        if (self->scan && status == GV_OK &&
            (table == self->table ||
             (shares && table->of_rels && strcmp(table->name, self->table->name) == 0))) {
            status = self->scan(self->source, self->context, table, column, inspect, seen);
        }
    }
    return status == GV_STOP ? GV_OK : status;
}

static gv_status convert_to_text(const fitter *self, gv_drawn_column *column, const gv_type *type,
                                 const char *misfit) {
    const char *subject = gv_arena_printf(
        self->blueprint->arena, "the column %s.%s (%s%s%s)", self->table->name, column->name,
        type->id == GV_TYPE_ANY ? "values of mixed types" : gv_type_excerpt(self->context->memory, type).text,
        misfit ? ", with the value " : "", misfit ? misfit : "");
    column->type = gv_type_plain(GV_TYPE_STRING);
    return gv_blueprint_convert(self->blueprint, self->context, subject, "written as text");
}

/* Only the CSV files of edges have a use for this. */
static gv_status look_for_nulls(const fitter *self, gv_drawn_column *column) {
    inspection nulls = {.type = column->type, .minds_nulls = true};
    if (self->table->of_rels && strcmp(self->blueprint->settings.file_type, "csv") == 0) {
        GV_TRY(run_inspection(self, column, &nulls));
        column->lacks_nulls = self->scan && !nulls.misfit;
    }
    return GV_OK;
}

/* A Parquet group cannot tell a field that is absent from one that is null. */
static gv_status look_for_sparse_maps(const fitter *self, gv_drawn_column *column) {
    gv_blueprint *blueprint = self->blueprint;
    inspection maps = {.type = column->type, .minds_sparse_maps = true};
    GV_TRY(has_inside(column->type, GV_TYPE_STRUCT) ? run_inspection(self, column, &maps) : GV_OK);
    if (maps.misfit && blueprint->settings.format == GV_ARCHIVE_ICEBUG) {
        return gv_blueprint_warn(blueprint,
                                 gv_arena_printf(blueprint->arena,
                                                 "The keys that some maps in %s.%s lack are written as nulls",
                                                 self->table->name, column->name));
    }
    column->has_sparse_maps = maps.misfit != NULL;
    return GV_OK;
}

static gv_status fit_column(const fitter *self, gv_drawn_column *column) {
    gv_blueprint *blueprint = self->blueprint;
    inspection closest = {.type = column->type};
    if (self->scan && has_inside(column->type, GV_TYPE_ANY)) {
        closest = (inspection){.type = gv_type_plain(GV_TYPE_NULL), .widens = true};
        GV_TRY(run_inspection(self, column, &closest));
    }
    inspection trial = {0};
    GV_TRY(candidate_for(blueprint, closest.type, &trial.type));
    if (trial.type && !gv_type_equal(trial.type, closest.type)) {
        GV_TRY(run_inspection(self, column, &trial));
    }
    if (!trial.type || trial.misfit) {
        return convert_to_text(self, column, closest.type, trial.misfit);
    }
    column->type = trial.type == &utc_millis ? &local_millis : trial.type;
    return trial.type != &utc_millis
               ? GV_OK
               : gv_blueprint_warn(
                     blueprint, gv_arena_printf(blueprint->arena,
                                                "GraphAr's timestamps have no zone. %s.%s is written in UTC, "
                                                "and will read back as a local datetime",
                                                self->table->name, column->name));
}

/* Gives a table the columns of another of its type too, and types that hold the values of both. */
static gv_status unite_columns(gv_arena *arena, gv_drawn_table *table, const gv_drawn_table *other) {
    GV_EACH (column, other->columns) {
        gv_drawn_column *own = (gv_drawn_column *)gv_drawn_columns_find(&table->columns, column->name);
        GV_TRY(own ? GV_OK : gv_push(arena, &table->columns, *column));
        GV_NEED(!own || (own->type = gv_type_unite(arena, own->type, column->type)));
    }
    return GV_OK;
}

static gv_status fit_table(fitter *self, gv_drawn_table *table) {
    gv_blueprint *blueprint = self->blueprint;
    gv_archive_format format = blueprint->settings.format;
    self->table = table;
    for (uint32_t i = 0; table->of_rels && format >= GV_ARCHIVE_ICEBUG && i < blueprint->tables.count; i++) {
        const gv_drawn_table *other = &blueprint->tables.items[i];
        if (other == table || !other->of_rels || strcmp(other->name, table->name) != 0) {
            continue;
        }
        if (other < table) {
            table->columns = other->columns;
            return GV_OK;
        }
        GV_TRY(unite_columns(blueprint->arena, table, other));
    }
    GV_EACH (column, table->columns) {
        GV_TRY(format == GV_ARCHIVE_GRAPHAR || format == GV_ARCHIVE_ICEBUG ? fit_column(self, column)
                                                                           : GV_OK);
        GV_TRY(look_for_nulls(self, column));
        GV_TRY(look_for_sparse_maps(self, column));
    }
    return GV_OK;
}

gv_status gv_blueprint_fit(gv_blueprint *blueprint, gv_context *context, gv_column_scan scan, void *source) {
    fitter self = {blueprint, context, scan, source};
    GV_EACH (table, blueprint->tables) {
        GV_TRY(fit_table(&self, table));
    }
    return GV_OK;
}
