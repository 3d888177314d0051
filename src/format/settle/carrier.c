/* The carriers' types, and values to and from their fields. */
#include "format/settle/carrier.h"

#include "value/temporal/temporal.h"
#include "value/text.h"

#define INTEGER_FIELD(name)                                                                                  \
    { name, &gv_plain_types[GV_TYPE_INT64] }
#define STRING_FIELD(name)                                                                                   \
    { name, &gv_plain_types[GV_TYPE_STRING] }
#define CARRIER(list)                                                                                        \
    { .id = GV_TYPE_STRUCT, .field_count = GV_COUNT_OF(list), .fields = list }

static const gv_field decimal_fields[] = {STRING_FIELD("$decimal_text")};
static const gv_field date_fields[] = {INTEGER_FIELD("$epoch_days")};
static const gv_field time_fields[] = {INTEGER_FIELD("$nanosecond_of_day"), INTEGER_FIELD("$offset_seconds")};
static const gv_field local_fields[] = {INTEGER_FIELD("$local_seconds"), INTEGER_FIELD("$nanoseconds")};
static const gv_field datetime_fields[] = {INTEGER_FIELD("$epoch_seconds"), INTEGER_FIELD("$nanoseconds"),
                                           INTEGER_FIELD("$offset_seconds"), STRING_FIELD("$zone")};
static const gv_field duration_fields[] = {INTEGER_FIELD("$months"), INTEGER_FIELD("$days"),
                                           INTEGER_FIELD("$seconds"), INTEGER_FIELD("$nanoseconds")};

static const gv_type carriers[GV_KIND_COUNT] = {
    [GV_DECIMAL] = CARRIER(decimal_fields),   [GV_DATE] = CARRIER(date_fields),
    [GV_TIME] = CARRIER(time_fields),         [GV_LOCAL_DATETIME] = CARRIER(local_fields),
    [GV_DATETIME] = CARRIER(datetime_fields), [GV_DURATION] = CARRIER(duration_fields),
};

static const char *const mixed_names[GV_KIND_COUNT] = {
    "",      "$boolean",      "$integer", "$float",          "$decimal",  "$string",   "$bytes", "$uuid",
    "$date", "$local_time",   "$time",    "$local_datetime", "$datetime", "$duration", "$list",  "$map",
    "$node", "$relationship", "$path"};

const gv_type *gv_carrier_for(gv_kind kind) {
    return &carriers[kind];
}

static bool is_marked(const gv_type *type) {
    return type->id == GV_TYPE_STRUCT && type->field_count > 0 && type->fields[0].name[0] == GV_CARRIER_MARK;
}

gv_kind gv_carrier_kind(const gv_type *type) {
    for (gv_kind kind = GV_NULL; is_marked(type) && kind < GV_KIND_COUNT; kind++) {
        bool same = carriers[kind].field_count == type->field_count;
        for (uint32_t i = 0; same && i < type->field_count; i++) {
            same = strcmp(carriers[kind].fields[i].name, type->fields[i].name) == 0;
        }
        if (same) {
            return kind;
        }
    }
    return GV_NULL;
}

const char *gv_mixed_field_name(gv_kind kind) {
    return mixed_names[kind];
}

gv_kind gv_mixed_field_kind(const char *name) {
    for (gv_kind kind = GV_BOOLEAN; kind < GV_KIND_COUNT; kind++) {
        if (strcmp(mixed_names[kind], name) == 0) {
            return kind;
        }
    }
    return GV_NULL;
}

bool gv_carrier_is_mixed(const gv_type *type) {
    bool mixed = is_marked(type) && type->field_count > 1;
    for (uint32_t i = 0; mixed && i < type->field_count; i++) {
        mixed = gv_mixed_field_kind(type->fields[i].name) != GV_NULL;
    }
    return mixed;
}

const gv_type *gv_carried_type(const gv_type *type) {
    switch (gv_carrier_kind(type)) {
    case GV_NULL:
        return gv_carrier_is_mixed(type) ? gv_type_plain(GV_TYPE_ANY) : type;
    case GV_TIME:
        return gv_type_plain(GV_TYPE_TIME);
    case GV_LOCAL_DATETIME:
        return gv_type_plain(GV_TYPE_LOCAL_DATETIME);
    case GV_DATETIME:
        return gv_type_plain(GV_TYPE_DATETIME);
    case GV_DURATION:
        return gv_type_plain(GV_TYPE_DURATION);
    default:
        /* These decimals and dates are the ones that their own types could not export again. */
        return gv_type_plain(GV_TYPE_ANY);
    }
}

static void pack_datetime(const gv_datetime *datetime, gv_value *fields) {
    const char *zone = gv_zone_name(datetime->zone);
    fields[0] = gv_integer(datetime->seconds);
    fields[1] = gv_integer(datetime->nanos);
    fields[2] = gv_integer(gv_zone_offset(datetime->zone, datetime->seconds));
    fields[3] = zone ? gv_text(gv_string_of(zone)) : gv_null();
}

gv_status gv_carrier_pack(gv_arena *arena, const gv_value *value, gv_value *fields) {
    switch (value->kind) {
    case GV_DECIMAL: {
        char *text = gv_arena_allocate(arena, GV_NUMBER_TEXT_SIZE);
        GV_NEED(text);
        size_t length = gv_format_decimal(text, gv_decimal_digits(value), value->scale);
        fields[0] = gv_text(gv_string_view(text, length));
        break;
    }
    case GV_DATE:
        fields[0] = gv_integer(value->days);
        break;
    case GV_TIME:
        fields[0] = gv_integer(value->time.nanos);
        fields[1] = gv_integer(value->time.zone);
        break;
    case GV_DURATION:
        fields[0] = gv_integer(value->duration->months);
        fields[1] = gv_integer(value->duration->days);
        fields[2] = gv_integer(value->duration->seconds);
        fields[3] = gv_integer(value->duration->nanos);
        break;
    default:
        pack_datetime(&value->datetime, fields);
    }
    return GV_OK;
}

static bool is_within(const gv_value *field, int64_t least, int64_t greatest) {
    return field->kind == GV_INTEGER && field->integer >= least && field->integer <= greatest;
}

static bool is_nanos(const gv_value *field) {
    return is_within(field, 0, GV_NANOS_PER_SECOND - 1);
}

static bool is_offset(const gv_value *field) {
    return is_within(field, -GV_OFFSET_LIMIT, GV_OFFSET_LIMIT);
}

static bool is_instant(const gv_value *fields) {
    return is_within(&fields[0], GV_FIRST_DAY * GV_SECONDS_PER_DAY - GV_OFFSET_LIMIT,
                     (GV_LAST_DAY + 1) * GV_SECONDS_PER_DAY + GV_OFFSET_LIMIT) &&
           is_nanos(&fields[1]);
}

static bool fields_are_valid(gv_kind kind, const gv_value *fields) {
    switch (kind) {
    case GV_DECIMAL:
        return fields[0].kind == GV_STRING;
    case GV_DATE:
        return is_within(&fields[0], GV_FIRST_DAY, GV_LAST_DAY);
    case GV_TIME:
        return is_within(&fields[0], 0, GV_NANOS_PER_DAY - 1) && is_offset(&fields[1]);
    case GV_LOCAL_DATETIME:
        return is_instant(fields);
    case GV_DATETIME:
        return is_instant(fields) && is_offset(&fields[2]) &&
               (fields[3].kind == GV_STRING || fields[3].kind == GV_NULL);
    default:
        return fields[0].kind == GV_INTEGER && fields[1].kind == GV_INTEGER && fields[2].kind == GV_INTEGER &&
               is_nanos(&fields[3]);
    }
}

static gv_status invalid(gv_context *context, gv_kind kind) {
    return gv_fail(context, GV_DATA_ERROR, "InvalidValue",
                   "A struct with the field `%s` stands for a %s, but its values do not make one",
                   carriers[kind].fields[0].name, gv_kind_name(kind));
}

gv_status gv_carrier_unpack(gv_context *context, gv_arena *arena, gv_kind kind, const gv_value *fields,
                            gv_value *value) {
    if (!fields_are_valid(kind, fields)) {
        return invalid(context, kind);
    }
    *value = (gv_value){.kind = kind};
    switch (kind) {
    case GV_DECIMAL:
        return gv_parse_decimal(gv_string_data(&fields[0].string), fields[0].string.length, value)
                   ? GV_OK
                   : invalid(context, kind);
    case GV_DATE:
        value->days = fields[0].integer;
        return GV_OK;
    case GV_TIME:
        value->time = (gv_time){fields[0].integer, (gv_zone)fields[1].integer};
        return GV_OK;
    case GV_LOCAL_DATETIME:
        value->datetime = (gv_datetime){fields[0].integer, (int32_t)fields[1].integer, 0};
        return GV_OK;
    case GV_DATETIME:
        value->datetime =
            (gv_datetime){fields[0].integer, (int32_t)fields[1].integer, (gv_zone)fields[2].integer};
        return fields[3].kind == GV_NULL ? GV_OK
                                         : gv_zone_find(context, gv_string_data(&fields[3].string),
                                                        fields[3].string.length, &value->datetime.zone);
    default: {
        gv_duration duration = {fields[0].integer, fields[1].integer, fields[2].integer,
                                (int32_t)fields[3].integer};
        value->duration = gv_arena_copy(arena, &duration, sizeof duration);
        GV_NEED(value->duration);
        return GV_OK;
    }
    }
}
