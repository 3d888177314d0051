/* The parser and the binder on their own: the bound form, errors, limits, and statements of any shape. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "cypher/statement.h"

typedef struct fixture {
    gv_context context;
    gv_arena arena;
    gv_buffer text;
    gv_statement *statement;
} fixture;

static int set_up(void **state) {
    static fixture test;
    gv_memory *memory = gv_memory_create(0);
    test = (fixture){{.memory = memory}, gv_arena_make(memory), gv_buffer_make(memory)};
    *state = &test;
    return 0;
}

static int tear_down(void **state) {
    fixture *test = *state;
    gv_arena_free(&test->arena);
    gv_buffer_free(&test->text);
    size_t leaked = gv_memory_used(test->context.memory);
    gv_memory_release(test->context.memory);
    return leaked != 0;
}

/* Every location is a source with the columns b and a. */
static gv_status open_source(void *state, gv_context *context, const gv_location *location,
                             gv_source **source) {
    (void)context;
    (void)location;
    fixture *test = state;
    GV_NEED(*source = gv_arena_new(&test->arena, gv_source));
    GV_TRY(gv_push(&test->arena, &(*source)->schema, (gv_field){"b", gv_type_plain(GV_TYPE_INT64)}));
    return gv_push(&test->arena, &(*source)->schema, (gv_field){"a", gv_type_plain(GV_TYPE_STRING)});
}

static gv_status compile_text(fixture *test, const char *text, size_t length) {
    gv_arena_free(&test->arena);
    GV_TRY(gv_parse(&test->context, &test->arena, text, length, &test->statement));
    return gv_bind(&test->context, &test->arena, &(gv_binding){.open_source = open_source, .state = test},
                   test->statement);
}

static gv_statement *compile(fixture *test, const char *text) {
    if (compile_text(test, text, strlen(text)) != GV_OK) {
        fail_msg("%.200s: %s", text, test->context.error.message);
    }
    return test->statement;
}

static const gv_error *refuse(fixture *test, const char *text) {
    if (compile_text(test, text, strlen(text)) != GV_FAILED) {
        fail_msg("%.200s was accepted", text);
    }
    return &test->context.error;
}

static const gv_clause *clause_at(const gv_statement *statement, uint32_t index) {
    return statement->query->branches.items[0].clauses.items[index];
}

static void assert_expression(fixture *test, const gv_expression *expression, const char *expected) {
    test->text.size = 0;
    gv_expression_format(&test->text, expression);
    assert_string_equal(gv_buffer_text(&test->text), expected);
}

static void shorthand_is_spelt_out(void **state) {
    static const char *const cases[][2] = {
        {"MATCH (n) WHERE 1 < n.x <= 3 RETURN n", "1 < n.x AND n.x <= 3"},
        {"MATCH (n) WHERE n.x != 1 + 2 * -n.y RETURN n", "n.x <> 1 + (2 * -n.y)"},
        {"MATCH (n:A|B {x: 1} WHERE n.y IS NOT NULL) RETURN n",
         "(n:A OR n:B) AND n.x = 1 AND NOT n.y IS NULL"},
        {"MATCH (n) WHERE n:A:B AND (n.x AND n:!C) RETURN n", "n:A AND n:B AND n.x AND NOT n:C"},
        {"MATCH (n) WHERE CASE n.x WHEN 1, 2 THEN true END RETURN n",
         "CASE WHEN n.x = 1 OR n.x = 2 THEN true ELSE null END"},
        {"MATCH (n) WHERE n.x IN [x IN n.l WHERE x:A|B | x.y] RETURN n",
         "n.x IN [x IN n.l WHERE x:A OR x:B | x.y]"},
        {"MATCH (n) WHERE n {.x, .*, y: 1} = $p RETURN n", "n{x: n.x, .*, y: 1} = $p"},
        {"MATCH (n) WHERE NOT (n)-->() RETURN n", "NOT EXISTS { ... }"},
        {"MATCH (n)-[e*]->() WHERE length(e) > 1 RETURN n", "size(e) > 1"},
        {"MATCH (n) WHERE CAST(n.x, 'INT8') = CAST(1 AS DOUBLE) RETURN n",
         "CAST(n.x AS INT8) = CAST(1 AS DOUBLE)"},
    };
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        assert_expression(*state, clause_at(compile(*state, cases[i][0]), 0)->where, cases[i][1]);
    }
}

static void grouping_keeps_only_keys_and_aggregates(void **state) {
    const gv_statement *statement = compile(
        *state, "MATCH (n) RETURN n.x AS x, count(*) AS c, n.x + count(*) AS s ORDER BY n.x, count(*) + 1");
    const gv_projection *projection = &clause_at(statement, 1)->projection;
    assert_int_equal(projection->keys.count, 1);
    assert_int_equal(projection->aggregates.count, 1);
    assert_expression(*state, projection->items.items[2].expression, "x + c");
    assert_expression(*state, projection->order.items[0].expression, "x");
    assert_expression(*state, projection->order.items[1].expression, "c + 1");
}

static void star_lists_columns_and_then_variables(void **state) {
    const gv_query *query = compile(*state, "MATCH (z), (`A`) LOAD FROM 'f' WITH * RETURN *")->query;
    const char *const expected[] = {"b", "a", "A", "z"};
    assert_int_equal(query->names.count, GV_COUNT_OF(expected));
    for (size_t i = 0; i < GV_COUNT_OF(expected); i++) {
        assert_string_equal(query->names.items[i], expected[i]);
    }
}

static void options_take_many_spellings(void **state) {
    const gv_statement *statement = compile(*state, "copy t from ('a', 'b') (from=\"p\", TO 'q', header, "
                                                    "compression zstd, partition_by (a, b), n = -1);");
    const char *const expected[] = {"'p'", "'q'", "true", "'zstd'", "['a', 'b']", "-1"};
    assert_true(statement->writes);
    assert_expression(*state, statement->location.where, "['a', 'b']");
    assert_int_equal(statement->location.options.count, GV_COUNT_OF(expected));
    for (size_t i = 0; i < GV_COUNT_OF(expected); i++) {
        assert_expression(*state, statement->location.options.items[i].value, expected[i]);
    }
}

static void definitions_are_read(void **state) {
    const gv_definition *table =
        &compile(*state, "CREATE REL TABLE IF NOT EXISTS R(FROM A TO B, FROM B TO B, from DATE DEFAULT "
                         "date('1970-01-03'), l INT32[], MANY_ONE)")
             ->definition;
    assert_true(table->conditional && table->at_most_one[GV_FORWARD] && !table->at_most_one[!GV_FORWARD]);
    assert_int_equal(table->endpoints.count, 2);
    assert_int_equal(table->columns.items[0].default_value.days, 2);
    assert_int_equal(table->columns.items[1].type->id, GV_TYPE_LIST);

    const gv_definition *index = &compile(*state, "CREATE INDEX i FOR ()-[r:R]-() ON (r.a, r.b)")->definition;
    assert_true(index->kind == GV_CREATE_INDEX && index->on_relationships && index->columns.count == 2);
    assert_int_equal(compile(*state, "CREATE index = ()-[:R]->()")->kind, GV_STATEMENT_QUERY);
}

static void errors_give_the_place_and_a_suggestion(void **state) {
    static const struct {
        const char *query;
        const char *place;
        const char *advice;
    } cases[] = {
        {"MATCH (person) RETURN persn.name", "persn", "Did you mean `person`?"},
        {"RETURN toUper('a')", "toUper", "Did you mean `toUpper`?"},
        {"MATCH (n) RETRUN n", "RETRUN", "Did you mean `RETURN`?"},
        {"MATCH (n) CALL { RETURN n.x AS x } RETURN x", "n.x", "CALL (n)"},
        {"MATCH (n) RETURN size((n)-->())", "(n)-->", "COUNT {"},
        {"RETURN 'abc", "'abc", "never closed"},
        {"RETURN 1; RETURN 2", "RETURN 2", "one at a time"},
    };
    for (size_t i = 0; i < GV_COUNT_OF(cases); i++) {
        const gv_error *error = refuse(*state, cases[i].query);
        assert_int_equal(error->position, strstr(cases[i].query, cases[i].place) - cases[i].query);
        assert_non_null(strstr(error->message, cases[i].advice));
    }
}

static void errors_never_quote_an_option(void **state) {
    static const char *const queries[] = {
        "COPY t FROM 'f' (key='a' 'hunter2')", "COPY t FROM 'f' (key=a/hunter2)",
        "COPY t FROM 'f' (key=a hunter2)",     "COPY t FROM 'f' (key=1hunter2)",
        "COPY t FROM 'f' (key='hunter2",       "COPY t FROM 'f' key='hunter2'",
        "COPY t FROM 'f' (key=hunter2(1))",    "MOUNT 'f' (key='\\uhunter2')",
    };
    for (size_t i = 0; i < GV_COUNT_OF(queries); i++) {
        assert_null(strstr(refuse(*state, queries[i])->message, "hunter2"));
    }
}

static void a_script_splits_at_semicolons(void **state) {
    (void)state;
    static const char script[] = "RETURN ';', `;` /* ; */ // ;\n; RETURN 2;";
    assert_int_equal(gv_statement_length(script, strlen(script)), strlen(script) - strlen(" RETURN 2;"));
    assert_int_equal(gv_statement_length("RETURN '\\';", 11), 0);
}

/* `opening` may use its own number. */
static const char *repeat(fixture *test, const char *start, const char *opening, const char *middle,
                          const char *closing, unsigned count) {
    test->text.size = 0;
    gv_buffer_append_text(&test->text, start);
    for (unsigned i = 0; i < count; i++) {
        gv_buffer_printf(&test->text, opening, i);
    }
    gv_buffer_append_text(&test->text, middle);
    for (unsigned i = 0; i < count; i++) {
        gv_buffer_append_text(&test->text, closing);
    }
    return gv_buffer_text(&test->text);
}

static unsigned height(const gv_expression *expression) {
    unsigned below = 0;
    GV_EACH (argument, expression->arguments) {
        unsigned argument_height = height(*argument);
        below = GV_MAX(below, argument_height);
    }
    return below + 1;
}

static void long_statements_stay_flat(void **state) {
    enum {
        LONG = 20000,
        FLAT = 8
    };
    static const char *const runs[] = {"n.p%u AND ", "n.p%u + 1 - ", "n.p%u < "};
    for (size_t i = 0; i < GV_COUNT_OF(runs); i++) {
        const gv_statement *statement =
            compile(*state, repeat(*state, "MATCH (n) RETURN ", runs[i], "n.x", "", LONG));
        assert_in_range(height(clause_at(statement, 1)->projection.items.items[0].expression), 1, FLAT);
    }
    const gv_statement *created =
        compile(*state, repeat(*state, "CREATE ", "(n%u {x: 1}), ", "()", "", LONG));
    assert_int_equal(created->variables.count, LONG + 1);
    const gv_statement *summed =
        compile(*state, repeat(*state, "MATCH (n) RETURN ", "1 + sum(n.p%u), ", "n", "", LONG));
    assert_int_equal(clause_at(summed, 1)->projection.aggregates.count, LONG);
    const gv_statement *listed =
        compile(*state, repeat(*state, "UNWIND [", "%u, ", "0] AS x RETURN x", "", LONG));
    assert_int_equal(clause_at(listed, 0)->list->value.list.count, LONG + 1);
}

static void shared_operands_do_not_multiply(void **state) {
    fixture *test = *state;
    const gv_statement *statement = compile(test, repeat(test, "RETURN ", "1 < (", "$p", ") < 2", 60));
    test->text.size = 0;
    gv_expression_format(&test->text, clause_at(statement, 0)->projection.items.items[0].expression);
    assert_in_range(test->text.size, 1, 16 * GV_KIB);
}

static void deep_statements_are_refused(void **state) {
    static const char *const shapes[][4] = {
        {"RETURN ", "(", "1", ")"},
        {"RETURN ", "[", "1", "]"},
        {"RETURN ", "NOT ", "true", ""},
        {"RETURN ", "- ", "$p", ""},
        {"RETURN ", "", "$p", ".a"},
        {"RETURN ", "", "$p", " IS NULL"},
        {"RETURN ", "CASE WHEN ", "true", " THEN true END"},
        {"RETURN ", "rand() < ", "1", ""},
        {"MATCH (n:", "!", "A) RETURN n", ""},
        {"", "CALL { ", "CREATE ()", " }"},
        {"", "CREATE () ", "", ""},
    };
    for (size_t i = 0; i < GV_COUNT_OF(shapes); i++) {
        const char *const *shape = shapes[i];
        const char *text = repeat(*state, shape[0], shape[1], shape[2], shape[3], GV_QUERY_CLAUSE_LIMIT + 1);
        assert_int_equal(refuse(*state, text)->kind, GV_LIMIT_ERROR);
    }
}

static const char *const samples[] = {
    ("MATCH p = shortestPath ( ( a : A | B { x : 1 } ) - [ e : R * 1 .. 3 ] -> ( b ) ) WHERE all ( r IN e "
     "WHERE r . w > 1 ) AND ( a ) - - ( b ) WITH DISTINCT a , count ( * ) + 1 AS c ORDER BY c SKIP 1 RETURN "
     "a { . x , . * } , [ ( a ) - -> ( d ) | d ] , CASE rand ( ) WHEN 1 THEN 'x' END"),
    ("UNWIND [ 1 , 2.5 , $p ] AS x CALL ( x ) { MERGE ( n : A { k : rand ( ) } ) ON MATCH SET n += { a : x } "
     "RETURN n UNION MATCH ( n ) - [ e * WSHORTEST ( w ) ( r , m | WHERE m . x ) ] - ( ) WHERE cost ( e ) > "
     "1 RETURN n } FOREACH ( y IN x [ 1 .. ] | DETACH DELETE n )"),
    ("COPY ( LOAD FROM 'f' ( h = [ 1 , { a : b } ] ) WHERE 1 < b < 3 RETURN * , reduce ( s = 0 , i IN [ b ] "
     "| s + i ) , COUNT { ( ) - [ : R ] -> { 1 , 2 } ( ) } ) TO $out"),
    ("CREATE NODE TABLE IF NOT EXISTS T ( a INT64 DEFAULT 1 + 2 , b STRUCT ( x STRING ) [ ] , PRIMARY KEY ( "
     "a ) )"),
    ("CREATE CONSTRAINT c IF NOT EXISTS FOR ( n : A ) REQUIRE ( n . a , n . b ) IS UNIQUE"),
};

static void any_allocation_may_fail(void **state) {
    fixture *test = *state;
    for (size_t i = 0; i < GV_COUNT_OF(samples); i++) {
        gv_status status = GV_NO_MEMORY;
        for (int64_t successes = 0; status == GV_NO_MEMORY; successes++) {
            gv_memory_fail_after(test->context.memory, successes);
            status = compile_text(test, samples[i], strlen(samples[i]));
        }
        gv_memory_fail_after(test->context.memory, -1);
        compile(test, samples[i]);
    }
}

/* The start of the word in which a random place of the sample lies. */
static const char *random_word(const char *sample, uint64_t *seed) {
    const char *at = sample + (gv_hash_word(++*seed) >> 32) % strlen(sample);
    while (at > sample && at[-1] != ' ') {
        at--;
    }
    return at;
}

static void garbled_statements_get_an_answer(void **state) {
    enum {
        ROUNDS = 30000
    };
    fixture *test = *state;
    uint64_t seed = 0;
    for (unsigned round = 0; round < ROUNDS; round++) {
        const char *sample = samples[round % GV_COUNT_OF(samples)];
        const char *cut = random_word(sample, &seed);
        const char *word = random_word(samples[round / 7 % GV_COUNT_OF(samples)], &seed);
        const char *rest = round % 2 ? cut : cut + strcspn(cut, " ");
        test->text.size = 0;
        gv_buffer_printf(&test->text, "%.*s%.*s %s", (int)(cut - sample), sample,
                         round % 3 ? (int)strcspn(word, " ") : 0, word, rest);
        gv_status status = compile_text(test, test->text.data, test->text.size);
        assert_true(status == GV_OK ||
                    (status == GV_FAILED && test->context.error.position <= test->text.size));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shorthand_is_spelt_out),
        cmocka_unit_test(grouping_keeps_only_keys_and_aggregates),
        cmocka_unit_test(star_lists_columns_and_then_variables),
        cmocka_unit_test(options_take_many_spellings),
        cmocka_unit_test(definitions_are_read),
        cmocka_unit_test(errors_give_the_place_and_a_suggestion),
        cmocka_unit_test(errors_never_quote_an_option),
        cmocka_unit_test(a_script_splits_at_semicolons),
        cmocka_unit_test(long_statements_stay_flat),
        cmocka_unit_test(shared_operands_do_not_multiply),
        cmocka_unit_test(deep_statements_are_refused),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(garbled_statements_get_an_answer),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
