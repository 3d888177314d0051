/* What a segment's summary tells without a read: its type and its zone map. */
#include "storage/segment/encoding.h"
#include "value/number.h"

gv_type gv_segment_type(const gv_segment_summary *summary) {
    gv_type type = *gv_type_plain((gv_type_id)summary->type_id);
    if (gv_type_layout(&type) == GV_LAYOUT_INTEGER) {
        type.scale = summary->scale;
        type.utc = summary->flags & GV_SEGMENT_UTC;
    }
    if (type.id == GV_TYPE_DECIMAL64) {
        type.precision = GV_DECIMAL64_DIGITS;
    }
    return type;
}

void gv_segment_bounds(const gv_segment *segment, gv_value *least, gv_value *greatest) {
    const gv_segment_summary *summary = &segment->summary;
    gv_type type = gv_segment_type(summary);
    gv_vector low = {.type = &type, .data = (void *)summary->least};
    gv_vector high = {.type = &type, .data = (void *)summary->greatest};
    *least = summary->flags & GV_SEGMENT_HAS_LEAST ? gv_vector_get(&low, 0) : gv_null();
    *greatest = summary->flags & GV_SEGMENT_HAS_GREATEST ? gv_vector_get(&high, 0) : gv_null();
}

bool gv_segment_may_match(const gv_segment *segment, const gv_bound *bound) {
    if (segment->summary.nulls == segment->summary.rows) {
        return false;
    }
    gv_value least;
    gv_value greatest;
    gv_segment_bounds(segment, &least, &greatest);
    return gv_bound_may_hold(bound, &least, &greatest);
}

bool gv_segment_is_example(const gv_segment *segment) {
    return segment->summary.flags & GV_SEGMENT_TRAINED;
}
