/* A page covers 64 positions and holds only those that were written, packed in order, in the type that the
 * column had at the time. So scattered writes cost little memory, and a column widens without being touched.
 */
#include "storage/native/column.h"

#include "base/cpu.h"

enum {
    PAGE_SHIFT = 6,
    PAGE_ROWS = 1 << PAGE_SHIFT,
    FIRST_CELLS = 2,
};

typedef struct page {
    const gv_type *type;
    uint64_t written;
    uint64_t nulls;
    char cells[];
} page;

static uint32_t group_of(gv_place place) {
    return (uint32_t)(place >> 32);
}

static uint32_t position_of(gv_place place) {
    return (uint32_t)place;
}

static uint64_t bit_of(gv_place place) {
    return (uint64_t)1 << (place % PAGE_ROWS);
}

static uint32_t cell_of(const page *holder, gv_place place) {
    uint64_t below = bit_of(place) - 1;
    uint64_t written = holder->written & below;
    return written == below ? place % PAGE_ROWS : (uint32_t)__builtin_popcountll(written);
}

static size_t width_of(const gv_type *type) {
    return gv_layout_width(gv_type_layout(type));
}

/* With constant sizes, the copies need no call. */
static inline void copy_cell(void *to, const void *from, size_t width) {
    if (width == sizeof(int64_t)) {
        memcpy(to, from, sizeof(int64_t));
    } else if (width == sizeof(gv_string)) {
        memcpy(to, from, sizeof(gv_string));
    } else if (width == sizeof(gv_value)) {
        memcpy(to, from, sizeof(gv_value));
    } else {
        memcpy(to, from, 1);
    }
}

static gv_value value_in(const page *holder, gv_place place) {
    gv_vector cells = {.type = holder->type, .data = (void *)holder->cells};
    return holder->nulls & bit_of(place) ? gv_null() : gv_vector_get(&cells, cell_of(holder, place));
}

gv_place *gv_places_of_nodes(gv_arena *arena, const gv_node *nodes, uint32_t count) {
    gv_place *places = gv_arena_array(arena, gv_place, count);
    for (uint32_t i = 0; places && i < count; i++) {
        places[i] = gv_place_of_row(gv_node_row(nodes[i]));
    }
    return places;
}

gv_place *gv_places_from(gv_arena *arena, gv_place first, uint32_t count) {
    gv_place *places = gv_arena_array(arena, gv_place, count);
    for (uint32_t i = 0; places && i < count; i++) {
        places[i] = first + i;
    }
    return places;
}

gv_node *gv_nodes_of_rows(gv_arena *arena, uint32_t table, const uint32_t *rows, uint32_t first_row,
                          uint32_t count) {
    gv_node *nodes = gv_arena_array(arena, gv_node, count);
    for (uint32_t i = 0; nodes && i < count; i++) {
        nodes[i] = gv_node_make(table, rows ? rows[i] : first_row + i);
    }
    return nodes;
}

bool gv_column_has_pages(const gv_strip *strip, uint32_t group) {
    const gv_column_patch *patch = gv_column_patch_of(strip, group);
    return patch && !gv_tree_is_empty(&patch->pages);
}

static inline gv_shelf shelf_in(const gv_strip *strip, const gv_listing *listing, uint32_t group) {
    const gv_column_patch *patch = gv_column_patch_of(strip, group);
    return patch ? patch->base : gv_listing_shelf(listing, group);
}

gv_status gv_column_shelf(const gv_strip *strip, gv_context *context, uint32_t group, gv_shelf *shelf) {
    const gv_listing *listing;
    GV_TRY(gv_directory_listing(strip->directory, context, &listing));
    *shelf = shelf_in(strip, listing, group);
    return GV_OK;
}

/* NULL where the place is in none. */
static inline const gv_segment *segment_on(gv_shelf shelf, gv_place place) {
    uint32_t index = position_of(place) >> GV_GROUP_SHIFT;
    return index < shelf.count ? &shelf.segments[index] : NULL;
}

static inline const gv_segment *segment_at(const gv_strip *strip, const gv_listing *listing, gv_place place) {
    return segment_on(shelf_in(strip, listing, group_of(place)), place);
}

static inline const page *page_at(const gv_strip *strip, gv_place place) {
    const gv_column_patch *patch = gv_column_patch_of(strip, group_of(place));
    uint32_t number = position_of(place) >> PAGE_SHIFT;
    return patch && number >= patch->first_page ? gv_tree_get(&patch->pages, number) : NULL;
}

/* Remembers the last page, since places tend to come in runs. */
typedef struct page_finder {
    gv_place number;
    const page *found;
} page_finder;

/* The page that has the place written, or NULL. */
static inline const page *find_written(const gv_strip *strip, page_finder *finder, gv_place place) {
    if (place >> PAGE_SHIFT != finder->number) {
        *finder = (page_finder){place >> PAGE_SHIFT, page_at(strip, place)};
    }
    return finder->found && (finder->found->written & bit_of(place)) ? finder->found : NULL;
}

/* What a segment returns may be the file's own bytes. */
static gv_status make_writable(gv_context *context, gv_arena *arena, const gv_type *type, uint32_t count,
                               gv_vector *vector) {
    GV_TRY(gv_vector_widen(context, arena, vector, count, type, vector));
    gv_vector copy = {.type = type, .data = gv_arena_copy(arena, vector->data, count * width_of(type))};
    copy.nulls = vector->nulls ? gv_arena_copy(arena, vector->nulls, count) : gv_arena_zeroed(arena, count);
    GV_NEED(copy.data && copy.nulls);
    *vector = copy;
    return GV_OK;
}

static gv_status does_not_hold(gv_context *context) {
    return gv_fail(context, GV_CORRUPTION_ERROR, "ColumnTypeMismatch",
                   "A stored value does not have its column's type.");
}

/* Puts what the pages have over what the segments gave. Without `places`, they run from `first`. */
static gv_status overlay(const gv_strip *strip, gv_context *context, gv_arena *arena, const gv_type *type,
                         const gv_place *places, gv_place first, uint32_t count, gv_vector *result) {
    page_finder finder = {GV_NO_PLACE};
    size_t width = width_of(type);
    bool writable = false;
    for (uint32_t i = 0; i < count; i++) {
        gv_place place = places ? places[i] : first + i;
        const page *holder = find_written(strip, &finder, place);
        if (!holder) {
            continue;
        }
        if (!writable) {
            GV_TRY(make_writable(context, arena, type, count, result));
            writable = true;
        }
        if (holder->type == type) {
            copy_cell(result->bytes + i * width, holder->cells + cell_of(holder, place) * width, width);
        } else {
            gv_value value = value_in(holder, place);
            if (!gv_vector_put(result, i, &value)) {
                return does_not_hold(context);
            }
        }
        result->nulls[i] = (holder->nulls & bit_of(place)) != 0;
    }
    if (writable && !memchr(result->nulls, 1, count)) {
        result->nulls = NULL;
    }
    return GV_OK;
}

gv_status gv_column_read_run(const gv_strip *strip, gv_context *context, gv_arena *arena, const gv_type *type,
                             gv_place first, uint32_t count, gv_vector *result) {
    const gv_listing *listing;
    GV_TRY(gv_directory_listing(strip->directory, context, &listing));
    const gv_segment *segment = segment_at(strip, listing, first);
    GV_TRY(segment ? gv_segment_read(segment, context, arena, type, first % GV_GROUP_ROWS, count, result)
                   : gv_vector_of_nulls(arena, type, count, result));
    return gv_column_has_pages(strip, group_of(first))
               ? overlay(strip, context, arena, type, NULL, first, count, result)
               : GV_OK;
}

static gv_status gather_stored(const gv_strip *strip, gv_context *context, gv_arena *arena,
                               const gv_type *type, const gv_place *places, uint32_t count, bool one_segment,
                               gv_vector *result) {
    const gv_listing *listing;
    GV_TRY(gv_directory_listing(strip->directory, context, &listing));
    uint32_t *rows = gv_arena_array(arena, uint32_t, count);
    GV_NEED(rows);
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = places[i] % GV_GROUP_ROWS;
    }
    if (one_segment) {
        const gv_segment *segment = segment_at(strip, listing, places[0]);
        return segment ? gv_segment_gather(segment, context, arena, type, rows, count, result)
                       : gv_vector_of_nulls(arena, type, count, result);
    }
    const gv_segment **segments = gv_arena_array(arena, const gv_segment *, count);
    GV_NEED(segments);
    bool is_clean = listing && gv_tree_is_empty(&strip->patches);
    const gv_listing stored = is_clean ? *listing : (gv_listing){0};
    for (uint32_t i = 0; i < count; i++) {
        segments[i] = is_clean ? segment_on(gv_listing_shelf(&stored, group_of(places[i])), places[i])
                               : segment_at(strip, listing, places[i]);
    }
    return gv_segments_gather(segments, context, arena, type, rows, count, result);
}

gv_status gv_column_read(const gv_strip *strip, gv_context *context, gv_arena *arena, const gv_type *type,
                         const gv_place *places, uint32_t count, gv_vector *result) {
    if (count == 0) {
        return gv_vector_allocate(arena, type, 0, result);
    }
    gv_place differences = 0;
    gv_place gaps = 0;
    for (uint32_t i = 0; i < count; i++) {
        differences |= places[i] ^ places[0];
        gaps |= places[i] ^ (places[0] + i);
    }
    bool one_segment = differences < GV_GROUP_ROWS;
    if (one_segment && gaps == 0) {
        return gv_column_read_run(strip, context, arena, type, places[0], count, result);
    }
    GV_TRY(gather_stored(strip, context, arena, type, places, count, one_segment, result));
    bool clean =
        one_segment ? !gv_column_has_pages(strip, group_of(places[0])) : gv_tree_is_empty(&strip->patches);
    return clean ? GV_OK : overlay(strip, context, arena, type, places, 0, count, result);
}

GV_INLINE bool consecutive_loop(const gv_node *nodes, size_t count) {
    gv_node gaps = 0;
    gv_node expected = nodes[0];
    for (size_t i = 0; i < count; i++) {
        gaps |= nodes[i] ^ expected++;
    }
    return gaps == 0;
}
GV_VECTORIZED(bool, are_consecutive, (const gv_node *nodes, size_t count), (nodes, count), consecutive_loop)

static bool is_run_in_one_group(const gv_node *nodes, uint32_t count) {
    if (count == 0 || nodes[count - 1] - nodes[0] != count - 1 ||
        (nodes[count - 1] ^ nodes[0]) >= GV_GROUP_ROWS) {
        return false;
    }
    return are_consecutive(nodes, count);
}

gv_status gv_column_read_nodes(const gv_strip *strip, gv_context *context, gv_arena *arena,
                               const gv_type *type, const gv_node *nodes, uint32_t count, gv_vector *result) {
    if (is_run_in_one_group(nodes, count)) {
        return gv_column_read_run(strip, context, arena, type, gv_place_of_row(gv_node_row(nodes[0])), count,
                                  result);
    }
    const gv_place *places = gv_places_of_nodes(arena, nodes, count);
    GV_NEED(places);
    return gv_column_read(strip, context, arena, type, places, count, result);
}

static gv_status own_patch(gv_strip *strip, gv_context *context, gv_heap *heap, uint32_t group,
                           gv_column_patch **patch) {
    void **link;
    GV_TRY(gv_tree_link(&strip->patches, heap, group, &link));
    bool is_new = *link == NULL;
    GV_TRY(gv_heap_own(heap, link, sizeof **patch));
    *patch = *link;
    if (is_new) {
        const gv_listing *listing;
        GV_TRY(gv_directory_listing(strip->directory, context, &listing));
        (*patch)->base = gv_listing_shelf(listing, group);
    }
    return GV_OK;
}

/* Writes cells one by one, and finds a page again only when the place moves to another. */
typedef struct page_writer {
    gv_strip *strip;
    gv_heap *heap;
    const gv_type *type;
    gv_layout layout;
    size_t width;
    gv_place number;
    void **link;
    uint32_t used;
    uint32_t capacity;
} page_writer;

static page_writer page_writer_make(gv_strip *strip, gv_heap *heap, const gv_type *type) {
    return (page_writer){strip, heap, type, gv_type_layout(type), width_of(type), GV_NO_PLACE};
}

static gv_status retype_page(page_writer *writer, gv_context *context) {
    const page *old = *writer->link;
    size_t size = sizeof(page) + writer->used * writer->width;
    page *retyped = gv_heap_zeroed(writer->heap, size);
    GV_NEED(retyped);
    *retyped = (page){writer->type, old->written, old->nulls};
    gv_vector cells = {.type = writer->type, .data = retyped->cells};
    for (uint64_t left = old->written & ~old->nulls; left; left &= left - 1) {
        gv_place place = __builtin_ctzll(left);
        gv_value value = value_in(old, place);
        if (!gv_vector_put(&cells, cell_of(old, place), &value)) {
            return does_not_hold(context);
        }
    }
    gv_heap_retire(writer->heap, old);
    *writer->link = retyped;
    return GV_OK;
}

static gv_status reserve_cells(page_writer *writer, uint32_t cells) {
    size_t used = sizeof(page) + writer->used * writer->width;
    GV_TRY(gv_heap_reserve(writer->heap, writer->link, used, sizeof(page) + cells * writer->width));
    writer->capacity = (uint32_t)((gv_heap_capacity(*writer->link) - sizeof(page)) / writer->width);
    return GV_OK;
}

static gv_status turn_to_page(page_writer *writer, gv_context *context, gv_place place,
                              uint32_t cells_if_new) {
    gv_column_patch *patch;
    GV_TRY(own_patch(writer->strip, context, writer->heap, group_of(place), &patch));
    uint32_t number = position_of(place) >> PAGE_SHIFT;
    patch->first_page = gv_tree_is_empty(&patch->pages) ? number : GV_MIN(patch->first_page, number);
    GV_TRY(gv_tree_link(&patch->pages, writer->heap, number, &writer->link));
    writer->number = place >> PAGE_SHIFT;
    const page *old = *writer->link;
    writer->used = old ? __builtin_popcountll(old->written) : 0;
    if (!old) {
        GV_TRY(reserve_cells(writer, cells_if_new));
        *(page *)*writer->link = (page){writer->type};
        return GV_OK;
    }
    if (old->type != writer->type) {
        GV_TRY(retype_page(writer, context));
    }
    return reserve_cells(writer, writer->used);
}

/* The cell of a place in the writer's page, which is made if need be. */
static inline gv_status open_cell(page_writer *writer, gv_place place, bool is_null, char **cell) {
    page *holder = *writer->link;
    uint64_t bit = bit_of(place);
    uint32_t index = cell_of(holder, place);
    if (!(holder->written & bit)) {
        if (writer->used == writer->capacity) {
            GV_TRY(reserve_cells(writer, writer->used + 1));
            holder = *writer->link;
        }
        if (index < writer->used) {
            char *from = holder->cells + index * writer->width;
            memmove(from + writer->width, from, (writer->used - index) * writer->width);
        }
        holder->written |= bit;
        writer->used++;
    }
    holder->nulls = is_null ? holder->nulls | bit : holder->nulls & ~bit;
    *cell = holder->cells + index * writer->width;
    return GV_OK;
}

static uint32_t cells_expected(const gv_place *places, uint32_t count) {
    uint32_t run = 1;
    while (run < GV_MIN(count, PAGE_ROWS) && (places[run] ^ places[0]) < PAGE_ROWS) {
        run++;
    }
    return GV_MAX(run, FIRST_CELLS);
}

GV_INLINE gv_status write_value(page_writer *writer, gv_context *context, const gv_place *places,
                                const gv_vector *values, uint32_t row, uint32_t count) {
    if (places[row] >> PAGE_SHIFT != writer->number) {
        GV_TRY(turn_to_page(writer, context, places[row], cells_expected(places + row, count - row)));
    }
    char *cell;
    GV_TRY(open_cell(writer, places[row], gv_vector_is_null(values, row), &cell));
    copy_cell(cell, values->bytes + row * writer->width, writer->width);
    if (writer->layout == GV_LAYOUT_STRING) {
        return gv_string_keep(&writer->heap->arena, (gv_string *)cell);
    }
    return writer->layout == GV_LAYOUT_VALUE ? gv_value_keep(&writer->heap->arena, (gv_value *)cell) : GV_OK;
}

gv_status gv_column_append(gv_strip *strip, gv_context *context, gv_heap *heap, const gv_place *places,
                           const gv_vector *values, uint32_t count) {
    page_writer writer = page_writer_make(strip, heap, values->type);
    for (uint32_t i = 0; i < count; i++) {
        GV_TRY(gv_vector_is_null(values, i) ? GV_OK
                                            : write_value(&writer, context, places, values, i, count));
    }
    return GV_OK;
}

/* A place may repeat in a batch, so the pages know better than what was read before it. */
static bool has_value(const gv_strip *strip, gv_place place, bool had_one) {
    const page *holder = find_written(strip, &(page_finder){GV_NO_PLACE}, place);
    return holder ? !(holder->nulls & bit_of(place)) : had_one;
}

gv_status gv_column_overwrite(gv_strip *strip, gv_context *context, gv_heap *heap, gv_arena *arena,
                              const gv_place *places, const gv_vector *values, uint32_t count,
                              uint32_t *changes) {
    gv_vector before = {0};
    GV_TRY(values->nulls ? gv_column_read(strip, context, arena, values->type, places, count, &before)
                         : GV_OK);
    page_writer writer = page_writer_make(strip, heap, values->type);
    *changes = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!gv_vector_is_null(values, i) || has_value(strip, places[i], !gv_vector_is_null(&before, i))) {
            GV_TRY(write_value(&writer, context, places, values, i, count));
            ++*changes;
        }
    }
    return GV_OK;
}

gv_status gv_column_replace(gv_strip *strip, gv_heap *heap, uint32_t group, const gv_segment *segments,
                            uint32_t count) {
    void **link;
    GV_TRY(gv_tree_link(&strip->patches, heap, group, &link));
    GV_TRY(gv_heap_own(heap, link, sizeof(gv_column_patch)));
    const gv_segment *copies = gv_arena_copy(&heap->arena, segments, count * sizeof *segments);
    GV_NEED(copies);
    *(gv_column_patch *)*link = (gv_column_patch){.base = {.segments = copies, .count = count}};
    return GV_OK;
}

/* The flags in the segments alone. A strip of flags is only ever written through pages. */
static gv_status read_stored_flags(const gv_strip *strip, gv_context *context, const gv_node *nodes,
                                   uint32_t count, uint8_t *flags) {
    if (!strip->directory) {
        memset(flags, 0, count);
        return GV_OK;
    }
    gv_arena arena = gv_arena_make(context->memory);
    gv_vector stored;
    gv_status status = gv_column_read_nodes(&(gv_strip){strip->directory}, context, &arena,
                                            gv_type_plain(GV_TYPE_BOOLEAN), nodes, count, &stored);
    if (status == GV_OK) {
        memcpy(flags, stored.bytes, count);
    }
    gv_arena_free(&arena);
    return status;
}

gv_status gv_flags_read(const gv_strip *strip, gv_context *context, const gv_node *nodes, uint32_t count,
                        uint8_t *flags) {
    GV_TRY(read_stored_flags(strip, context, nodes, count, flags));
    page_finder finder = {GV_NO_PLACE};
    for (uint32_t i = 0; i < count && !gv_tree_is_empty(&strip->patches); i++) {
        gv_place place = gv_place_of_row(gv_node_row(nodes[i]));
        const page *holder = find_written(strip, &finder, place);
        if (holder) {
            flags[i] = !(holder->nulls & bit_of(place));
        }
    }
    return GV_OK;
}

gv_status gv_flags_write(gv_strip *strip, gv_context *context, gv_heap *heap, gv_arena *arena,
                         const gv_node *nodes, uint32_t count, bool flag, gv_node *changed,
                         uint32_t *changed_count) {
    uint8_t *before = gv_arena_allocate(arena, count);
    GV_NEED(before);
    GV_TRY(gv_flags_read(strip, context, nodes, count, before));
    page_writer writer = page_writer_make(strip, heap, gv_type_plain(GV_TYPE_BOOLEAN));
    *changed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (before[i] == flag) {
            continue;
        }
        gv_place place = gv_place_of_row(gv_node_row(nodes[i]));
        if (place >> PAGE_SHIFT != writer.number) {
            GV_TRY(turn_to_page(&writer, context, place, PAGE_ROWS));
        }
        const page *holder = *writer.link;
        bool repeats = (holder->written & bit_of(place)) && !(holder->nulls & bit_of(place)) == flag;
        if (!repeats) {
            char *cell;
            GV_TRY(open_cell(&writer, place, !flag, &cell));
            *cell = (char)flag;
            changed[(*changed_count)++] = nodes[i];
        }
    }
    return GV_OK;
}

gv_status gv_table_keep_existing(const gv_table *table, gv_context *context, gv_node *nodes,
                                 uint32_t *count) {
    uint8_t deleted[GV_BATCH_ROWS];
    uint32_t kept = 0;
    for (uint32_t first = 0; first < *count; first += GV_BATCH_ROWS) {
        uint32_t span = GV_MIN(*count - first, GV_BATCH_ROWS);
        GV_TRY(gv_flags_read(&table->deleted, context, nodes + first, span, deleted));
        for (uint32_t i = 0; i < span; i++) {
            gv_node node = nodes[first + i];
            nodes[kept] = node;
            kept += !deleted[i] && gv_node_row(node) < table->node.row_limit;
        }
    }
    *count = kept;
    return GV_OK;
}
