/* Every function, on random arguments: its kernel agrees with its scalar at each SIMD level, and its declared
 * types hold its results. */
#include "base/cpu.h"
#include "random_values.h"
#include "value/function/function.h"
#include "value/temporal/temporal.h"

enum {
    MOST_ARGUMENTS = 3,
    MOST_ROWS = 100
};

/* Mostly one that the function takes, and often the same as the argument before. */
static const gv_type *argument_type(const gv_function *function, uint32_t index, const gv_type *before) {
    gv_kinds kinds = gv_function_argument_kinds(function, index);
    const gv_type *type = before && below(3) == 0 ? before : type_named(PICK(some_types));
    while (!(gv_type_kinds(type) & kinds) && below(50)) {
        type = type_named(PICK(some_types));
    }
    return type;
}

static void check_rows(const gv_call *call, const gv_operand *operands, const gv_type *declared,
                       uint32_t count) {
    gv_operand applied[MOST_ARGUMENTS];
    gv_vector results;
    memcpy(applied, operands, call->argument_count * sizeof *operands);
    gv_status status = gv_function_apply(call, applied, count, &results);
    for (uint32_t row = 0; row < count; row++) {
        gv_value arguments[MOST_ARGUMENTS];
        gv_value expected;
        for (uint32_t i = 0; i < call->argument_count; i++) {
            arguments[i] = gv_operand_get(&operands[i], row);
        }
        if (gv_function_call(call, arguments, &expected) != GV_OK) {
            assert_int_equal(status, GV_FAILED);
            return;
        }
        gv_value actual = status == GV_OK ? gv_vector_get(&results, row) : expected;
        bool typed = gv_type_holds(declared, &expected) &&
                     ((call->function->result | GV_KINDS(GV_NULL)) & GV_KINDS(expected.kind));
        if (!typed || actual.kind != expected.kind || actual.scale != expected.scale ||
            !gv_value_equivalent(&actual, &expected)) {
            gv_value all = gv_list_value(arguments, call->argument_count);
            fail_msg("%s of %s gave %s for %s, declared as %s", call->function->name, literal(&all),
                     literal(&actual), literal(&expected), gv_type_excerpt(context.memory, declared).text);
        }
    }
    assert_ok(status);
}

static void check_function(const gv_function *function, int rounds) {
    for (int round = 0; round < rounds; round++) {
        gv_simd_limit((gv_simd)below(GV_SIMD_AVX512 + 1));
        void *cache = NULL;
        uint32_t arity = function->least_arguments + below(GV_MIN(function->most_arguments, MOST_ARGUMENTS) -
                                                           function->least_arguments + 1);
        gv_call call = {&context, &arena, function, arity, 0, &cache, &arena};
        gv_operand operands[MOST_ARGUMENTS];
        const gv_type *types[MOST_ARGUMENTS];
        uint32_t count = below(2) ? 1 + below(4) : 1 + below(MOST_ROWS);
        bool tame = below(2) || strcmp(function->name, "range") == 0;
        for (uint32_t i = 0; i < arity; i++) {
            types[i] = argument_type(function, i, i > 0 ? types[i - 1] : NULL);
            operands[i].constant = below(3) == 0;
            operands[i].vector =
                random_vector(types[i], operands[i].constant ? 1 : count, below(3) == 0, tame);
        }
        const gv_type *declared = gv_function_result_type(&arena, function, types, arity);
        /* The second call finds the cache filled. */
        check_rows(&call, operands, declared, count);
        check_rows(&call, operands, declared, GV_MIN(count, 2));
        gv_arena_reset(&arena);
    }
}

static void functions_agree_with_their_kernels_and_types(void **state) {
    (void)state;
    const gv_function *function;
    for (size_t i = 0; (function = gv_function_at(i)); i++) {
        assert_ptr_equal(gv_function_find(function->name), function);
        if (!function->is_volatile) {
            check_function(function, !function->kernel ? 100 : function->most_arguments > 1 ? 3000 : 200);
        }
    }
}

static void comparisons_agree_with_their_kernels(void **state) {
    (void)state;
    for (gv_comparison comparison = GV_EQUAL; comparison <= GV_GREATER_EQUAL; comparison++) {
        check_function(gv_comparison_function(comparison), 5000);
    }
}

/* Texts end where their allocation does, so that a sanitizer sees any read past them. */
static void searches_find_a_pattern_at_every_place(void **state) {
    (void)state;
    static const char *const names[] = {"STARTS WITH", "ENDS WITH", "CONTAINS"};
    for (int round = 0; round < 3000; round++) {
        gv_simd_limit((gv_simd)below(GV_SIMD_AVX512 + 1));
        uint32_t length = 1 + below(below(2) ? 16 : 150);
        char *text = malloc(length);
        for (uint32_t i = 0; i < length; i++) {
            text[i] = below(8) ? 'a' : 'b';
        }
        uint32_t start = below(2) ? 0 : below(length);
        gv_string pattern = gv_string_view(text + start, below(2) ? length - start : below(length - start));
        gv_string texts[] = {gv_string_view(text, length), gv_string_view(text, below(length)),
                             gv_string_view(text + 1, length - 1)};
        const gv_type *string = gv_type_plain(GV_TYPE_STRING);
        const gv_operand operands[] = {{{string, .strings = texts}}, {{string, .strings = &pattern}, true}};
        check_rows(&(gv_call){&context, &arena, gv_function_find(PICK(names)), 2}, operands,
                   gv_type_plain(GV_TYPE_BOOLEAN), GV_COUNT_OF(texts));
        free(text);
    }
}

static void contains_keeps_to_each_string_of_those_laid_end_to_end(void **state) {
    (void)state;
    enum {
        LONGEST = 40
    };
    gv_simd_limit(GV_SIMD_AVX512);
    for (int round = 0; round < 1000; round++) {
        char bytes[MOST_ROWS * LONGEST];
        gv_string texts[MOST_ROWS];
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = (char)('a' + below(3));
        }
        uint32_t count = 1 + below(MOST_ROWS);
        for (size_t row = 0, start = 0; row < count; start += texts[row++].length) {
            texts[row] = gv_string_view(bytes + start, below(LONGEST));
        }
        gv_string pattern = gv_string_view(bytes + below(count * LONGEST / 2), 1 + below(16));
        const gv_type *string = gv_type_plain(GV_TYPE_STRING);
        const gv_operand operands[] = {{{string, .strings = texts}}, {{string, .strings = &pattern}, true}};
        check_rows(&(gv_call){&context, &arena, gv_function_find("CONTAINS"), 2}, operands,
                   gv_type_plain(GV_TYPE_BOOLEAN), count);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {TEST(functions_agree_with_their_kernels_and_types),
                                       TEST(comparisons_agree_with_their_kernels),
                                       TEST(searches_find_a_pattern_at_every_place),
                                       TEST(contains_keeps_to_each_string_of_those_laid_end_to_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
