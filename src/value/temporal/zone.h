/* Time zones. Named ones are read from the IANA files in $TZDIR or /usr/share/zoneinfo on first use, and kept
 * for the life of the process. All of this is thread-safe. */
#pragma once

#include "value/value.h"

enum {
    GV_ZONE_NAME_SIZE = 64,
    GV_OFFSET_LIMIT = 18 * 3600
};

/* The zone of a name such as "Europe/Stockholm". An unknown one is GV_ARGUMENT_ERROR. */
gv_status gv_zone_find(gv_context *context, const char *name, size_t length, gv_zone *zone);
/* The same with no message: GV_STOP if it is unknown. */
gv_status gv_zone_look_up(const char *name, size_t length, gv_zone *zone);
/* Also reads "Z" and offsets such as "+01:00". */
gv_status gv_zone_parse(gv_context *context, const char *text, size_t length, gv_zone *zone);
/* NULL for a plain offset. */
const char *gv_zone_name(gv_zone zone);

/* Seconds ahead of UTC at an instant. */
int32_t gv_zone_offset(gv_zone zone, int64_t utc_seconds);
/* The instant at which the zone's clocks show a time. One that they skip moves forward by the gap. One that
 * they show twice is the earlier, unless `preferred_offset` is the later one's. */
int64_t gv_zone_instant(gv_zone zone, int64_t local_seconds, int32_t preferred_offset);
#define GV_NO_OFFSET INT32_MAX
