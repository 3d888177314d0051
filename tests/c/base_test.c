/* The memory budget, arenas, the pool, options and suggestions. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/options.h"
#include "base/pages.h"
#include "base/pool.h"
#include "base/suggest.h"

#include <cmocka.h>

static void budget_refuses_past_its_limit_and_outlives_its_owner(void **state) {
    (void)state;
    gv_memory *memory = gv_memory_create(GV_MIB);
    void *block = gv_allocate(memory, 600 * GV_KIB);
    assert_non_null(block);
    assert_null(gv_allocate(memory, 600 * GV_KIB));
    assert_null(gv_new_array(memory, uint64_t, SIZE_MAX / 4));
    gv_memory_fail_after(memory, 0);
    assert_null(gv_allocate(memory, 1));
    gv_free(gv_allocate(memory, 1));
    assert_in_range(gv_memory_used(memory), 600 * GV_KIB, 601 * GV_KIB);
    gv_memory_release(memory);
    gv_free(block);
}

static void pages_never_overlap(void **state) {
    (void)state;
    gv_pages held[64] = {0};
    unsigned seed = 1;
    for (size_t step = 0; step < 3000; step++) {
        size_t slot = rand_r(&seed) % GV_COUNT_OF(held);
        uint8_t *start = held[slot].start;
        for (size_t at = 0; at < held[slot].size; at += 4 * GV_KIB) {
            assert_int_equal(start[at], slot);
        }
        if (start) {
            gv_pages_give(start, held[slot].size, 16 * GV_MIB);
        }
        size_t size = 1 + rand_r(&seed) % (32 * GV_KIB << rand_r(&seed) % 9);
        held[slot] = gv_pages_take(size, 16 * GV_MIB);
        assert_true(held[slot].start && held[slot].size >= size);
        for (size_t at = 0; at < held[slot].size; at += 4 * GV_KIB) {
            ((uint8_t *)held[slot].start)[at] = (uint8_t)slot;
        }
    }
    for (size_t slot = 0; slot < GV_COUNT_OF(held); slot++) {
        gv_pages_give(held[slot].start, held[slot].size, 0);
    }
}

static void arena_reuses_its_blocks_and_keeps_what_it_adopts(void **state) {
    (void)state;
    gv_memory *memory = gv_memory_create(0);
    gv_arena arena = gv_arena_make(memory);
    gv_arena other = gv_arena_make(memory);
    size_t used = 0;
    for (int round = 0; round < 5; round++) {
        GV_ARRAY(int) numbers = {0};
        for (int i = 0; i < 100000; i++) {
            assert_int_equal(gv_push(&arena, &numbers, i), GV_OK);
        }
        assert_int_equal(numbers.items[77777], 77777);
        assert_true(round < 2 || gv_memory_used(memory) == used);
        used = gv_memory_used(memory);
        gv_arena_reset(&arena);
    }
    const char *text = gv_arena_printf(&other, "%s %d", "kept", 1);
    gv_arena_adopt(&arena, &other);
    gv_arena_mark mark = gv_arena_position(&arena);
    assert_non_null(gv_arena_zeroed(&arena, GV_MIB));
    gv_arena_rewind(&arena, mark);
    assert_string_equal(text, "kept 1");
    gv_arena_free(&arena);
    assert_int_equal(gv_memory_used(memory), 0);
    gv_memory_release(memory);
}

static gv_status add_index(gv_context *context, void *state, size_t index) {
    ((size_t *)state)[context->worker] += index;
    return GV_OK;
}

static gv_status fail_from_500(gv_context *context, void *state, size_t index) {
    (void)state;
    return index < 500 ? GV_OK : gv_fail(context, GV_DATA_ERROR, "Test", "%zu", index);
}

static void pool_runs_each_task_once_and_reports_the_first_failure(void **state) {
    (void)state;
    gv_context context = {.memory = gv_memory_create(0)};
    context.pool = gv_pool_create(context.memory, 4);
    for (int round = 0; round < 100; round++) {
        size_t sums[4] = {0};
        assert_int_equal(gv_parallel_for(&context, 1000, add_index, sums), GV_OK);
        assert_int_equal(sums[0] + sums[1] + sums[2] + sums[3], 499500);
        assert_int_equal(gv_parallel_for(&context, 1000, fail_from_500, NULL), GV_FAILED);
        assert_string_equal(context.error.message, "500");
    }
    gv_pool_destroy(context.pool);
    gv_memory_release(context.memory);
}

static void sizes_are_read_exactly(void **state) {
    (void)state;
    uint64_t size;
    assert_true(gv_parse_size("4096", &size) && size == 4096);
    assert_true(gv_parse_size("512mb", &size) && size == 512000000);
    assert_true(gv_parse_size("1.5 GiB", &size) && size == 3 * GV_GIB / 2);
    const char *const wrong[] = {"", "MB", "-1", "1.", "1XB", "1MBs", "99999999999TB"};
    for (size_t i = 0; i < GV_COUNT_OF(wrong); i++) {
        assert_false(gv_parse_size(wrong[i], &size));
    }
}

static void suggestions_are_near_or_absent(void **state) {
    (void)state;
    gv_suggestion near = {.wanted = "nmae"};
    gv_suggestion far = {.wanted = "x"};
    const char *const names[] = {"age", "name", "y"};
    for (size_t i = 0; i < GV_COUNT_OF(names); i++) {
        gv_suggestion_offer(&near, names[i]);
        gv_suggestion_offer(&far, names[i]);
    }
    assert_string_equal(near.best, "name");
    assert_null(far.best);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(budget_refuses_past_its_limit_and_outlives_its_owner),
        cmocka_unit_test(pages_never_overlap),
        cmocka_unit_test(arena_reuses_its_blocks_and_keeps_what_it_adopts),
        cmocka_unit_test(pool_runs_each_task_once_and_reports_the_first_failure),
        cmocka_unit_test(sizes_are_read_exactly),
        cmocka_unit_test(suggestions_are_near_or_absent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
