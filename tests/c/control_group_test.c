/* The default limits follow those of a container, a service or a batch job. */
#include <setjmp.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "base/control_group.h"
#include "temporary_folder.h"

#include <cmocka.h>

static void put(const char *root, const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "we");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void the_least_limit_above_the_process_applies(void **state) {
    const char *root = *state;
    assert_int_equal(gv_control_group_memory(root), UINT64_MAX);

    put(root, "proc/self/cgroup", "4:memory:/outside/unseen\n0::/jobs/7\n");
    put(root, "sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
    assert_int_equal(gv_control_group_memory(root), 9000);

    put(root, "sys/fs/cgroup/memory.max", "8000\n");
    assert_int_equal(gv_control_group_memory(root), 8000);

    put(root, "sys/fs/cgroup/jobs/memory.max", "5000\n");
    put(root, "sys/fs/cgroup/jobs/7/memory.max", "max\n");
    put(root, "sys/fs/cgroup/jobs/8/memory.max", "1000\n");
    assert_int_equal(gv_control_group_memory(root), 5000);

    put(root, "sys/fs/cgroup/cpu.max", "max 100000\n");
    assert_int_equal(gv_control_group_processors(root), UINT64_MAX);
    put(root, "sys/fs/cgroup/jobs/7/cpu.max", "250000 100000\n");
    assert_int_equal(gv_control_group_processors(root), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_least_limit_above_the_process_applies)};
    return cmocka_run_group_tests(tests, make_temporary_folder, remove_temporary_folder);
}
