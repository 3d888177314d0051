/* Temporal values from maps of fields, and by truncation. */
#pragma once

#include "value/temporal/moment.h"

/* What the zone's clocks show `nanos` after 1970 began. */
gv_moment gv_moment_now(int64_t nanos, gv_zone zone);
/* Fails if the instant is outside the calendar. */
gv_status gv_moment_from_epoch(gv_context *context, gv_int128 nanos, gv_zone zone, gv_moment *moment);

gv_status gv_temporal_from_map(const gv_call *call, gv_kind kind, const gv_map *map, gv_value *result);
/* The parts of `value` that `kind` has. A missing zone is UTC, and the time of a date is midnight. */
gv_status gv_temporal_select(gv_context *context, gv_kind kind, const gv_value *value, gv_value *result);
/* Clears all that is finer than `unit`, then sets the fields in `map`. */
gv_status gv_temporal_truncate(const gv_call *call, gv_kind kind, const gv_string *unit,
                               const gv_value *value, const gv_map *map, gv_value *result);
/* The nanoseconds in a unit of truncation that is a day or less; else 0. */
int64_t gv_truncation_nanos(const gv_string *unit);
/* Whether a datetime's component is its nanoseconds since 1970, modulo `whole` unless that is 0, in `unit`s.
 */
bool gv_clock_component(const gv_string *key, bool has_zone, int64_t *unit, int64_t *whole);
