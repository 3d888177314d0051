/* Readers beside a writer, and a graph whose decoded edges do not fit in the memory budget. */
#include <pthread.h>

#include "storage_model.h"

enum {
    ACCOUNTS = 200,
    READERS = 2,
    TRANSFERS = 1500,
    CHECKPOINT_EVERY = 200,
    DEGREE = 8,
};

static const char *const account_label = "Account";
static const char *const balance = "balance";

typedef struct bank {
    gv_store *store;
    gv_memory *memory;
    atomic_bool closed;
    atomic_uint faults;
} bank;

static gv_vector integers(int64_t *items) {
    return (gv_vector){.type = gv_type_plain(GV_TYPE_INT64), .integers = items};
}

/* A transfer moves 1 along a new relationship, so a balance is the in-degree less the out-degree. */
static gv_status audit(gv_graph *graph, gv_context *context, gv_arena *arena, bool *sound) {
    gv_node nodes[ACCOUNTS];
    uint32_t count;
    gv_vector balances;
    gv_adjacency sides[2];
    GV_TRY(gv_graph_scan_nodes(graph, context, 0, 0, ACCOUNTS, nodes, &count));
    GV_TRY(gv_graph_read_nodes(graph, context, arena, 0, 0, nodes, count, &balances));
    GV_TRY(gv_graph_adjacency(graph, context, 0, GV_FORWARD, &sides[GV_FORWARD]));
    GV_TRY(gv_graph_adjacency(graph, context, 0, GV_BACKWARD, &sides[GV_BACKWARD]));
    gv_found found;
    GV_TRY(gv_graph_find_nodes(graph, context, arena, 0, 0, &balances, 1, &found));
    *sound = count == ACCOUNTS && found.count > 0 && found.nodes[0] == nodes[0];
    for (uint32_t row = 0; row < count; row++) {
        gv_edges out;
        gv_edges in;
        GV_TRY(gv_adjacency_edges(&sides[GV_FORWARD], context, row, &out));
        GV_TRY(gv_adjacency_edges(&sides[GV_BACKWARD], context, row, &in));
        *sound = *sound && balances.integers[row] == (int64_t)in.count - out.count;
    }
    return GV_OK;
}

static void *keep_auditing(void *argument) {
    bank *shared = argument;
    gv_context context = {shared->memory};
    while (!shared->closed) {
        gv_arena arena = gv_arena_make(shared->memory);
        gv_graph *graph = NULL;
        bool sound = false;
        shared->faults += gv_store_begin(shared->store, &context, false, &graph) != GV_OK ||
                          audit(graph, &context, &arena, &sound) != GV_OK || !sound;
        gv_graph_rollback(graph);
        gv_arena_free(&arena);
    }
    return NULL;
}

static void transfer(bank *shared, gv_context *context, uint64_t *random, int64_t *balances) {
    gv_node ends[] = {below(random, ACCOUNTS), below(random, ACCOUNTS)};
    balances[ends[0]]--;
    balances[ends[1]]++;
    gv_vector values = integers((int64_t[]){balances[ends[0]], balances[ends[1]]});
    gv_graph *graph;
    gv_rel created;
    assert_ok(context, gv_store_begin(shared->store, context, true, &graph));
    assert_ok(context, gv_graph_create_rels(graph, context, "PAID", &ends[0], &ends[1], NULL, 1, &created));
    assert_ok(context, gv_graph_set_node_property(graph, context, ends, 2, balance, &values));
    assert_ok(context, gv_graph_commit(graph, context));
}

static void readers_see_whole_commits_while_a_writer_goes_on(void **state) {
    (void)state;
    bank shared = {.memory = gv_memory_create(0)};
    gv_context context = {shared.memory};
    int64_t balances[ACCOUNTS] = {0};
    gv_node nodes[ACCOUNTS];
    gv_graph *graph;
    gv_vector zeros = integers(balances);
    gv_definition index = {GV_CREATE_INDEX, account_label, .columns = {&(gv_column_definition){balance}, 1}};
    assert_ok(&context, gv_store_open(&context, NULL, false, &shared.store));
    assert_ok(&context, gv_store_begin(shared.store, &context, true, &graph));
    assert_ok(&context, gv_graph_create_nodes(graph, &context, &account_label, 1,
                                              &(gv_properties){&balance, &zeros, 1}, ACCOUNTS, nodes));
    assert_ok(&context, gv_graph_define(graph, &context, &index));
    assert_ok(&context, gv_graph_commit(graph, &context));
    uint64_t random = 0;
    transfer(&shared, &context, &random, balances);

    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++) {
        assert_int_equal(pthread_create(&readers[i], NULL, keep_auditing, &shared), 0);
    }
    for (uint32_t i = 1; i <= lengthened(TRANSFERS); i++) {
        transfer(&shared, &context, &random, balances);
        assert_ok(&context, i % CHECKPOINT_EVERY == 0 ? gv_store_checkpoint(shared.store, &context) : GV_OK);
    }
    shared.closed = true;
    for (int i = 0; i < READERS; i++) {
        pthread_join(readers[i], NULL);
    }
    assert_int_equal(shared.faults, 0);
    gv_store_close(shared.store);
    assert_int_equal(gv_memory_used(shared.memory), 0);
    gv_memory_release(shared.memory);
}

/* Each node of a new group leads to the next few of that group. */
static void add_group(gv_store *store, gv_context *context) {
    static gv_node nodes[GV_GROUP_ROWS + DEGREE];
    static gv_rel created[GV_BATCH_ROWS];
    gv_graph *graph;
    assert_ok(context, gv_store_begin(store, context, true, &graph));
    assert_ok(context, gv_graph_create_nodes(graph, context, NULL, 0, NULL, GV_GROUP_ROWS, nodes));
    memcpy(nodes + GV_GROUP_ROWS, nodes, DEGREE * sizeof *nodes);
    for (uint32_t first = 0; first < GV_GROUP_ROWS; first += GV_BATCH_ROWS) {
        for (uint32_t step = 1; step <= DEGREE; step++) {
            assert_ok(context, gv_graph_create_rels(graph, context, "NEXT", nodes + first,
                                                    nodes + first + step, NULL, GV_BATCH_ROWS, created));
        }
    }
    assert_ok(context, gv_graph_commit(graph, context));
}

static void edges_that_outgrow_the_budget_can_be_written_and_scanned(void **state) {
    (void)state;
    enum {
        GROUPS = 16,
        BUDGET = 12 << 20
    };
    gv_context context = {gv_memory_create(BUDGET)};
    gv_store *store;
    assert_ok(&context, gv_store_open(&context, NULL, false, &store));
    for (uint32_t group = 0; group < GROUPS; group++) {
        add_group(store, &context);
    }
    gv_graph *graph;
    assert_ok(&context, gv_store_begin(store, &context, false, &graph));
    for (gv_direction direction = GV_FORWARD; direction <= GV_BACKWARD; direction++) {
        gv_adjacency adjacency;
        assert_ok(&context, gv_graph_adjacency(graph, &context, 0, direction, &adjacency));
        for (uint32_t row = DEGREE; row < GROUPS * GV_GROUP_ROWS; row += GV_BATCH_ROWS) {
            gv_edges edges = {0};
            assert_ok(&context, gv_adjacency_edges(&adjacency, &context, row, &edges));
            assert_int_equal(edges.count, DEGREE);
            assert_true(is_listed(&edges, direction == GV_FORWARD ? row + DEGREE : row - DEGREE, 0));
            gv_graph_unpin(graph, &context);
        }
    }
    gv_graph_rollback(graph);
    gv_store_close(store);
    gv_memory_release(context.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(readers_see_whole_commits_while_a_writer_goes_on),
        cmocka_unit_test(edges_that_outgrow_the_budget_can_be_written_and_scanned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
