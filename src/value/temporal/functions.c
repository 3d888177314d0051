/* The temporal functions as Cypher names them. An entry's variant is the kind that it builds. The default
 * zone is UTC. */
#include <time.h>

#include "value/temporal/construct.h"
#include "value/temporal/duration.h"
#include "value/temporal/kernels.h"

#define MOMENT_KINDS (GV_TEMPORAL_KINDS & ~GV_KINDS(GV_DURATION))
#define TEXT GV_KINDS(GV_STRING)
#define MAP GV_KINDS(GV_MAP)
#define WHOLE GV_KINDS(GV_INTEGER)
#define NANOS_PER_MILLI INT64_C(1000000)

static gv_status read_clock(const gv_call *call, int64_t now, const gv_value *arguments, gv_value *result) {
    gv_zone zone = 0;
    if (call->argument_count > 0) {
        const gv_value *name = &arguments[0];
        if (name->kind == GV_MAP) {
            gv_string key = gv_string_of("timezone");
            name = name->map.count == 1 ? gv_map_find(&name->map, &key) : NULL;
        }
        if (!name || name->kind != GV_STRING) {
            return gv_temporal_fail(call->context, "%s() takes only a time zone, such as 'Europe/Stockholm'",
                                    call->function->name);
        }
        GV_TRY(gv_zone_parse(call->context, gv_string_data(&name->string), name->string.length, &zone));
    }
    gv_moment moment = gv_moment_now(now, zone);
    return gv_moment_finish(call->context, &moment, call->function->variant, result);
}

static gv_status statement_clock(const gv_call *call, const gv_value *arguments, gv_value *result) {
    return read_clock(call, call->now, arguments, result);
}

static gv_status real_clock(const gv_call *call, const gv_value *arguments, gv_value *result) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return read_clock(call, now.tv_sec * GV_NANOS_PER_SECOND + now.tv_nsec, arguments, result);
}

static gv_status parse(const gv_call *call, gv_kind kind, const gv_string *text, gv_value *result) {
    return gv_temporal_parse(call->context, call->arena, kind, gv_string_data(text), text->length, result);
}

static gv_status construct(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_kind kind = call->function->variant;
    if (call->argument_count == 0) {
        return statement_clock(call, arguments, result);
    }
    switch (arguments[0].kind) {
    case GV_STRING:
        return parse(call, kind, &arguments[0].string, result);
    case GV_MAP:
        return kind == GV_DURATION
                   ? gv_duration_from_map(call->context, call->arena, &arguments[0].map, result)
                   : gv_temporal_from_map(call, kind, &arguments[0].map, result);
    case GV_DURATION:
        *result = arguments[0];
        return GV_OK;
    default:
        return gv_temporal_select(call->context, kind, &arguments[0], result);
    }
}

static gv_status truncate_to(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_map fields = call->argument_count > 2 ? arguments[2].map : (gv_map){0};
    gv_moment now = gv_moment_now(call->now, 0);
    gv_value value = call->argument_count > 1 ? arguments[1] : gv_moment_value(&now, GV_DATETIME);
    return gv_temporal_truncate(call, call->function->variant, &arguments[0].string, &value, &fields, result);
}

static gv_status from_epoch(const gv_call *call, const gv_value *arguments, gv_value *result) {
    gv_int128 nanos = call->argument_count == 2
                          ? (gv_int128)arguments[0].integer * GV_NANOS_PER_SECOND + arguments[1].integer
                          : (gv_int128)arguments[0].integer * NANOS_PER_MILLI;
    gv_moment moment;
    GV_TRY(gv_moment_from_epoch(call->context, nanos, 0, &moment));
    return gv_moment_finish(call->context, &moment, GV_DATETIME, result);
}

static gv_status between(const gv_call *call, const gv_value *arguments, gv_value *result) {
    return gv_duration_between(call->context, call->arena, &arguments[0], &arguments[1],
                               call->function->variant, result);
}

/* With no argument, Neo4j's milliseconds since 1970. With one, Kuzu's constructor: a zone is kept if given.
 */
static gv_status timestamp(const gv_call *call, const gv_value *arguments, gv_value *result) {
    if (call->argument_count == 0) {
        *result = gv_integer(gv_floor_divide(call->now, NANOS_PER_MILLI));
        return GV_OK;
    }
    gv_value value = arguments[0];
    if (value.kind == GV_STRING && parse(call, GV_LOCAL_DATETIME, &arguments[0].string, &value) != GV_OK) {
        GV_TRY(parse(call, GV_DATETIME, &arguments[0].string, &value));
    }
    return gv_temporal_select(call->context, value.kind == GV_DATETIME ? GV_DATETIME : GV_LOCAL_DATETIME,
                              &value, result);
}

#define CLOCK(name, kind, function, changes)                                                                 \
    { name, 0, 1, {TEXT | MAP}, GV_KINDS(kind), function, .is_volatile = (changes), .variant = (kind) }

#define FAMILY(name, kind)                                                                                   \
    {name,                                                                                                   \
     0,                                                                                                      \
     1,                                                                                                      \
     {TEXT | MAP | MOMENT_KINDS},                                                                            \
     GV_KINDS(kind),                                                                                         \
     construct,                                                                                              \
     gv_temporal_select_kernel,                                                                              \
     .variant = (kind)},                                                                                     \
        {name ".truncate",                                                                                   \
         1,                                                                                                  \
         3,                                                                                                  \
         {TEXT, MOMENT_KINDS, MAP},                                                                          \
         GV_KINDS(kind),                                                                                     \
         truncate_to,                                                                                        \
         gv_temporal_truncate_kernel,                                                                        \
         .variant = (kind)},                                                                                 \
        CLOCK(name ".statement", kind, statement_clock, false),                                              \
        CLOCK(name ".transaction", kind, statement_clock, false),                                            \
        CLOCK(name ".realtime", kind, real_clock, true)

#define DURATION(name)                                                                                       \
    {                                                                                                        \
        name, 1, 1, {TEXT | MAP | GV_KINDS(GV_DURATION)}, GV_KINDS(GV_DURATION), construct,                  \
            .variant = GV_DURATION                                                                           \
    }

#define BETWEEN(name, measure)                                                                               \
    { name, 2, 2, {MOMENT_KINDS}, GV_KINDS(GV_DURATION), between, .variant = (measure) }

const gv_function gv_temporal_functions[] = {
    FAMILY("date", GV_DATE),
    FAMILY("localtime", GV_LOCAL_TIME),
    FAMILY("time", GV_TIME),
    FAMILY("localdatetime", GV_LOCAL_DATETIME),
    FAMILY("datetime", GV_DATETIME),
    {"datetime.fromepoch", 2, 2, {WHOLE}, GV_KINDS(GV_DATETIME), from_epoch},
    {"datetime.fromepochmillis", 1, 1, {WHOLE}, GV_KINDS(GV_DATETIME), from_epoch, gv_temporal_epoch_kernel},
    DURATION("duration"),
    DURATION("interval"),
    BETWEEN("duration.between", GV_IN_ALL_UNITS),
    BETWEEN("duration.inMonths", GV_IN_MONTHS),
    BETWEEN("duration.inDays", GV_IN_DAYS),
    BETWEEN("duration.inSeconds", GV_IN_SECONDS),
    {"timestamp",
     0,
     1,
     {TEXT | MOMENT_KINDS},
     WHOLE | GV_KINDS(GV_LOCAL_DATETIME) | GV_KINDS(GV_DATETIME),
     timestamp},
};

const size_t gv_temporal_function_count = GV_COUNT_OF(gv_temporal_functions);
