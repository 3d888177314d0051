/* The stored form of a group's adjacency: a header, then streams of the degrees, of each list's first
 * neighbour, of the gaps between later neighbours, and of the ordinals. A stream that says nothing is left
 * out. Streams are packed in small blocks, each with its own width, so that a hub's short gaps and a leaf's
 * long ones each take what they need. */
#include "storage/segment/edge_segment.h"

#include "base/buffer.h"
#include "base/cpu.h"
#include "storage/segment/bits.h"

enum {
    BLOCK = 16,
    WINDOW = 8192, /* Edges whose gaps are worked out at once. */
};

/* Bits of a summary's encoding. */
enum {
    ONE_EACH = 1,        /* The first rows have one edge each and the rest none: no degrees. */
    FIRSTS_AS_STEPS = 2, /* From the list before, in zigzag form, rather than from the least. */
    STORED_ORDINALS = 4, /* Otherwise parallel edges are numbered from 0. */
};

typedef struct header {
    uint32_t rows; /* Up to the last that has an edge. */
    uint32_t least_first;
} header;

/* The numbers are followed by zeros up to the end of a block. */
GV_INLINE unsigned block_width(const uint32_t *numbers) {
    uint32_t all = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        all |= numbers[i];
    }
    return gv_bits_width(all);
}

static void pad_stream(uint32_t *numbers, size_t count) {
    memset(numbers + count, 0, BLOCK * sizeof(uint32_t));
}

static size_t stream_bits(uint32_t *numbers, size_t count) {
    pad_stream(numbers, count);
    size_t bits = 0;
    for (size_t first = 0; first < count; first += BLOCK) {
        bits += BLOCK * block_width(numbers + first);
    }
    return bits;
}

/* `numbers` has room for a block more. */
static void write_stream(gv_buffer *bytes, uint32_t *numbers, size_t count) {
    uint8_t *next =
        (uint8_t *)gv_buffer_reserve(bytes, gv_divide_up(count, BLOCK) * (1 + BLOCK * sizeof(uint32_t)));
    if (!next) {
        return;
    }
    pad_stream(numbers, count);
    for (const uint32_t *block = numbers; block < numbers + count; block += BLOCK) {
        unsigned width = block_width(block);
        *next++ = (uint8_t)width;
        gv_bit_writer writer = {next};
        if (2 * width <= GV_BITS_WIDEST) {
            for (size_t i = 0; i < BLOCK; i += 2) {
                gv_bits_put(&writer, block[i] | (uint64_t)block[i + 1] << width, 2 * width);
            }
        } else {
            for (size_t i = 0; i < BLOCK; i++) {
                gv_bits_put(&writer, block[i], width);
            }
        }
        next = writer.next;
    }
    bytes->size = (size_t)((char *)next - bytes->data);
}

/* Writes only `count` numbers. */
static const uint8_t *read_stream(const uint8_t *next, size_t count, uint32_t *numbers) {
    for (size_t first = 0; first < count; first += BLOCK) {
        unsigned width = GV_MIN(*next, 32);
        next++;
        if (count - first >= BLOCK) {
#pragma GCC unroll 16
            for (size_t i = 0; i < BLOCK; i++) {
                numbers[first + i] = (uint32_t)gv_bits_get(next, i, width);
            }
        } else {
            for (size_t i = 0; i < count - first; i++) {
                numbers[first + i] = (uint32_t)gv_bits_get(next, i, width);
            }
        }
        next += width * BLOCK / 8;
    }
    return next;
}

typedef struct streams {
    header head;
    uint32_t *degrees;
    uint32_t *firsts;
    uint32_t *steps;
} streams;

/* Lists are short and of any length, so this loop runs over all rows, and the next over all edges, without a
 * branch. */
static void survey_rows(const gv_edge_group *edges, streams *out, gv_edge_summary *summary) {
    const uint32_t *offsets = edges->offsets;
    uint32_t nodes = 0;
    uint32_t greatest = 0;
    uint64_t squares = 0;
    for (uint32_t row = 0, rows = out->head.rows; row < rows; row++) {
        uint32_t degree = offsets[row + 1] - offsets[row];
        out->firsts[nodes] = edges->neighbours[offsets[row]];
        out->degrees[row] = degree;
        nodes += degree != 0;
        greatest = GV_MAX(greatest, degree);
        squares += (uint64_t)degree * degree;
    }
    *summary = (gv_edge_summary){.edges = offsets[GV_GROUP_ROWS],
                                 .nodes = nodes,
                                 .greatest_degree = greatest,
                                 .encoding = nodes == out->head.rows && greatest == 1 ? ONE_EACH : 0,
                                 .sum_of_squares = (double)squares};
}

/* Also finds the parallel edges and the loops. */
static void write_gaps(gv_buffer *bytes, const gv_edge_group *edges, uint32_t first_row,
                       gv_edge_summary *summary) {
    uint32_t starts[WINDOW]; /* The row plus one where a list starts, and elsewhere 0. */
    uint32_t gaps[WINDOW + 2 * BLOCK];
    uint32_t waiting = 0;
    uint32_t parallels = 0;
    uint32_t loops = 0;
    for (uint32_t first = 0, marked = 0, row = 0, previous = 0; first < summary->edges; first += WINDOW) {
        uint32_t count = GV_MIN(summary->edges - first, WINDOW);
        memset(starts, 0, count * sizeof(uint32_t));
        for (; edges->offsets[marked] < first + count; marked++) {
            starts[edges->offsets[marked] - first] = marked + 1;
        }
        const uint32_t *neighbours = edges->neighbours + first;
        for (size_t i = 0; i < count; i++) {
            uint32_t continues = starts[i] == 0;
            row = GV_MAX(row, starts[i]);
            gaps[waiting] = neighbours[i] - previous;
            waiting += continues;
            parallels |= continues & (neighbours[i] == previous);
            loops |= neighbours[i] == first_row + row - 1;
            previous = neighbours[i];
        }
        uint32_t rest[BLOCK];
        memcpy(rest, gaps + waiting / BLOCK * BLOCK, sizeof rest);
        write_stream(bytes, gaps, waiting / BLOCK * BLOCK);
        memcpy(gaps, rest, sizeof rest);
        waiting %= BLOCK;
    }
    write_stream(bytes, gaps, waiting);
    summary->has_ordinals = (uint8_t)parallels;
    summary->has_loops = (uint8_t)loops;
}

/* Leaves the smaller form in `firsts`, and says whether that is the steps. */
GV_INLINE bool encode_firsts_loop(streams *out, size_t count) {
    uint32_t *firsts = out->firsts;
    uint32_t *steps = out->steps;
    uint32_t least = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        least = GV_MIN(least, firsts[i]);
    }
    for (size_t i = 0; i < count; i++) {
        firsts[i] -= least;
    }
    steps[0] = firsts[0] << 1 ^ -(firsts[0] >> 31);
    for (size_t i = 1; i < count; i++) {
        uint32_t step = firsts[i] - firsts[i - 1];
        steps[i] = step << 1 ^ -(step >> 31);
    }
    out->head.least_first = least;
    bool smaller = stream_bits(steps, count) < stream_bits(firsts, count);
    out->firsts = smaller ? steps : firsts;
    return smaller;
}
GV_VECTORIZED(bool, encode_firsts, (streams * out, size_t count), (out, count), encode_firsts_loop)

static void number_parallels(const uint32_t *offsets, const uint32_t *neighbours, uint32_t rows,
                             uint32_t *ordinals) {
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t ordinal = 0;
        for (uint32_t i = offsets[row]; i < offsets[row + 1]; i++) {
            ordinal = i > offsets[row] && neighbours[i] == neighbours[i - 1] ? ordinal + 1 : 0;
            ordinals[i] = ordinal;
        }
    }
}

static gv_status encode(gv_buffer *bytes, gv_arena *arena, uint32_t group, const gv_edge_group *edges,
                        gv_edge_summary *summary) {
    size_t count = edges->offsets[GV_GROUP_ROWS];
    streams out = {.head.rows = GV_GROUP_ROWS};
    while (edges->offsets[out.head.rows - 1] == count) {
        out.head.rows--;
    }
    size_t rows = out.head.rows;
    GV_NEED(out.degrees = gv_arena_array(arena, uint32_t, 3 * (rows + BLOCK)));
    out.firsts = out.degrees + rows + BLOCK;
    out.steps = out.firsts + rows + BLOCK;
    survey_rows(edges, &out, summary);
    summary->encoding |= encode_firsts(&out, summary->nodes) ? FIRSTS_AS_STEPS : 0;
    gv_buffer_append(bytes, &out.head, sizeof(header));
    write_stream(bytes, out.degrees, summary->encoding & ONE_EACH ? 0 : rows);
    write_stream(bytes, out.firsts, summary->nodes);
    write_gaps(bytes, edges, group << GV_GROUP_SHIFT, summary);
    if (edges->ordinals) {
        uint32_t *ordinals = gv_arena_array(arena, uint32_t, count + BLOCK);
        GV_NEED(ordinals);
        number_parallels(edges->offsets, edges->neighbours, out.head.rows, ordinals);
        if (memcmp(ordinals, edges->ordinals, count * sizeof(uint32_t)) != 0) {
            summary->has_ordinals = true;
            summary->encoding |= STORED_ORDINALS;
            write_stream(bytes, memcpy(ordinals, edges->ordinals, count * sizeof(uint32_t)), count);
        }
    }
    return gv_buffer_status(bytes);
}

gv_status gv_edge_segment_write(gv_context *context, gv_arena *arena, gv_data_file *file, uint32_t group,
                                const gv_edge_group *edges, gv_edge_segment *segment) {
    *segment = (gv_edge_segment){0};
    if (edges->offsets[GV_GROUP_ROWS] == 0) {
        return GV_OK;
    }
    gv_status status = GV_OK;
    gv_arena_mark mark = gv_arena_position(arena);
    gv_buffer bytes = gv_buffer_make(context->memory);
    GV_TRY_DONE(encode(&bytes, arena, group, edges, &segment->summary));
    status = gv_data_file_append(file, context, bytes.data, bytes.size, &segment->extent);
done:
    gv_buffer_free(&bytes);
    gv_arena_rewind(arena, mark);
    return status;
}

static bool needs_offsets(const gv_edge_summary *summary, bool keep_positions) {
    return summary->greatest_degree > 1 || summary->has_ordinals ||
           (keep_positions && summary->edges > 0 && !(summary->encoding & ONE_EACH));
}

size_t gv_edge_segment_decoded_size(const gv_edge_segment *segment, bool keep_positions) {
    const gv_edge_summary *summary = &segment->summary;
    size_t lists = (size_t)summary->edges * (summary->has_ordinals ? 2 : 1);
    return (GV_GROUP_ROWS + (needs_offsets(summary, keep_positions) ? 1 + lists : 0)) * sizeof(uint32_t);
}

static const uint8_t *read_firsts(const uint8_t *next, const header *head, const gv_edge_summary *summary,
                                  uint32_t *firsts) {
    size_t count = summary->nodes;
    next = read_stream(next, count, firsts);
    uint32_t first = head->least_first;
    if (summary->encoding & FIRSTS_AS_STEPS) {
        for (size_t i = 0; i < count; i++) {
            first += firsts[i] >> 1 ^ -(firsts[i] & 1);
            firsts[i] = first;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            firsts[i] += first;
        }
    }
    return next;
}

/* Builds the lists over the gaps, which start `nodes` places in, so that writing never overtakes reading. */
static void join_lists(const uint32_t *offsets, uint32_t rows, const uint32_t *firsts, uint32_t nodes,
                       uint32_t *neighbours) {
    const uint32_t *gaps = neighbours + nodes;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t start = offsets[row];
        uint32_t end = offsets[row + 1];
        if (start == end) {
            continue;
        }
        uint32_t neighbour = *firsts++;
        neighbours[start] = neighbour;
        for (uint32_t i = start + 1; i < end; i++) {
            neighbour += *gaps++;
            neighbours[i] = neighbour;
        }
    }
}

static void decode_lists(const uint8_t *next, const header *head, const gv_edge_summary *summary,
                         uint32_t *offsets, gv_edge_group *edges) {
    uint32_t firsts[GV_GROUP_ROWS];
    uint32_t *neighbours = offsets + GV_GROUP_ROWS + 1;
    uint32_t *ordinals = summary->has_ordinals ? neighbours + summary->edges : NULL;
    bool one_each = summary->encoding & ONE_EACH;
    next = read_stream(next, one_each ? 0 : head->rows, offsets + 1);
    uint32_t total = offsets[0] = 0;
    for (uint32_t row = 1; row <= GV_GROUP_ROWS; row++) {
        total += row > head->rows ? 0 : one_each ? 1 : offsets[row];
        offsets[row] = total;
    }
    next = read_firsts(next, head, summary, firsts);
    next = read_stream(next, summary->edges - summary->nodes, neighbours + summary->nodes);
    join_lists(offsets, head->rows, firsts, summary->nodes, neighbours);
    if (summary->encoding & STORED_ORDINALS) {
        read_stream(next, summary->edges, ordinals);
    } else if (ordinals) {
        number_parallels(offsets, neighbours, head->rows, ordinals);
    }
    *edges = (gv_edge_group){offsets, neighbours, ordinals};
}

static void decode_column(const uint8_t *next, const header *head, const gv_edge_summary *summary,
                          uint32_t *neighbours) {
    if (summary->encoding & ONE_EACH) {
        read_firsts(next, head, summary, neighbours);
        return;
    }
    uint32_t firsts[GV_GROUP_ROWS + 1];
    read_firsts(read_stream(next, head->rows, neighbours), head, summary, firsts);
    for (uint32_t row = 0, taken = 0; row < head->rows; row++) {
        uint32_t degree = neighbours[row];
        neighbours[row] = firsts[taken] | (degree - 1); /* GV_NO_ROW without an edge. */
        taken += degree;
    }
}

gv_status gv_edge_segment_decode(const gv_edge_segment *segment, gv_context *context, bool keep_positions,
                                 void *space, gv_edge_group *edges) {
    const gv_edge_summary *summary = &segment->summary;
    header head = {0};
    const uint8_t *next = NULL;
    if (summary->edges > 0) {
        GV_TRY(gv_extent_read(&segment->extent, context, &next));
        memcpy(&head, next, sizeof head);
        next += sizeof head;
    }
    if (needs_offsets(summary, keep_positions)) {
        decode_lists(next, &head, summary, space, edges);
        return GV_OK;
    }
    uint32_t *neighbours = space;
    if (summary->edges > 0) {
        decode_column(next, &head, summary, neighbours);
    }
    memset(neighbours + head.rows, 0xff, (GV_GROUP_ROWS - head.rows) * sizeof(uint32_t));
    *edges = (gv_edge_group){.neighbours = neighbours};
    return GV_OK;
}
