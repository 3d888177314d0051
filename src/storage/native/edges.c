/* Reading and editing adjacency. A worker sees a patched group through a view: the decoded arrays together
 * with its version's patch. The writer changes its own patch in place, so a view is made again only when a
 * transaction first touches the group. */
#include "storage/native/edges.h"

#include "storage/provider.h"

/* Shared by every group that has no stored edges. Never written. */
static uint32_t zeros[GV_GROUP_ROWS + 1];
static const gv_edge_group no_edges = {.offsets = zeros, .neighbours = zeros};

typedef struct view {
    gv_edge_group group;
    const gv_edge_patch *patch;
} view;

static uint32_t index_in_group(uint32_t row) {
    return row & (GV_GROUP_ROWS - 1);
}

static bool is_patched(const gv_edge_group *group, uint32_t row) {
    return group->patched && gv_bit_test(group->patched, index_in_group(row));
}

/* Of a patched row; NULL if it has no edges. */
static gv_edge_list *list_of(const gv_edge_group *group, uint32_t row) {
    gv_edge_list *const *page = ((const view *)group)->patch->pages[index_in_group(row) / GV_LIST_PAGE_ROWS];
    return page ? page[row % GV_LIST_PAGE_ROWS] : NULL;
}

gv_edges gv_edge_group_patch(const gv_edge_group *group, uint32_t row_in_group) {
    gv_edge_list *list = list_of(group, row_in_group);
    if (!list) {
        return (gv_edges){.neighbours = zeros};
    }
    return GV_LIKELY(gv_edge_list_waiting_count(list) == 0) ? gv_edge_list_merged_part(list)
                                                            : gv_edge_list_edges(list);
}

uint32_t gv_edge_group_degree(const gv_edge_group *group, uint32_t row) {
    const gv_edge_list *list = is_patched(group, row) ? list_of(group, row) : NULL;
    return list ? list->degree : gv_edge_group_edges(group, row).count;
}

gv_status gv_edge_group_between(const gv_edge_group *group, gv_arena *arena, uint32_t row, uint32_t neighbour,
                                gv_edges *edges) {
    const gv_edge_list *list = is_patched(group, row) ? list_of(group, row) : NULL;
    if (list) {
        return gv_edge_list_between(list, arena, neighbour, edges);
    }
    gv_edges all = gv_edge_group_edges(group, row);
    *edges = gv_edges_to(&all, neighbour);
    return GV_OK;
}

static uint32_t first_stored_slot(const gv_edge_group *group, uint32_t row) {
    return group->offsets ? group->offsets[index_in_group(row)] : index_in_group(row);
}

void gv_edge_group_slots(const gv_edge_group *group, uint32_t row, uint32_t count, uint32_t *slots) {
    if (count > 0 && is_patched(group, row)) {
        memcpy(slots, gv_edge_list_slots(list_of(group, row)), count * sizeof *slots);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        slots[i] = first_stored_slot(group, row) + i;
    }
}

gv_status gv_edges_shelf(const gv_strip *side, gv_context *context, uint32_t group, gv_shelf *shelf) {
    const gv_edge_patch *patch = gv_edge_patch_of(side, group);
    if (patch) {
        *shelf = (gv_shelf){.edges = patch->base, .count = patch->base != NULL};
        return GV_OK;
    }
    const gv_listing *listing;
    GV_TRY(gv_directory_listing(side->directory, context, &listing));
    *shelf = gv_listing_shelf(listing, group);
    return GV_OK;
}

gv_status gv_table_position_count(const gv_table *table, gv_context *context, uint32_t group,
                                  uint32_t *count) {
    if (!table->of_rels) {
        *count = gv_group_span(table->node.row_limit, group);
        return GV_OK;
    }
    const gv_edge_patch *patch = gv_edge_patch_of(&table->sides[GV_FORWARD], group);
    gv_shelf shelf;
    GV_TRY(gv_edges_shelf(&table->sides[GV_FORWARD], context, group, &shelf));
    uint32_t stored = shelf.count > 0 ? shelf.edges->summary.edges : 0;
    *count = patch ? patch->next_slot : stored;
    return GV_OK;
}

static gv_status decode_forward(const gv_edge_recipe *recipe, gv_context *context, void *space,
                                gv_edge_group *group) {
    return gv_edge_segment_decode(recipe->source, context, true, space, group);
}

static gv_status decode_backward(const gv_edge_recipe *recipe, gv_context *context, void *space,
                                 gv_edge_group *group) {
    return gv_edge_segment_decode(recipe->source, context, false, space, group);
}

gv_status gv_edges_pin(const gv_adjacency *adjacency, gv_context *context, const gv_edge_segment *segment,
                       const gv_edge_group **pinned) {
    if (!segment || !segment->extent.file) {
        *pinned = &no_edges;
        return GV_OK;
    }
    bool forward = adjacency->direction == GV_FORWARD;
    gv_edge_recipe recipe = {gv_data_file_id(segment->extent.file), segment->extent.offset,
                             gv_edge_segment_decoded_size(segment, forward),
                             forward ? decode_forward : decode_backward, segment};
    return gv_graph_pin(adjacency->graph, context, &recipe, pinned);
}

gv_status gv_edges_load(const gv_adjacency *adjacency, gv_context *context, uint32_t group,
                        const gv_edge_group **loaded) {
    const gv_strip *side = &gv_graph_rels(adjacency->graph, adjacency->table)->sides[adjacency->direction];
    gv_shelf shelf;
    GV_TRY(gv_edges_shelf(side, context, group, &shelf));
    GV_TRY(gv_edges_pin(adjacency, context, shelf.count > 0 ? shelf.edges : NULL, loaded));
    const gv_edge_patch *patch = gv_edge_patch_of(side, group);
    if (patch && patch->edited) {
        view *patched = gv_graph_allocate_pinned(adjacency->graph, context, sizeof *patched);
        GV_NEED(patched);
        *patched = (view){**loaded, patch};
        patched->group.patched = patch->patched;
        *loaded = &patched->group;
    }
    return GV_OK;
}

enum {
    LOCATE_CHUNK = 32,
    LONGEST_SEARCHED_ALONE = 16,
    NEARBY_ROWS = 4, /* Rows so close after another need no fetching. */
    CACHE_LINE = 64,
};

/* Forced inline, because a compiler drops calls to a function that does nothing but prefetch. */
GV_INLINE void prefetch_row(const gv_edge_group *group, uint32_t row, bool neighbours) {
    if (is_patched(group, row)) {
        const char *list = neighbours ? (const char *)list_of(group, row) : NULL;
        __builtin_prefetch(list);
        __builtin_prefetch(list ? list + CACHE_LINE : NULL);
    } else if (group->offsets) {
        const uint32_t *offset = &group->offsets[index_in_group(row)];
        __builtin_prefetch(neighbours ? &group->neighbours[*offset] : offset);
        if (neighbours && group->ordinals) {
            __builtin_prefetch(&group->ordinals[*offset]);
        }
    }
}

/* Locates those at the start of `rels` that have one source, and says how many they are. In forward order
 * each is the edge after the last, so that is tried first. */
static inline uint32_t locate_from_row(const gv_edge_group *group, const gv_rel *rels, uint32_t count,
                                       gv_place *places) {
    uint32_t row = rels->source;
    gv_place first = gv_place_make(row >> GV_GROUP_SHIFT, 0);
    const gv_edge_list *list = is_patched(group, row) ? list_of(group, row) : NULL;
    if (GV_UNLIKELY(list && gv_edge_list_waiting_count(list) > 0)) {
        uint32_t slot = gv_edge_list_find(list, rels->target, rels->ordinal);
        *places = slot == GV_NO_SLOT ? GV_NO_PLACE : first + slot;
        return 1;
    }
    gv_edges edges = list ? gv_edge_list_merged_part(list) : gv_edge_group_edges(group, row);
    const uint32_t *slots = list ? gv_edge_list_slots(list) : NULL;
    first += list ? 0 : first_stored_slot(group, row);
    uint32_t done = 0;
    for (uint32_t index = 0; done < count && rels[done].source == row; done++, index++) {
        const gv_rel *rel = &rels[done];
        bool found = gv_edges_have_at(&edges, index, rel->target, rel->ordinal);
        if (!found) {
            index = gv_edges_search(&edges, rel->target, rel->ordinal);
            found = gv_edges_have_at(&edges, index, rel->target, rel->ordinal);
        }
        places[done] = found ? first + (slots ? slots[index] : index) : GV_NO_PLACE;
    }
    return done;
}

/* A scattered edge misses the cache on its row's offset and then on its neighbours, so each of those is
 * fetched for a whole chunk before it is needed. */
static gv_status prefetch_sources(const gv_adjacency *forward, gv_context *context, const gv_rel *rels,
                                  uint32_t count, bool neighbours) {
    if (rels[count - 1].source - rels[0].source < NEARBY_ROWS * count) {
        return GV_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || rels[i].source - rels[i - 1].source >= NEARBY_ROWS) {
            const gv_edge_group *group;
            GV_TRY(gv_adjacency_group(forward, context, rels[i].source, &group));
            prefetch_row(group, rels[i].source, neighbours);
        }
    }
    return GV_OK;
}

/* Relationships that each need a search in a long stored list of their own. */
typedef struct strays {
    gv_searches searches;
    const gv_edge_group *groups[GV_SEARCHES_AT_ONCE];
    uint32_t indexes[GV_SEARCHES_AT_ONCE];
} strays;

static void locate_strays(strays *all, const gv_rel *rels, gv_place *places) {
    gv_searches_run(&all->searches);
    for (uint32_t i = 0; i < all->searches.count; i++) {
        const gv_edge_group *group = all->groups[i];
        const gv_rel *rel = &rels[all->indexes[i]];
        uint32_t slot = (uint32_t)(all->searches.firsts[i] - group->neighbours);
        if (group->neighbours[slot] == rel->target &&
            (group->ordinals ? group->ordinals[slot] : 0) == rel->ordinal) {
            places[all->indexes[i]] = gv_place_make(rel->source >> GV_GROUP_SHIFT, slot);
        } else {
            locate_from_row(group, rel, 1, &places[all->indexes[i]]);
        }
    }
    all->searches.count = 0;
}

/* False if the relationship is no stray. */
static inline bool add_stray(strays *all, const gv_edge_group *group, const gv_rel *rels, uint32_t index,
                             uint32_t count) {
    uint32_t row = rels[index].source;
    if ((index + 1 < count && rels[index + 1].source == row) || is_patched(group, row)) {
        return false;
    }
    gv_edges edges = gv_edge_group_edges(group, row);
    if (edges.count <= LONGEST_SEARCHED_ALONE) {
        return false;
    }
    all->groups[all->searches.count] = group;
    all->indexes[all->searches.count] = index;
    gv_searches_add(&all->searches, &edges, rels[index].target, true);
    return true;
}

gv_status gv_edges_locate(const gv_adjacency *forward, gv_context *context, const gv_rel *rels,
                          uint32_t count, gv_place *places) {
    strays all;
    all.searches.count = 0;
    for (uint32_t done = 0; done < count;) {
        uint32_t end = GV_MIN(count, done + LOCATE_CHUNK);
        for (uint32_t ahead = 0; ahead < 2 && end + ahead * LOCATE_CHUNK < count; ahead++) {
            uint32_t start = end + ahead * LOCATE_CHUNK;
            GV_TRY(prefetch_sources(forward, context, rels + start, GV_MIN(count - start, LOCATE_CHUNK),
                                    ahead == 0));
        }
        while (done < end) {
            const gv_edge_group *group;
            GV_TRY(gv_adjacency_group(forward, context, rels[done].source, &group));
            done += add_stray(&all, group, rels, done, count)
                        ? 1
                        : locate_from_row(group, rels + done, count - done, places + done);
            if (all.searches.count == GV_SEARCHES_AT_ONCE) {
                locate_strays(&all, rels, places);
            }
        }
    }
    locate_strays(&all, rels, places);
    return GV_OK;
}

gv_status gv_edge_editor_open(gv_graph *graph, gv_context *context, gv_table *table, gv_direction direction,
                              gv_edge_editor *editor) {
    editor->table = table;
    editor->writer = graph->writer;
    return gv_graph_adjacency(graph, context, table->rel.id, direction, &editor->adjacency);
}

static gv_strip *side_of(const gv_edge_editor *editor) {
    return &editor->table->sides[editor->adjacency.direction];
}

static void point_at_base(gv_edge_patch *patch, const gv_edge_segment *base) {
    patch->base = base;
    patch->edges = base ? base->summary.edges : 0;
    patch->next_slot = patch->edges;
}

static gv_status make_patch_writable(gv_edge_editor *editor, gv_context *context, uint32_t group) {
    gv_shelf shelf;
    GV_TRY(gv_edges_shelf(side_of(editor), context, group, &shelf));
    void **link;
    GV_TRY(gv_tree_link(&side_of(editor)->patches, editor->writer->heap, group, &link));
    bool is_new = *link == NULL;
    GV_TRY(gv_heap_own(editor->writer->heap, link, sizeof(gv_edge_patch)));
    gv_edge_patch *patch = *link;
    if (is_new) {
        point_at_base(patch, shelf.count > 0 ? shelf.edges : NULL);
    }
    patch->edited = true;
    gv_graph_forget_group(editor->adjacency.graph, editor->table->rel.id, editor->adjacency.direction, group);
    return GV_OK;
}

/* The view of a row's group, with a patch that may be written. */
static inline gv_status open_group(gv_edge_editor *editor, gv_context *context, uint32_t row,
                                   const gv_edge_group **group, gv_edge_patch **patch) {
    GV_TRY(gv_adjacency_group(&editor->adjacency, context, row, group));
    if (!(*group)->patched || !gv_heap_owns(editor->writer->heap, ((const view *)*group)->patch)) {
        GV_TRY(make_patch_writable(editor, context, row >> GV_GROUP_SHIFT));
        GV_TRY(gv_adjacency_group(&editor->adjacency, context, row, group));
    }
    *patch = (gv_edge_patch *)((const view *)*group)->patch;
    return GV_OK;
}

static gv_status open_link(gv_heap *heap, gv_edge_patch *patch, uint32_t row, gv_edge_list ***link) {
    gv_edge_list ***page = &patch->pages[index_in_group(row) / GV_LIST_PAGE_ROWS];
    GV_TRY(gv_heap_own(heap, page, GV_LIST_PAGE_ROWS * sizeof(gv_edge_list *)));
    *link = &(*page)[row % GV_LIST_PAGE_ROWS];
    return GV_OK;
}

/* The row's list, which is made from its stored edges on first use. */
static gv_status open_list(gv_edge_editor *editor, gv_context *context, uint32_t row, gv_edge_patch **patch,
                           gv_edge_list ***link) {
    const gv_edge_group *group;
    GV_TRY(open_group(editor, context, row, &group, patch));
    GV_TRY(open_link(editor->writer->heap, *patch, row, link));
    if (!**link) {
        gv_edges edges = gv_edge_group_edges(group, row);
        uint32_t first_slot =
            editor->adjacency.direction == GV_FORWARD ? first_stored_slot(group, row) : GV_NO_SLOT;
        **link = gv_edge_list_make(editor->writer->heap, &edges, first_slot);
        GV_NEED(**link);
        gv_bit_set((*patch)->patched, index_in_group(row));
    }
    return GV_OK;
}

gv_status gv_edge_editor_prefetch(gv_edge_editor *editor, gv_context *context, const uint32_t *rows,
                                  size_t stride, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i * stride];
        const gv_edge_group *group;
        GV_TRY(gv_adjacency_group(&editor->adjacency, context, row, &group));
        prefetch_row(group, row, false);
        gv_edge_list *const *page =
            group->patched ? ((const view *)group)->patch->pages[index_in_group(row) / GV_LIST_PAGE_ROWS]
                           : NULL;
        if (page) {
            __builtin_prefetch(page - 1);
            __builtin_prefetch(page + row % GV_LIST_PAGE_ROWS);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i * stride];
        const gv_edge_group *group = editor->adjacency.groups[row >> GV_GROUP_SHIFT];
        prefetch_row(group, row, true);
    }
    return GV_OK;
}

static void note_degree(gv_edge_editor *editor, gv_edge_patch *patch, uint32_t before, uint32_t after) {
    gv_degrees *degrees = &editor->table->rel.degrees[editor->adjacency.direction];
    degrees->greatest = GV_MAX(degrees->greatest, after);
    degrees->nodes += (before == 0) - (after == 0 && degrees->nodes > 0);
    degrees->sum_of_squares += (double)after * after - (double)before * before;
    patch->edges += after - before;
}

gv_status gv_edge_editor_insert(gv_edge_editor *editor, gv_context *context, uint32_t row,
                                bool choose_ordinal, gv_edge *edge) {
    gv_edge_patch *patch;
    gv_edge_list **link;
    GV_TRY(open_list(editor, context, row, &patch, &link));
    uint64_t ordinal = choose_ordinal ? gv_edge_list_next_ordinal(*link, edge->neighbour) : 0;
    ordinal = GV_MAX(ordinal, edge->ordinal);
    if (ordinal >= UINT32_MAX || patch->next_slot >= GV_NO_SLOT - 1) {
        return gv_fail(context, GV_LIMIT_ERROR, "TooManyRelationships",
                       "A group of %d nodes cannot have more than %u relationships of type %s.",
                       GV_GROUP_ROWS, GV_NO_SLOT - 1, editor->table->rel.type);
    }
    edge->ordinal = (uint32_t)ordinal;
    edge->slot = patch->next_slot++;
    GV_TRY(gv_edge_list_insert(link, editor->writer, *edge));
    note_degree(editor, patch, (*link)->degree - 1, (*link)->degree);
    return GV_OK;
}

gv_status gv_edge_editor_remove(gv_edge_editor *editor, gv_context *context, uint32_t row, uint32_t neighbour,
                                uint32_t ordinal, bool *found) {
    gv_edge_patch *patch;
    gv_edge_list **link;
    GV_TRY(open_list(editor, context, row, &patch, &link));
    GV_TRY(gv_edge_list_remove(link, editor->writer, neighbour, ordinal, found));
    if (*found) {
        note_degree(editor, patch, (*link)->degree + 1, (*link)->degree);
    }
    if ((*link)->degree == 0) {
        gv_edge_list_free(*link, editor->writer->heap);
        *link = NULL;
    }
    return GV_OK;
}

gv_status gv_edge_editor_clear(gv_edge_editor *editor, gv_context *context, uint32_t row, uint32_t degree) {
    const gv_edge_group *group;
    gv_edge_patch *patch;
    GV_TRY(open_group(editor, context, row, &group, &patch));
    if (is_patched(group, row)) {
        gv_edge_list **link;
        GV_TRY(open_link(editor->writer->heap, patch, row, &link));
        gv_edge_list_free(*link, editor->writer->heap);
        *link = NULL;
    }
    gv_bit_set(patch->patched, index_in_group(row));
    note_degree(editor, patch, degree, 0);
    return GV_OK;
}

gv_status gv_edges_replace(gv_graph *graph, gv_context *context, gv_table *table, gv_direction direction,
                           uint32_t group, const gv_edge_segment *segment) {
    gv_heap *heap = graph->writer->heap;
    gv_strip *side = &table->sides[direction];
    gv_shelf shelf;
    GV_TRY(gv_edges_shelf(side, context, group, &shelf));
    gv_edge_summary before = shelf.count > 0 ? shelf.edges->summary : (gv_edge_summary){0};
    const gv_edge_summary *after = &segment->summary;
    void **link;
    GV_TRY(gv_tree_link(&side->patches, heap, group, &link));
    if (direction == GV_FORWARD) {
        table->rel.count +=
            (uint64_t)after->edges - (*link ? ((const gv_edge_patch *)*link)->edges : before.edges);
    }
    gv_degrees *degrees = &table->rel.degrees[direction];
    degrees->greatest = GV_MAX(degrees->greatest, after->greatest_degree);
    degrees->nodes += after->nodes - GV_MIN(degrees->nodes, before.nodes);
    degrees->sum_of_squares += after->sum_of_squares - GV_MIN(degrees->sum_of_squares, before.sum_of_squares);

    gv_edge_patch *patch = gv_heap_zeroed(heap, sizeof *patch);
    const gv_edge_segment *base = gv_arena_copy(&heap->arena, segment, sizeof *segment);
    GV_NEED(patch && base);
    point_at_base(patch, after->edges > 0 ? base : NULL);
    *link = patch;
    gv_graph_forget_group(graph, table->rel.id, direction, group);
    return GV_OK;
}
