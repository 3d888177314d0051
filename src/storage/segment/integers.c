/* Fitting the formula of integers.h to some values, and evaluating it in bulk. */
#include "storage/segment/integers.h"

#include "base/cpu.h"

enum {
    LEAST_UNPACKED = 4 /* Fewer values are quicker to read one by one. */
};

/* Division that is known to leave no remainder, as a shift and a multiplication. */
typedef struct exact_divisor {
    unsigned shift;
    uint64_t inverse;  /* Of the odd part, modulo 2^64. */
    uint64_t greatest; /* Quotient. */
} exact_divisor;

static exact_divisor exact_divisor_of(uint64_t divisor) {
    unsigned shift = (unsigned)__builtin_ctzll(divisor);
    uint64_t odd = divisor >> shift;
    uint64_t inverse = odd;
    while (inverse * odd != 1) {
        inverse *= 2 - odd * inverse;
    }
    return (exact_divisor){shift, inverse, UINT64_MAX / divisor};
}

/* Above divisor->greatest if there is a remainder after all. */
static uint64_t divide_exactly(uint64_t number, const exact_divisor *divisor) {
    uint64_t product = number * divisor->inverse;
    return product >> divisor->shift | product << ((64 - divisor->shift) % 64);
}

/* Of the distances from `least`, of which `span` is the greatest. */
static uint64_t common_divisor(const int64_t *values, uint32_t count, uint64_t least, uint64_t span) {
    uint64_t common = span;
    exact_divisor divisor = exact_divisor_of(common);
    for (uint32_t i = 0; i < count && common > 1; i++) {
        uint64_t distance = (uint64_t)values[i] - least;
        if (divide_exactly(distance, &divisor) > divisor.greatest) {
            while (distance != 0) {
                uint64_t remainder = common % distance;
                common = distance;
                distance = remainder;
            }
            divisor = exact_divisor_of(common);
        }
    }
    return common;
}

/* Of values[i] - slope * i, for i from `first` to `end`. */
GV_INLINE gv_integer_range find_range(const int64_t *values, size_t first, size_t end, uint64_t slope) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    uint64_t line = slope * first;
    for (size_t i = first; i < end; i++, line += slope) {
        int64_t value = (int64_t)((uint64_t)values[i] - line);
        least = GV_MIN(least, value);
        greatest = GV_MAX(greatest, value);
    }
    return (gv_integer_range){least, greatest, (uint64_t)greatest - (uint64_t)least};
}

GV_INLINE gv_integer_range whole_range_loop(const int64_t *values, uint32_t count) {
    return find_range(values, 0, count, 0);
}
GV_VECTORIZED(gv_integer_range, whole_range, (const int64_t *values, uint32_t count), (values, count),
              whole_range_loop)

/* A way to store some numbers of steps. */
typedef struct fit {
    uint64_t slope;
    int64_t least; /* Of what the slope leaves. */
    unsigned width;
    unsigned anchor_width;
    int64_t *anchors;
} fit;

/* For each anchor's span of values. */
static unsigned fit_bits(const fit *candidate) {
    return candidate->width * GV_ANCHOR_SPAN + candidate->anchor_width;
}

/* Replaces `best` if a line of this slope, with or without anchors, is smaller. */
GV_INLINE void try_slope_loop(const int64_t *steps, uint32_t count, uint64_t slope, int64_t *anchors,
                              fit *best) {
    int64_t least = INT64_MAX;
    int64_t greatest = INT64_MIN;
    uint64_t widest = 0;
    for (size_t first = 0; first < count; first += GV_ANCHOR_SPAN) {
        gv_integer_range range = find_range(steps, first, GV_MIN(first + GV_ANCHOR_SPAN, count), slope);
        anchors[first / GV_ANCHOR_SPAN] = range.least;
        least = GV_MIN(least, range.least);
        greatest = GV_MAX(greatest, range.greatest);
        widest |= range.steps;
        if (gv_bits_width(widest) >= best->width) {
            return;
        }
    }
    unsigned whole_width = gv_bits_width((uint64_t)greatest - (uint64_t)least);
    fit line = {slope, least, whole_width, 0, NULL};
    fit anchored = {slope, least, gv_bits_width(widest), whole_width, anchors};
    const fit *better = fit_bits(&anchored) + GV_ANCHOR_SPAN / 2 < fit_bits(&line) ? &anchored : &line;
    if (fit_bits(better) + GV_ANCHOR_SPAN / 2 < fit_bits(best)) {
        *best = *better;
    }
}
GV_VECTORIZED(void, try_slope,
              (const int64_t *steps, uint32_t count, uint64_t slope, int64_t *anchors, fit *best),
              (steps, count, slope, anchors, best), try_slope_loop)

/* Turns steps into residuals, and the anchors into distances from the least. */
GV_INLINE void subtract_fit_loop(uint64_t *steps, uint32_t count, const fit *chosen) {
    uint64_t slope = chosen->slope;
    for (size_t first = 0; first < count; first += GV_ANCHOR_SPAN) {
        uint64_t line = (uint64_t)chosen->least + slope * first;
        if (chosen->anchors) {
            uint64_t *anchor = (uint64_t *)&chosen->anchors[first / GV_ANCHOR_SPAN];
            *anchor -= (uint64_t)chosen->least;
            line += *anchor;
        }
        size_t end = GV_MIN(first + GV_ANCHOR_SPAN, count);
        for (size_t i = first; i < end; i++, line += slope) {
            steps[i] -= line;
        }
    }
}
GV_VECTORIZED(void, subtract_fit, (uint64_t * steps, uint32_t count, const fit *chosen),
              (steps, count, chosen), subtract_fit_loop)

GV_INLINE void count_steps_loop(const int64_t *values, uint32_t count, uint64_t least, uint64_t common,
                                uint64_t *steps) {
    if (common == 1) {
        for (size_t i = 0; i < count; i++) {
            steps[i] = (uint64_t)values[i] - least;
        }
        return;
    }
    exact_divisor divisor = exact_divisor_of(common);
    for (size_t i = 0; i < count; i++) {
        steps[i] = divide_exactly((uint64_t)values[i] - least, &divisor);
    }
}
GV_VECTORIZED(void, count_steps,
              (const int64_t *values, uint32_t count, uint64_t least, uint64_t common, uint64_t *steps),
              (values, count, least, common, steps), count_steps_loop)

/* `anchors` has room for two sets of them. */
static fit choose_fit(const int64_t *steps, uint32_t count, uint64_t greatest, int64_t *anchors) {
    fit best = {.width = gv_bits_width(greatest)};
    if (count > 1 && greatest <= INT64_MAX / 4) {
        int64_t rise = steps[count - 1] - steps[0];
        int64_t run = count - 1;
        int64_t slope = (rise + (rise < 0 ? -run : run) / 2) / run;
        if (slope != 0) {
            try_slope(steps, count, (uint64_t)slope, anchors, &best);
        }
        try_slope(steps, count, 0, anchors + gv_divide_up(count, GV_ANCHOR_SPAN), &best);
    }
    return best;
}

gv_status gv_integers_write(gv_buffer *bytes, gv_arena *arena, const int64_t *values, uint32_t count,
                            gv_integer_range *range) {
    gv_arena_mark mark = gv_arena_position(arena);
    size_t anchor_count = gv_divide_up(count, GV_ANCHOR_SPAN);
    uint64_t *steps = gv_arena_array(arena, uint64_t, count + 2 * anchor_count);
    GV_NEED(steps);
    gv_integer_range whole = whole_range(values, count);
    uint64_t least = (uint64_t)whole.least;
    uint64_t divisor = whole.steps == 0 ? 1 : common_divisor(values, count, least, whole.steps);
    whole.steps /= divisor;
    count_steps(values, count, least, divisor, steps);
    fit chosen = choose_fit((const int64_t *)steps, count, whole.steps, (int64_t *)steps + count);
    if (chosen.slope != 0 || chosen.anchors) {
        subtract_fit(steps, count, &chosen);
    }
    gv_integers header = {
        .base = least + divisor * (uint64_t)chosen.least,
        .slope = divisor * chosen.slope,
        .divisor = divisor,
        .count = count,
        .residuals_at = (uint32_t)(sizeof header + gv_bits_size(anchor_count, chosen.anchor_width)),
        .width = chosen.width,
        .anchor_width = chosen.anchor_width,
    };
    size_t size = header.residuals_at + gv_bits_size(count, chosen.width);
    uint8_t *room = (uint8_t *)gv_buffer_reserve(bytes, size);
    GV_NEED(room);
    memcpy(room, &header, sizeof header);
    gv_bits_pack((const uint64_t *)chosen.anchors, anchor_count, chosen.anchor_width, room + sizeof header);
    gv_bits_pack(steps, count, chosen.width, room + header.residuals_at);
    bytes->size += size;
    if (range) {
        *range = whole;
    }
    gv_arena_rewind(arena, mark);
    return GV_OK;
}

/* Turns the residuals from `first` on into values. */
GV_INLINE void apply_formula_loop(const gv_integers *integers, size_t first, size_t count,
                                  uint64_t *numbers) {
    uint64_t slope = integers->slope;
    uint64_t divisor = integers->divisor;
    size_t span = integers->anchor_width != 0 ? GV_ANCHOR_SPAN : (size_t)1 << 32;
    for (size_t done = 0, end; done < count; done = end) {
        size_t index = first + done;
        end = GV_MIN(count, done + span - (index & (span - 1)));
        uint64_t anchor =
            gv_bits_get((const uint8_t *)(integers + 1), index / GV_ANCHOR_SPAN, integers->anchor_width);
        uint64_t line = integers->base + slope * index + divisor * anchor;
        if (divisor == 1) {
            for (size_t i = done; i < end; i++, line += slope) {
                numbers[i] += line;
            }
        } else {
            for (size_t i = done; i < end; i++, line += slope) {
                numbers[i] = numbers[i] * divisor + line;
            }
        }
    }
}
GV_VECTORIZED(void, apply_formula,
              (const gv_integers *integers, size_t first, size_t count, uint64_t *numbers),
              (integers, first, count, numbers), apply_formula_loop)

void gv_integers_read(const gv_integers *integers, uint32_t first, uint32_t count, int64_t *values) {
    if (count < LEAST_UNPACKED) {
        for (uint32_t i = 0; i < count; i++) {
            values[i] = gv_integers_get(integers, first + i);
        }
        return;
    }
    bool level = gv_integers_are_level(integers);
    gv_bits_unpack(gv_integers_residuals(integers), first, count, integers->width, level ? integers->base : 0,
                   level ? integers->divisor : 1, (uint64_t *)values);
    if (!level) {
        apply_formula(integers, first, count, (uint64_t *)values);
    }
}

bool gv_integers_read_narrow(const gv_integers *integers, uint32_t first, uint32_t count, uint32_t *values) {
    bool plain =
        gv_integers_are_level(integers) && integers->divisor == 1 && integers->width <= GV_BITS_NARROW;
    if (plain) {
        gv_bits_unpack_narrow(gv_integers_residuals(integers), first, count, integers->width,
                              (uint32_t)integers->base, values);
    }
    return plain;
}

enum {
    GATHER_CHUNK = 512,
    MOST_SWEPT = 4 * GATHER_CHUNK, /* Reading four consecutive values costs less than gathering one. */
    LEAST_SWEPT = 32,
};

/* Reads all the values from the least index to the greatest, unless those are far apart. */
GV_INLINE bool sweep_indexes(const gv_integers *integers, const uint32_t *indexes, size_t count,
                             int64_t *restrict values) {
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = GV_MIN(least, indexes[i]);
        greatest = GV_MAX(greatest, indexes[i]);
    }
    if (greatest - least >= count * (MOST_SWEPT / GATHER_CHUNK)) {
        return false;
    }
    int64_t swept[MOST_SWEPT];
    gv_integers_read(integers, least, greatest - least + 1, swept);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        values[i] = swept[indexes[i] - least];
    }
    return true;
}

GV_INLINE void gather_loop(const gv_integers *integers, const uint32_t *indexes, size_t count,
                           int64_t *restrict values) {
    for (size_t first = 0, end; first < count; first = end) {
        end = GV_MIN(first + GATHER_CHUNK, count);
        if (end - first < LEAST_SWEPT ||
            !sweep_indexes(integers, indexes + first, end - first, values + first)) {
            for (size_t i = first; i < end; i++) {
                values[i] = gv_integers_get(integers, indexes[i]);
            }
        }
    }
}
GV_VECTORIZED(void, gather,
              (const gv_integers *integers, const uint32_t *indexes, size_t count, int64_t *values),
              (integers, indexes, count, values), gather_loop)

void gv_integers_gather(const gv_integers *integers, const uint32_t *indexes, uint32_t count,
                        int64_t *values) {
    gather(integers, indexes, count, values);
}
