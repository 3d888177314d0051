/* Values, types, casts and their text and bytes. */
#include "random_values.h"
#include "value/serial.h"

enum {
    SAMPLE = 250
};

static gv_value any_value(void) {
    return below(30) ? random_value(gv_type_plain(GV_TYPE_ANY), false, 0) : gv_null();
}

static void order_is_total_and_agrees_with_hash_and_comparison(void **state) {
    (void)state;
    static int8_t orders[SAMPLE][SAMPLE];
    for (int round = 0; round < 8; round++) {
        gv_value values[SAMPLE];
        for (size_t i = 0; i < SAMPLE; i++) {
            values[i] = round == 0 ? random_value(gv_type_plain(GV_TYPE_MAP), true, 2) : any_value();
        }
        for (size_t pair = 0; pair < SAMPLE * SAMPLE; pair++) {
            const gv_value *a = &values[pair / SAMPLE];
            const gv_value *b = &values[pair % SAMPLE];
            int order = GV_ORDER(gv_value_order(a, b), 0);
            orders[pair / SAMPLE][pair % SAMPLE] = (int8_t)order;
            assert_int_equal(order, -GV_ORDER(gv_value_order(b, a), 0));
            assert_true(order != 0 || gv_value_hash(a) == gv_value_hash(b));
            for (gv_comparison comparison = GV_EQUAL; comparison <= GV_GREATER_EQUAL; comparison++) {
                bool holds = gv_value_compare(comparison, a, b) == GV_TRUE;
                assert_true(!holds || comparison == GV_NOT_EQUAL || gv_comparison_holds(comparison, order));
                assert_true(!holds || gv_bound_may_hold(&(gv_bound){0, comparison, *b}, a, a));
            }
        }
        for (size_t pair = 0; pair < SAMPLE * SAMPLE; pair++) {
            const int8_t *a = orders[pair / SAMPLE];
            const int8_t *b = orders[pair % SAMPLE];
            bool transitive = true;
            for (size_t c = 0; c < SAMPLE && a[pair % SAMPLE] <= 0; c++) {
                transitive &= a[c] <= b[c];
            }
            assert_true(transitive);
        }
    }
}

static void numbers_of_different_kinds_compare_exactly(void **state) {
    (void)state;
    const struct {
        gv_value a;
        gv_value b;
        int order;
    } cases[] = {
        {gv_integer((1LL << 53) + 1), gv_float(0x1p53), 1},
        {gv_integer(INT64_MAX), gv_float(0x1p63), -1},
        {gv_integer(INT64_MIN), gv_float(-0x1p63), 0},
        {gv_decimal(1999, 2), gv_float(19.99), 0},
        {gv_decimal(1999000000000000001, 17), gv_float(19.99), 1},
        {gv_decimal(100, 2), gv_integer(1), 0},
        {gv_decimal(gv_power_of_ten(37), 0), gv_decimal(1, 38), 1},
        {gv_float(NAN), gv_float(INFINITY), 1},
    };
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        assert_int_equal(gv_value_order(&cases[i].a, &cases[i].b), cases[i].order);
        assert_int_equal(gv_value_hash(&cases[i].a) == gv_value_hash(&cases[i].b), cases[i].order == 0);
    }
}

static void batches_survive_bytes_and_damage_is_an_error(void **state) {
    (void)state;
    for (int round = 0; round < 300; round++) {
        gv_vector columns[] = {random_vector(type_named(PICK(some_types)), 5, below(2), false), {0}};
        gv_buffer bytes = gv_buffer_make(context.memory);
        gv_batch_write(&bytes, &(gv_batch){columns, GV_COUNT_OF(columns), 5});
        uint8_t *start = (uint8_t *)bytes.data;
        gv_batch read;
        assert_ok(gv_batch_read(&context, &arena, &(gv_cursor){start, start + bytes.size}, &read));
        assert_true(gv_type_equal(read.columns[0].type, columns[0].type) && !read.columns[1].type);
        for (uint32_t row = 0; row < read.count; row++) {
            gv_value before = gv_vector_get(&columns[0], row);
            gv_value after = gv_vector_get(&read.columns[0], row);
            assert_string_equal(literal(&before), literal(&after));
        }
        assert_int_equal(
            gv_batch_read(&context, &arena, &(gv_cursor){start, start + below(bytes.size)}, &read),
            GV_FAILED);
        start[below(bytes.size)] = (uint8_t)below(256);
        assert_int_not_equal(gv_batch_read(&context, &arena, &(gv_cursor){start, start + bytes.size}, &read),
                             GV_NO_MEMORY);
        gv_buffer_free(&bytes);
    }
}

static void a_null_that_lacks_its_flag_is_read_as_null(void **state) {
    (void)state;
    gv_vector column = {gv_type_plain(GV_TYPE_ANY), .values = (gv_value[]){gv_integer(1), gv_null()}};
    gv_buffer bytes = gv_buffer_make(context.memory);
    gv_batch_write(&bytes, &(gv_batch){&column, 1, 2});
    const uint8_t *start = (const uint8_t *)bytes.data;
    gv_batch read;
    assert_ok(gv_batch_read(&context, &arena, &(gv_cursor){start, start + bytes.size}, &read));
    assert_true(!gv_vector_is_null(read.columns, 0) && gv_vector_is_null(read.columns, 1));
    gv_buffer_free(&bytes);
}

static void a_map_that_does_not_suit_its_role_is_damage(void **state) {
    (void)state;
    for (int role = GV_NODE_MAP; role <= GV_PATH_MAP; role++) {
        const uint8_t bytes[] = {GV_MAP, (uint8_t)role, 0};
        gv_value read;
        assert_int_equal(gv_value_read(&context, &arena, &(gv_cursor){bytes, bytes + sizeof bytes}, &read),
                         GV_FAILED);
    }
}

static void decimals_past_a_word_are_not_taken_for_words(void **state) {
    (void)state;
    const uint8_t bytes[] = {GV_TYPE_DECIMAL64, GV_DECIMAL_DIGITS, 0, 0, 0, 0};
    const gv_type *type;
    assert_int_equal(gv_type_read(&context, &arena, &(gv_cursor){bytes, bytes + sizeof bytes}, &type),
                     GV_FAILED);

    gv_vector one = {gv_type_plain(GV_TYPE_INT64), .integers = (int64_t[]){1}};
    uint32_t bad_row;
    assert_int_equal(
        gv_vector_cast(&context, &arena, &one, 1, gv_type_decimal(&arena, 5, 25), &one, &bad_row), GV_FAILED);
}

static const char *name_of(const gv_type *type) {
    gv_buffer text = gv_buffer_make(context.memory);
    gv_type_format(&text, type);
    const char *name = gv_arena_text(&arena, gv_buffer_text(&text), text.size);
    gv_buffer_free(&text);
    return name;
}

static void united_types_hold_both_sides_and_read_back(void **state) {
    (void)state;
    for (int round = 0; round < 3000; round++) {
        gv_value a = any_value();
        gv_vector b = random_vector(type_named(PICK(some_types)), 3, true, false);
        const gv_type *type = gv_type_unite(&arena, gv_type_of_value(&arena, &a), b.type);
        assert_true(gv_type_holds(type, &a));
        assert_true(gv_type_equal(type, type_named(name_of(type))));
        gv_vector widened;
        uint64_t hashes[3];
        assert_ok(gv_vector_widen(&context, &arena, &b, 3, type, &widened));
        gv_vector_hash(&widened, 3, false, hashes);
        for (uint32_t row = 0; row < 3; row++) {
            gv_value before = gv_vector_get(&b, row);
            gv_value after = gv_vector_get(&widened, row);
            assert_true(gv_value_equivalent(&before, &after));
            assert_int_equal(hashes[row], gv_value_hash(&before));
        }
    }
}

static void type_names_of_other_systems_are_read(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"int", "INT32"},
        {"INTEGER?", "INT64"},
        {"float", "FLOAT"},
        {"VARCHAR(20)", "STRING"},
        {"INT128", "DECIMAL(38, 0)"},
        {"LIST<LIST<BOOL>>", "BOOLEAN[][]"},
        {"LIST? OF STRING?", "STRING[]"},
        {"FLOAT[3][]", "FLOAT[3][]"},
        {"numeric(20,2)", "DECIMAL(20, 2)"},
        {"TIMESTAMP(9)", "TIMESTAMP_NS"},
        {"TIMESTAMP_TZ(3)", "TIMESTAMP_TZ(3)"},
        {"localtime(3)", "LOCAL TIME(3)"},
        {"INTERVAL", "DURATION"},
        {"STRUCT<a: INT, `b``c` BYTES(4)>", "STRUCT(a INT32, `b``c` BLOB(4))"},
        {"MAP(INT8, DATE)", "MAP(INT8, DATE)"},
        {"UNION(a INT, b TEXT)", "ANY"},
    };
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        assert_string_equal(name_of(type_named(cases[i][0])), cases[i][1]);
    }
    static const char *const wrong[] = {
        "", "DECIMAL(39)", "DECIMAL(3, 4)", "INT[0]", "STRUCT(a INT, a INT)", "LIST<", "DATE(3)", "STRNG"};
    for (size_t i = 0; i < GV_COUNT_OF(wrong); i++) {
        const gv_type *type;
        size_t used;
        assert_int_equal(gv_type_parse(&context, &arena, wrong[i], strlen(wrong[i]), &used, &type),
                         GV_FAILED);
    }
    assert_string_equal(context.error.message, "There is no type STRNG; try STRING");
}

static void casts_from_text_are_exact_or_fail(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"INT8", " -128 ", "-128"},
        {"INT8", "128"},
        {"INT64", "1.0", "1"},
        {"INT64", "1e3", "1000"},
        {"INT64", "1.5"},
        {"INT64", ""},
        {"INT64", "-9223372036854775808", "-9223372036854775808"},
        {"INT64", "9223372036854775808"},
        {"UINT64", "18446744073709551615", "18446744073709551615"},
        {"UINT64", "18446744073709551616"},
        {"UINT64", "-1"},
        {"DECIMAL(5, 2)", "-.5", "-0.50"},
        {"DECIMAL(5, 2)", "1.005"},
        {"DECIMAL(5, 2)", "1000"},
        {"DOUBLE", "+1e21", "1e21"},
        {"DOUBLE", "1e999"},
        {"DOUBLE", "-Infinity", "-Infinity"},
        {"DOUBLE", "100", "100.0"},
        {"FLOAT", "0.1", "0.10000000149011612"},
        {"FLOAT", "1e39"},
        {"FLOAT16", "2049", "2048.0"},
        {"BOOLEAN", "TRUE", "true"},
        {"BOOLEAN", "yes"},
        {"DATE", "2020-02-29", "date('2020-02-29')"},
        {"DATE", "2021-02-29"},
        {"DATE", "2020-01-01 10:00:00"},
        {"TIMESTAMP", "1969-12-31 23:59:59.5", "localdatetime('1969-12-31T23:59:59.500')"},
        {"TIMESTAMP", "2020-01-01 00:00:00.000000001"},
        {"TIMESTAMP", "2020-01-01 00:00:00+01:00"},
        {"TIMESTAMP_TZ", "2020-01-01 01:00:00+01:00", "datetime('2020-01-01T00:00Z')"},
        {"UUID", "000102030405060708090A0B0C0D0E0F", "uuid('00010203-0405-0607-0809-0a0b0c0d0e0f')"},
        {"BLOB", "a\\x00", "blob('a\\\\x00')"},
        {"INT32[]", "[1, null,3]", "[1, null, 3]"},
        {"INT32[2]", "[1]"},
        {"INT32[]", "[1] x"},
        {"INT32[]", "[1"},
        {"STRING[]", "[007, 'a, b', \"\\ud83d\\ude00\", 'it''s']", "['007', 'a, b', '😀', 'it\\'s']"},
        {"ANY[]", "[1, 1.5, x, date('2020-01-01'), {k: [true]}]",
         "[1, 1.5, 'x', date('2020-01-01'), {k: [true]}]"},
        {"STRUCT(a INT8, b DATE)", "{a: 1}", "{a: 1}"},
        {"STRUCT(a INT8)", "{b: 1}"},
        {"MAP(INT8, STRING)", "{1=x}", "[{key: 1, value: 'x'}]"},
    };
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        gv_value value = gv_text(gv_string_of(cases[i][1]));
        gv_status status = gv_value_cast(&context, &arena, &value, type_named(cases[i][0]), &value);
        assert_string_equal(status == GV_OK ? literal(&value) : cases[i][1],
                            cases[i][2] ? cases[i][2] : cases[i][1]);
        assert_int_equal(status, cases[i][2] ? GV_OK : GV_FAILED);
    }
}

static void floats_read_back_from_their_text(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 20000; round++) {
        uint64_t bits = gv_hash_word(round);
        double real;
        double read;
        memcpy(&real, &bits, sizeof real);
        real = round % 2 ? real : ldexp((double)(int64_t)bits, -(int)below(90));
        char text[GV_NUMBER_TEXT_SIZE];
        assert_true(gv_parse_float(text, gv_format_float(text, real), &read));
        assert_true(isnan(real) ? isnan(read) : read == real);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(order_is_total_and_agrees_with_hash_and_comparison),
        TEST(numbers_of_different_kinds_compare_exactly),
        TEST(batches_survive_bytes_and_damage_is_an_error),
        TEST(a_null_that_lacks_its_flag_is_read_as_null),
        TEST(a_map_that_does_not_suit_its_role_is_damage),
        TEST(decimals_past_a_word_are_not_taken_for_words),
        TEST(united_types_hold_both_sides_and_read_back),
        TEST(type_names_of_other_systems_are_read),
        TEST(casts_from_text_are_exact_or_fail),
        TEST(floats_read_back_from_their_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
