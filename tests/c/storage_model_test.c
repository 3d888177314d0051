/* Random writes, commits, rollbacks, checkpoints, backups and reopenings, against a model. */
#include "base/pool.h"
#include "storage_model.h"
#include "temporary_folder.h"

typedef struct session {
    trial run;
    const char *folder; /* NULL in memory. */
    gv_store *store;
    gv_store *follower; /* A read-only handle on the same folder. */
    gv_context follower_context;
    model *committed;
    gv_graph *old_snapshot;
    model *old_model;
} session;

static void remove_folder(const char *path) {
    assert_int_equal(remove_temporary_folder((void **)&path), 0);
}

static void end_old_snapshot(session *test) {
    if (test->old_snapshot) {
        test->run.graph = test->old_snapshot;
        assert_true(graph_agrees(&test->run, test->old_model));
        gv_graph_rollback(test->old_snapshot);
        test->old_snapshot = NULL;
    }
}

static void transact(session *test) {
    trial *run = &test->run;
    assert_ok(&run->context, gv_store_begin(test->store, &run->context, true, &run->graph));
    for (uint32_t writes = 1 + below(&run->random, 8); writes > 0; writes--) {
        assert_ok(&run->context, write_randomly(run));
        if (below(&run->random, 4) == 0) {
            assert_ok(&run->context, gv_graph_end_statement(run->graph, &run->context));
        }
    }
    if (below(&run->random, 4) == 0) {
        assert_true(graph_agrees(run, run->model));
    }
    if (below(&run->random, 5) == 0) {
        gv_graph_rollback(run->graph);
        model_copy(run->model, test->committed);
    } else {
        assert_ok(&run->context, gv_graph_commit(run->graph, &run->context));
        model_copy(test->committed, run->model);
    }
}

static void back_up(session *test) {
    const char *folder = "backup";
    assert_ok(&test->run.context, gv_store_backup(test->store, &test->run.context, folder));
    gv_context context = {gv_memory_create(0)};
    gv_store *copy;
    assert_ok(&context, gv_store_open(&context, folder, true, &copy));
    assert_true(store_agrees(&test->run, copy, test->committed));
    gv_store_close(copy);
    gv_memory_release(context.memory);
    remove_folder(folder);
}

static void take_a_step(session *test) {
    trial *run = &test->run;
    transact(test);
    uint32_t choice = below(&run->random, 24);
    if (choice < 4) {
        assert_ok(&run->context, gv_store_checkpoint(test->store, &run->context));
    } else if (choice < 6) {
        end_old_snapshot(test);
        assert_ok(&run->context, gv_store_begin(test->store, &run->context, false, &test->old_snapshot));
        model_copy(test->old_model, test->committed);
    } else if (choice == 6 && test->folder) {
        end_old_snapshot(test);
        gv_store_close(test->store);
        assert_ok(&run->context, gv_store_open(&run->context, test->folder, false, &test->store));
    } else if (choice == 7) {
        back_up(test);
    } else if (choice < 12 && test->follower) {
        assert_true(store_agrees(run, test->follower, test->committed));
    }
    if (below(&run->random, 5) == 0) {
        assert_true(store_agrees(run, test->store, test->committed));
        assert_ok(&run->context, gv_store_check(test->store, &run->context));
    }
}

static void run_session(uint64_t seed, bool on_disk, uint32_t first_nodes, uint32_t batch, uint32_t steps) {
    const char *folder = "database";
    session test = {.folder = on_disk ? folder : NULL,
                    .follower_context = {gv_memory_create(0)},
                    .committed = calloc(1, sizeof(model)),
                    .old_model = calloc(1, sizeof(model))};
    trial *run = &test.run;
    trial_start(run, seed, batch);
    run->context.pool = gv_pool_create(run->arena.memory, 1 + seed % 3);
    assert_ok(&run->context, gv_store_open(&run->context, test.folder, false, &test.store));
    if (on_disk) {
        assert_ok(&test.follower_context,
                  gv_store_open(&test.follower_context, test.folder, true, &test.follower));
    }
    assert_ok(&run->context, gv_store_begin(test.store, &run->context, true, &run->graph));
    assert_ok(&run->context, create_nodes(run, first_nodes));
    assert_ok(&run->context, gv_graph_commit(run->graph, &run->context));
    model_copy(test.committed, run->model);
    for (uint32_t step = 0; step < steps; step++) {
        take_a_step(&test);
    }
    end_old_snapshot(&test);
    assert_true(store_agrees(run, test.store, test.committed));
    gv_store_close(test.follower);
    gv_store_close(test.store);
    gv_pool_destroy(run->context.pool);
    gv_memory_release(test.follower_context.memory);
    trial_end(run);
    free(test.committed);
    free(test.old_model);
    if (on_disk) {
        remove_folder(folder);
    }
}

static void small_graphs_match_the_model(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= lengthened(6); seed++) {
        run_session(seed, seed % 2, 3, 8, 120);
    }
}

static void graphs_with_hubs_and_several_groups_match_the_model(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= lengthened(2); seed++) {
        run_session(seed + 1000, seed % 2, GV_GROUP_ROWS + 2000, 3000, 25);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_graphs_match_the_model),
        cmocka_unit_test(graphs_with_hubs_and_several_groups_match_the_model),
    };
    return cmocka_run_group_tests(tests, enter_temporary_folder, leave_temporary_folder);
}
