/* One mixed workload, stopped by a power cut, a failed call or a refused allocation at every point in turn;
 * and every stored byte damaged in turn. */
#include "base/faults.h"
#include "simulated_folder.h"
#include "storage/install.h"
#include "storage_model.h"

enum {
    TRANSACTIONS = 14,
    BATCH = 12,
};

typedef struct workload {
    trial run;
    disk *drive;
    gv_store *store;
    model *acknowledged;
    model *attempted; /* That of the first commit that failed. */
    uint32_t failures;
} workload;

static void start(workload *work, uint64_t seed) {
    *work = (workload){.drive = disk_create(),
                       .acknowledged = calloc(1, sizeof(model)),
                       .attempted = calloc(1, sizeof(model))};
    trial_start(&work->run, seed, BATCH);
}

static void finish(workload *work) {
    gv_store_close(work->store);
    trial_end(&work->run);
    disk_destroy(work->drive);
    free(work->acknowledged);
    free(work->attempted);
}

static gv_status reopen(workload *work) {
    gv_store_close(work->store);
    work->store = NULL;
    return gv_store_open_in(&work->run.context, &work->drive->folder, false, &work->store);
}

static gv_status write_some(trial *run, bool in_bulk) {
    for (int i = 0; i < 3; i++) {
        GV_TRY(write_randomly(run));
    }
    gv_data_file *file;
    return in_bulk ? gv_install_file(run->graph, &run->context, &file) : GV_OK;
}

static gv_status transact(workload *work, bool in_bulk) {
    trial *run = &work->run;
    model_copy(run->model, work->acknowledged);
    GV_TRY(gv_store_begin(work->store, &run->context, true, &run->graph));
    gv_status status = write_some(run, in_bulk);
    if (status != GV_OK) {
        gv_graph_rollback(run->graph);
        return status;
    }
    status = gv_graph_commit(run->graph, &run->context);
    if (status == GV_OK || work->failures == 0) {
        model_copy(status == GV_OK ? work->acknowledged : work->attempted, run->model);
    }
    return status;
}

static gv_status take_step(workload *work, uint32_t step) {
    GV_TRY(!work->store || step == 9 ? reopen(work) : GV_OK);
    GV_TRY(step == 3 ? gv_store_checkpoint(work->store, &work->run.context) : GV_OK);
    return transact(work, step == 6);
}

static void run_steps(workload *work, bool stop_at_failure) {
    for (uint32_t step = 0; step < TRANSACTIONS && !(stop_at_failure && work->failures > 0); step++) {
        gv_status status = take_step(work, step);
        work->failures += status != GV_OK;
        bool in_doubt = status == GV_FAILED && strcmp(work->run.context.error.detail, "CommitInDoubt") == 0;
        while (in_doubt && !stop_at_failure) {
            in_doubt = gv_store_checkpoint(work->store, &work->run.context) != GV_OK;
        }
    }
}

static void crash_and_reopen(workload *work) {
    disk_abandon(work->drive, &work->store);
    disk_lose_power(work->drive, &work->run.random);
    assert_ok(&work->run.context, reopen(work));
    assert_ok(&work->run.context, gv_store_check(work->store, &work->run.context));
}

static void a_power_cut_keeps_every_acknowledged_commit_and_nothing_partial(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= lengthened(2); seed++) {
        for (uint64_t call = 0, reached = 1; call < reached; call++) {
            workload work;
            start(&work, seed);
            work.drive->fail_from = call;
            work.drive->fail_to = UINT64_MAX;
            run_steps(&work, true);
            reached = work.drive->calls + 1;
            work.run.random += call << 16;
            crash_and_reopen(&work);
            if (!store_agrees(&work.run, work.store, work.acknowledged)) {
                assert_true(work.attempted->node_count > 0 &&
                            store_agrees(&work.run, work.store, work.attempted));
                model_copy(work.acknowledged, work.attempted);
            }
            assert_ok(&work.run.context, transact(&work, false));
            crash_and_reopen(&work);
            assert_true(store_agrees(&work.run, work.store, work.acknowledged));
            finish(&work);
        }
    }
}

static void assert_usable(workload *work) {
    assert_ok(&work->run.context, work->store ? GV_OK : reopen(work));
    assert_true(store_agrees(&work->run, work->store, work->acknowledged));
    assert_ok(&work->run.context, gv_store_begin(work->store, &work->run.context, true, &work->run.graph));
    model_copy(work->run.model, work->acknowledged);
    assert_ok(&work->run.context, create_nodes(&work->run, 1));
    assert_ok(&work->run.context, gv_graph_commit(work->run.graph, &work->run.context));
    crash_and_reopen(work);
    assert_true(store_agrees(&work->run, work->store, work->run.model));
}

/* Two or three failures in a row also hit the steps that undo the first. */
static void failed_calls_leave_the_database_usable(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= lengthened(3); seed++) {
        for (uint64_t call = 0, reached = 1; call < reached; call++) {
            workload work;
            start(&work, seed);
            work.drive->fail_from = call;
            work.drive->fail_to = call + 1 + seed % 3;
            run_steps(&work, false);
            reached = work.drive->calls;
            work.drive->fail_to = 0;
            assert_usable(&work);
            finish(&work);
        }
    }
}

static void refused_allocations_leave_the_database_usable(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= lengthened(1); seed++) {
        for (int64_t successes = 0, quiet_runs = 0; quiet_runs < 100; successes += GV_WATCHED ? 7 : 1) {
            workload work;
            start(&work, seed);
            gv_memory_fail_after(work.run.context.memory, successes);
            run_steps(&work, false);
            gv_memory_fail_after(work.run.context.memory, -1);
            quiet_runs = work.failures > 0 ? 0 : quiet_runs + 1;
            assert_usable(&work);
            finish(&work);
        }
    }
}

static void assert_damage_is_noticed(workload *work) {
    gv_context *context = &work->run.context;
    gv_store *store = NULL;
    gv_status status = gv_store_open_in(context, &work->drive->folder, true, &store);
    status = status == GV_OK ? gv_store_check(store, context) : status;
    if (status == GV_OK) {
        assert_true(store_agrees(&work->run, store, work->acknowledged));
    } else {
        assert_int_equal(context->error.kind, GV_CORRUPTION_ERROR);
    }
    gv_store_close(store);
}

static void a_flipped_byte_is_never_returned_as_data(void **state) {
    (void)state;
    workload work;
    start(&work, 1);
    run_steps(&work, false);
    assert_ok(&work.run.context, transact(&work, false));
    disk_abandon(work.drive, &work.store);
    for (const disk_name *name = work.drive->names; name->text[0]; name++) {
        bool is_log = strncmp(name->text, "log", strlen("log")) == 0;
        size_t size = !name->file ? 0 : is_log ? work.drive->board.log_end + DISK_SECTOR : name->file->size;
        size_t stride = lengthened(1) > 1 ? 1 : 7;
        for (size_t offset = 0; offset < size; offset += stride) {
            name->file->bytes[offset] ^= 1 << offset % 8;
            assert_damage_is_noticed(&work);
            name->file->bytes[offset] ^= 1 << offset % 8;
        }
    }
    finish(&work);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_power_cut_keeps_every_acknowledged_commit_and_nothing_partial),
        cmocka_unit_test(failed_calls_leave_the_database_usable),
        cmocka_unit_test(refused_allocations_leave_the_database_usable),
        cmocka_unit_test(a_flipped_byte_is_never_returned_as_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
