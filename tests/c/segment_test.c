/* Seeded round trips through column segments, edge segments and key runs, and what damage does to them. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/cpu.h"
#include "base/pool.h"
#include "storage/segment/edge_segment.h"
#include "storage/segment/key_run.h"
#include "storage/segment/segment.h"

#include "random_values.h"

static gv_data_file *file;

static uint64_t draw(void) {
    return gv_hash_word(gv_hash_word(draws++) >> 3);
}

static int open_file(void **state) {
    set_up(state);
    draws = 1;
    context.pool = gv_pool_create(context.memory, 3);
    return gv_data_file_create(&context, NULL, NULL, 1, &file);
}

static int close_file(void **state) {
    gv_data_file_release(file);
    gv_pool_destroy(context.pool);
    return tear_down(state);
}

typedef enum shape {
    CONSTANT,
    NARROW,
    MULTIPLES,
    LINE,
    DRIFT,
    CLUSTERS,
    EXTREMES,
    CENTS,
    NARROW_FLOATS,
    ANY_FLOATS,
    BOOLEANS,
    FEW_STRINGS,
    MANY_STRINGS,
    PROSE,
    NOISE,
    MIXED,
    SHAPE_COUNT
} shape;

static gv_value text_value(const char *text) {
    return gv_text(gv_string_of(text));
}

static gv_value prose(uint32_t words) {
    static const char *const vocabulary[] = {"graph ", "of ",   "the ", "relationships ",
                                             "é",      "zone ", "7",    "x"};
    char *text = gv_arena_zeroed(&arena, words * 16 + 1);
    char *next = text;
    for (uint32_t i = 0; i < words; i++) {
        next = stpcpy(next, below(200) == 0 ? "\x01" : vocabulary[below(GV_COUNT_OF(vocabulary))]);
    }
    return text_value(text);
}

static gv_value noise(void) {
    uint64_t words[] = {draw() | UINT64_MAX << below(64), UINT64_MAX, draw()};
    return (gv_value){.kind = GV_BYTES,
                      .string =
                          gv_string_view(gv_arena_copy(&arena, words, sizeof words), below(sizeof words))};
}

/* `knob` varies from vector to vector. */
static gv_value shaped_value(shape kind, uint32_t row, uint64_t knob) {
    static const double odd_floats[] = {-0.0, INFINITY, NAN, 1e300, 5e-324};
    switch (kind) {
    case CONSTANT:
        return gv_integer((int64_t)knob);
    case NARROW:
        return gv_integer((int64_t)(knob + (draw() >> (knob % 64))));
    case MULTIPLES:
        return gv_integer((int64_t)(knob % 9000) * ((int64_t)below(5000) - 2500) + 17);
    case LINE:
        return gv_integer((int64_t)(knob - (knob % 1000) * row));
    case DRIFT:
        return gv_integer((int64_t)row * row / 7 + below(40));
    case CLUSTERS:
        return gv_integer((int64_t)(gv_hash_word(row / 64) >> (knob % 40)) + below(3));
    case EXTREMES:
        return gv_integer(below(2) ? INT64_MIN + below(2) : INT64_MAX - below(2));
    case CENTS:
        return gv_float(((double)below(1000000) - 5000) / 100);
    case NARROW_FLOATS:
        return gv_float((float)below(1000000) / 7);
    case ANY_FLOATS:
        return gv_float(below(500) == 0 ? odd_floats[below(GV_COUNT_OF(odd_floats))] : below(1000));
    case BOOLEANS:
        return gv_boolean(below(1 + knob % 3));
    case FEW_STRINGS:
        return text_value(gv_arena_printf(&arena, "%0*u", (int)(knob % 20), below(1 + knob % 400)));
    case MANY_STRINGS:
        return text_value(gv_arena_printf(&arena, "account-%u", below(5000)));
    case PROSE:
        return prose(below(3000) == 0 ? 6000 : below(12));
    case NOISE:
        return noise();
    default: {
        gv_value item = shaped_value(below(2) ? NARROW : FEW_STRINGS, row, knob);
        return below(3) ? item : gv_list_value(gv_arena_copy(&arena, &item, sizeof item), 1);
    }
    }
}

static gv_vector vector_of(shape kind, uint32_t count, uint32_t null_percent) {
    gv_value *values = gv_arena_array(&arena, gv_value, count);
    uint64_t knob = draw() >> 7;
    for (uint32_t row = 0; row < count; row++) {
        values[row] = below(100) < null_percent ? gv_null() : shaped_value(kind, row, knob);
    }
    gv_vector vector;
    assert_ok(gv_vector_of_values(&arena, values, count, &vector));
    return vector;
}

static void assert_row(const gv_vector *written, uint32_t count, uint32_t row, const gv_vector *read,
                       uint32_t index) {
    gv_value expected = row < count ? gv_vector_get(written, row) : gv_null();
    gv_value actual = gv_vector_get(read, index);
    assert_int_equal(expected.kind, actual.kind);
    assert_true(expected.kind == GV_FLOAT ? expected.integer == actual.integer
                                          : gv_value_equivalent(&expected, &actual));
    if (read->dictionary && actual.kind != GV_NULL) {
        assert_true(gv_string_equal(&read->dictionary->entries[read->codes[index]], &actual.string));
    }
}

static void assert_reads(const gv_vector *vector, uint32_t count, const gv_segment *segment) {
    const gv_type *type = below(4) ? vector->type : gv_type_plain(GV_TYPE_ANY);
    uint32_t first = below(2) ? 0 : below(count);
    uint32_t span = count - first + below(3);
    gv_vector read;
    assert_ok(gv_segment_read(segment, &context, &arena, type, first, span, &read));
    for (uint32_t i = 0; i < span; i++) {
        assert_row(vector, count, first + i, &read, i);
    }
    uint32_t rows[700];
    for (uint32_t i = 0; i < GV_COUNT_OF(rows); i++) {
        rows[i] = below(count + 1);
    }
    assert_ok(gv_segment_gather(segment, &context, &arena, type, rows, GV_COUNT_OF(rows), &read));
    for (uint32_t i = 0; i < GV_COUNT_OF(rows); i++) {
        assert_row(vector, count, rows[i], &read, i);
        gv_bound bound = {0, GV_EQUAL, gv_vector_get(&read, i)};
        if (gv_value_compare(GV_EQUAL, &bound.value, &bound.value) == GV_TRUE) {
            assert_true(gv_segment_may_match(segment, &bound));
        }
    }
}

static void every_shape_comes_back(void **state) {
    (void)state;
    static const uint32_t null_percents[] = {0, 0, 10, 95};
    gv_segment previous = {0};
    for (uint32_t round = 0; round < SHAPE_COUNT * 24; round++) {
        gv_simd_limit(round % 5 == 0 ? GV_SIMD_NONE : GV_SIMD_AVX512);
        uint32_t count = round % 3 == 0 ? GV_GROUP_ROWS : 1 + below(round % 3 == 1 ? 70 : 5000);
        gv_vector vector = vector_of((shape)(round / 24), count, null_percents[round % 4]);
        gv_segment segment;
        assert_ok(gv_segment_write_like(&context, &arena, file, &vector, count, &previous, &segment));
        assert_reads(&vector, count, &segment);
        previous = round % 3 == 0 ? segment : previous;
        gv_arena_reset(&arena);
    }
}

static void every_type_comes_back(void **state) {
    (void)state;
    for (uint32_t round = 0; round < GV_COUNT_OF(some_types) * 6; round++) {
        uint32_t count = 1 + below(round % 3 == 0 ? 3000 : 20);
        gv_vector vector = random_vector(type_named(some_types[round / 6]), count, round % 2, false);
        gv_segment segment;
        assert_ok(gv_segment_write(&context, &arena, file, &vector, count, &segment));
        assert_reads(&vector, count, &segment);
        gv_arena_reset(&arena);
    }
}

static void gathers_cross_segments(void **state) {
    (void)state;
    enum {
        SEGMENTS = 3,
        ROWS = 3000,
        PICKS = 900
    };
    for (uint32_t round = 0; round < SHAPE_COUNT * 3; round++) {
        gv_vector vectors[SEGMENTS];
        gv_segment segments[SEGMENTS];
        const gv_type *type = gv_type_plain(GV_TYPE_NULL);
        for (uint32_t i = 0; i < SEGMENTS; i++) {
            vectors[i] = vector_of((shape)((round + i * (round % 3)) % SHAPE_COUNT), ROWS, 20 * i);
            assert_ok(gv_segment_write(&context, &arena, file, &vectors[i], ROWS, &segments[i]));
            type = gv_type_unite(&arena, type, vectors[i].type);
        }
        const gv_segment *picked[PICKS];
        uint32_t rows[PICKS];
        for (uint32_t i = 0; i < PICKS; i++) {
            picked[i] = below(20) == 0 ? NULL : &segments[below(SEGMENTS)];
            rows[i] = below(ROWS + 5);
        }
        gv_vector read;
        assert_ok(gv_segments_gather(picked, &context, &arena, type, rows, PICKS, &read));
        for (uint32_t i = 0; i < PICKS; i++) {
            assert_row(picked[i] ? &vectors[picked[i] - segments] : NULL, picked[i] ? ROWS : 0, rows[i],
                       &read, i);
        }
        gv_arena_reset(&arena);
    }
}

static void regular_columns_are_small(void **state) {
    (void)state;
    static const struct {
        shape kind;
        double bits;
    } limits[] = {{CONSTANT, 0.1}, {LINE, 0.1},     {MULTIPLES, 13.1}, {CLUSTERS, 4.1},
                  {CENTS, 20.1},   {BOOLEANS, 1.1}, {FEW_STRINGS, 13}, {PROSE, 110}};
    for (size_t i = 0; i < GV_COUNT_OF(limits); i++) {
        gv_vector vector = vector_of(limits[i].kind, GV_GROUP_ROWS, 0);
        gv_segment segment;
        assert_ok(gv_segment_write(&context, &arena, file, &vector, GV_GROUP_ROWS, &segment));
        assert_in_range(segment.extent.size, 1, (uint64_t)(limits[i].bits * GV_GROUP_ROWS / 8));
    }
}

static gv_edge_group random_edges(uint32_t rows, uint32_t least_degree, uint32_t spread, uint32_t gap,
                                  bool stored_ordinals) {
    uint32_t *offsets = gv_arena_zeros(&arena, uint32_t, GV_GROUP_ROWS + 1);
    for (uint32_t row = 0; row < GV_GROUP_ROWS; row++) {
        offsets[row + 1] = offsets[row] + (row < rows ? least_degree + below(spread) : 0);
    }
    uint32_t *neighbours = gv_arena_array(&arena, uint32_t, offsets[GV_GROUP_ROWS]);
    uint32_t *ordinals = gv_arena_array(&arena, uint32_t, offsets[GV_GROUP_ROWS]);
    for (uint32_t row = 0; row < rows; row++) {
        for (uint32_t i = offsets[row]; i < offsets[row + 1]; i++) {
            bool later = i > offsets[row];
            neighbours[i] = later ? neighbours[i - 1] + below(gap) : gap < 5 ? row * 3 : below(3000000000U);
            ordinals[i] = (later && neighbours[i] == neighbours[i - 1] ? ordinals[i - 1] + 1 : 0) +
                          (stored_ordinals ? below(2) : 0);
        }
    }
    return (gv_edge_group){offsets, neighbours, ordinals};
}

static void edge_groups_come_back(void **state) {
    (void)state;
    static const uint32_t spreads[] = {1, 2, 9, 40};
    for (uint32_t round = 0; round < 96; round++) {
        bool stored = round % 3 == 0;
        bool keep_positions = below(2);
        gv_edge_group edges = random_edges(below(2) ? GV_GROUP_ROWS : below(300), below(2),
                                           spreads[round % 4], below(2) ? 3 : 1 << 24, stored);
        gv_edge_segment segment;
        gv_edge_group given = {edges.offsets, edges.neighbours, stored ? edges.ordinals : NULL};
        assert_ok(gv_edge_segment_write(&context, &arena, file, 0, &given, &segment));
        assert_int_equal(segment.summary.edges, edges.offsets[GV_GROUP_ROWS]);
        void *space = gv_allocate(context.memory, gv_edge_segment_decoded_size(&segment, keep_positions));
        gv_edge_group decoded;
        assert_ok(gv_edge_segment_decode(&segment, &context, keep_positions, space, &decoded));
        for (uint32_t row = 0; row < GV_GROUP_ROWS; row++) {
            uint32_t first = edges.offsets[row];
            uint32_t at = decoded.offsets ? decoded.offsets[row] : row;
            uint32_t count =
                decoded.offsets ? decoded.offsets[row + 1] - at : decoded.neighbours[at] != GV_NO_ROW;
            assert_int_equal(count, edges.offsets[row + 1] - first);
            assert_true(count == 0 || !keep_positions || at == first);
            for (uint32_t i = 0; i < count; i++) {
                assert_int_equal(decoded.neighbours[at + i], edges.neighbours[first + i]);
                assert_int_equal(decoded.ordinals ? decoded.ordinals[at + i] : 0, edges.ordinals[first + i]);
            }
        }
        gv_free(space);
        gv_arena_reset(&arena);
    }
}

static gv_key_run *run_of(const gv_vector *keys, uint32_t first, uint32_t count) {
    gv_key_builder *builder;
    gv_key_run *run;
    assert_ok(gv_key_builder_create(&context, NULL, &builder));
    for (uint32_t row = first; row < first + count; row += GV_GROUP_ROWS) {
        gv_vector chunk = gv_vector_from(keys, row);
        assert_ok(gv_key_builder_add(builder, &context, &chunk, NULL, row,
                                     GV_MIN(first + count - row, GV_GROUP_ROWS)));
    }
    assert_ok(gv_key_builder_finish(builder, &context, file, NULL, NULL, &run));
    gv_key_builder_free(builder);
    return run;
}

static void assert_finds_exactly(const gv_key_run *run, const gv_vector *keys, uint32_t count) {
    for (uint32_t trial = 0; trial < 12; trial++) {
        gv_vector key = gv_vector_from(keys, trial == 0 ? count - 1 : below(count));
        gv_value wanted = gv_vector_get(&key, 0);
        gv_candidates found = {0};
        assert_ok(gv_key_run_find(run, &context, &arena, &key, 1, &found));
        uint32_t next = 0;
        for (uint32_t row = 0; row < count; row++) {
            gv_value value = gv_vector_get(keys, row);
            if (value.kind != GV_NULL && gv_value_equivalent(&value, &wanted)) {
                assert_true(next < found.count);
                assert_int_equal(found.items[next++].row, row);
            }
        }
        assert_int_equal(next, found.count);
    }
}

static void key_runs_find_their_rows_and_merge(void **state) {
    (void)state;
    for (uint32_t round = 0; round < SHAPE_COUNT * 2; round++) {
        uint32_t count = round % 2 ? 70000 : 2 + below(40);
        gv_vector keys = vector_of((shape)(round / 2), count, round % 3 ? 0 : 5);
        gv_key_run *halves[] = {run_of(&keys, 0, count / 2), run_of(&keys, count / 3, count - count / 3)};
        gv_key_builder *builder;
        gv_key_run *merged;
        assert_ok(gv_key_builder_create(&context, NULL, &builder));
        for (size_t i = 0; i < GV_COUNT_OF(halves); i++) {
            assert_ok(gv_key_builder_add_run(builder, &context, halves[i], NULL, NULL));
            gv_key_run_release(halves[i]);
        }
        assert_ok(gv_key_builder_finish(builder, &context, file, NULL, NULL, &merged));
        assert_finds_exactly(merged, &keys, count);
        gv_key_builder_free(builder);
        gv_key_run_release(merged);
        gv_arena_reset(&arena);
    }
}

static void ascending_keys_take_little_room(void **state) {
    (void)state;
    enum {
        COUNT = 50000
    };
    for (uint32_t step = 1; step <= 1000; step *= 10) {
        gv_vector keys;
        gv_vector others;
        assert_ok(gv_vector_allocate(&arena, gv_type_plain(GV_TYPE_INT64), COUNT, &keys));
        assert_ok(gv_vector_allocate(&arena, gv_type_plain(GV_TYPE_FLOAT64), COUNT, &others));
        for (uint32_t row = 0; row < COUNT; row++) {
            keys.integers[row] = (row == 0 ? -9 : keys.integers[row - 1]) + 1 + below(step);
            others.reals[row] = (double)keys.integers[row] + (row % 2 ? 0.5 : 0);
        }
        gv_key_run *run = run_of(&keys, 0, COUNT);
        assert_true(gv_key_run_is_exact(run));
        assert_in_range(gv_key_run_size(run), 1, step == 1 ? 100 : 2 * COUNT);
        gv_candidates found = {0};
        assert_ok(gv_key_run_find(run, &context, &arena, &others, COUNT, &found));
        assert_int_equal(found.count, COUNT / 2);
        for (uint32_t i = 0; i < found.count; i++) {
            assert_int_equal(found.items[i].key, 2 * i);
            assert_int_equal(found.items[i].row, 2 * i);
        }
        gv_key_run_release(run);
    }
}

static gv_status read_from_disk(gv_folder *folder, gv_segment segment) {
    assert_ok(gv_data_file_open(&context, folder, "data", 1, &segment.extent.file));
    segment.extent.bytes = NULL;
    gv_vector read;
    gv_status status =
        gv_segment_read(&segment, &context, &arena, gv_type_plain(GV_TYPE_STRING), 0, 1, &read);
    gv_data_file_release(segment.extent.file);
    return status;
}

static void damage_is_never_returned(void **state) {
    (void)state;
    char path[] = "/tmp/gravel-segment-XXXXXX";
    assert_non_null(mkdtemp(path));
    gv_folder *folder;
    gv_data_file *written;
    assert_ok(gv_folder_open_local(&context, path, false, &folder));
    assert_ok(gv_data_file_create(&context, folder, "data", 1, &written));
    gv_vector vector = vector_of(PROSE, 2000, 5);
    gv_segment segment;
    assert_ok(gv_segment_write(&context, &arena, written, &vector, 2000, &segment));
    assert_reads(&vector, 2000, &segment);
    assert_ok(gv_data_file_seal(written, &context));
    gv_data_file_release(written);
    int descriptor = open(gv_arena_printf(&arena, "%s/data", path), O_RDWR);
    for (uint32_t trial = 0; trial < 40; trial++) {
        off_t offset = below(segment.extent.size);
        uint8_t byte;
        assert_int_equal(pread(descriptor, &byte, 1, offset), 1);
        assert_int_equal(pwrite(descriptor, &(uint8_t){byte ^ 1 << below(8)}, 1, offset), 1);
        assert_int_equal(read_from_disk(folder, segment), GV_FAILED);
        assert_int_equal(context.error.kind, GV_CORRUPTION_ERROR);
        assert_int_equal(pwrite(descriptor, &byte, 1, offset), 1);
        assert_ok(read_from_disk(folder, segment));
    }
    assert_int_equal(ftruncate(descriptor, 4096), 0);
    assert_int_equal(read_from_disk(folder, segment), GV_FAILED);
    close(descriptor);
    assert_ok(folder->class->remove(folder, &context, "data"));
    folder->class->close(folder);
    assert_int_equal(rmdir(path), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_type_comes_back, open_file, close_file),
        cmocka_unit_test_setup_teardown(every_shape_comes_back, open_file, close_file),
        cmocka_unit_test_setup_teardown(gathers_cross_segments, open_file, close_file),
        cmocka_unit_test_setup_teardown(regular_columns_are_small, open_file, close_file),
        cmocka_unit_test_setup_teardown(edge_groups_come_back, open_file, close_file),
        cmocka_unit_test_setup_teardown(key_runs_find_their_rows_and_merge, open_file, close_file),
        cmocka_unit_test_setup_teardown(ascending_keys_take_little_room, open_file, close_file),
        cmocka_unit_test_setup_teardown(damage_is_never_returned, open_file, close_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
