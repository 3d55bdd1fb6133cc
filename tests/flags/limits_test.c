/* Memory and CPU limits, on made-up cgroup trees. */
#include <ftw.h>
#include <sys/stat.h>

#include "os/limits.h"
#include "support.h"

#define OTHER_MOUNT "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
#define V2_MOUNT "30 22 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

static char root[32];

static int make_root(__attribute__((unused)) void **state) {
    snprintf(root, sizeof root, "/tmp/tenure-cgroups-XXXXXX");
    return mkdtemp(root) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_root(__attribute__((unused)) void **state) {
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char path[256];
    snprintf(path, sizeof path, "%s%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

/* The machine's own size caps what is expected. */
static void assert_limits(size_t memory_bytes, size_t cpus) {
    struct tn_limits machine =
        tn_limits_read((struct tn_limits_query){.memory = true, .cpus = true});
    struct tn_limits limits =
        tn_limits_read((struct tn_limits_query){.memory = true, .cpus = true, .cgroup_root = root});
    assert_in_range(machine.cpus, 1, 8192);
    assert_in_range(machine.memory_bytes, 64 * TN_MB, SIZE_MAX - 1);
    assert_int_equal(limits.memory_bytes, tn_min(memory_bytes, machine.memory_bytes));
    assert_int_equal(limits.cpus, tn_min(cpus, machine.cpus));
}

TEST(missing_or_broken_files_set_no_limit) {
    assert_limits(SIZE_MAX, SIZE_MAX);
    put("/proc/self/cgroup", "nonsense\n\n0::/\n");
    put("/proc/self/mountinfo", "\n - cgroup\n1 - cgroup2 \n" V2_MOUNT);
    put("/cg/memory.max", "lots\n");
    put("/cg/cpu.max", "100000 0\n");
    assert_limits(SIZE_MAX, SIZE_MAX);
}

TEST(v2_takes_the_least_of_nested_groups) {
    put("/proc/self/cgroup", "0::/pod/a:b/leaf\n");
    put("/proc/self/mountinfo", OTHER_MOUNT V2_MOUNT);
    put("/cg/pod/a:b/leaf/memory.max", "max\n");
    put("/cg/pod/a:b/leaf/cpu.max", "max 100000\n");
    put("/cg/other/memory.max", "1048576\n");
    assert_limits(SIZE_MAX, SIZE_MAX);
    put("/cg/pod/a:b/memory.max", "33554432\n");
    put("/cg/pod/a:b/cpu.max", "110000 100000\n");
    assert_limits(32 * TN_MB, 2);
    put("/cg/pod/memory.max", "16777216\n");
    put("/cg/cpu.max", "20000 100000\n");
    assert_limits(16 * TN_MB, 1);
}

TEST(v1_in_a_container_that_sees_only_its_own_group) {
    put("/proc/self/cgroup",
        "5:cpuset:/x\n4:cpu,cpuacct:/docker/c1/sub\n3:memory:/docker/c1\n0::/\n");
    put("/proc/self/mountinfo",
        V2_MOUNT "31 22 0:27 / /v1/cpuset rw - cgroup cgroup rw,cpuset\n"
                 "32 22 0:28 /docker/c /v1/wrong rw - cgroup cgroup rw,memory\n"
                 "33 22 0:28 /docker/c1 /v1/my\\040memory rw - cgroup cgroup rw,memory\n"
                 "34 22 0:29 /docker/c1 /v1/cpu rw - cgroup cgroup rw,cpu,cpuacct\n");
    put("/cg/memory.max", "1048576\n");
    put("/v1/wrong/memory.limit_in_bytes", "1048576\n");
    put("/v1/my memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("/v1/cpu/sub/cpu.cfs_quota_us", "-1\n");
    put("/v1/cpu/sub/cpu.cfs_period_us", "100000\n");
    assert_limits(SIZE_MAX, SIZE_MAX);
    put("/v1/my memory/memory.limit_in_bytes", "33554432\n");
    put("/v1/cpu/cpu.cfs_quota_us", "50000\n");
    put("/v1/cpu/cpu.cfs_period_us", "50000\n");
    assert_limits(32 * TN_MB, 1);
    put("/v1/my memory/memory.stat", "cache 0\nhierarchical_memory_limit 16777216\n");
    assert_limits(16 * TN_MB, 1);
}

TEST(memory_high_is_a_limit_and_what_is_used_is_not_free) {
    put("/proc/self/cgroup", "0::/a\n");
    put("/proc/self/mountinfo", V2_MOUNT);
    put("/cg/a/memory.max", "67108864\n");
    put("/cg/a/memory.high", "33554432\n");
    put("/cg/a/memory.current", "8388608\n");
    assert_limits(32 * TN_MB, SIZE_MAX);
    struct tn_limits_query query = {.free_memory = true, .cgroup_root = root};
    assert_int_equal(tn_limits_read(query).free_bytes, 24 * TN_MB);
}

TEST(a_mount_that_does_not_hold_the_group_gives_its_own_limit) {
    put("/proc/self/cgroup", "3:memory:/elsewhere/job\n");
    put("/proc/self/mountinfo", "33 22 0:28 /docker/c1 /v1 rw - cgroup cgroup rw,memory\n");
    put("/v1/memory.limit_in_bytes", "33554432\n");
    assert_limits(32 * TN_MB, SIZE_MAX);
}

TEST(controllers_may_be_split_between_versions) {
    put("/proc/self/cgroup", "3:memory:/a\n0::/b\n");
    put("/proc/self/mountinfo", V2_MOUNT "33 22 0:28 / /v1 rw - cgroup cgroup rw,memory\n");
    put("/v1/a/memory.limit_in_bytes", "33554432\n");
    put("/cg/b/cpu.max", "100000 100000\n");
    assert_limits(32 * TN_MB, 1);
    assert_int_equal(
        tn_limits_read((struct tn_limits_query){.cpus = true, .cgroup_root = root}).memory_bytes,
        SIZE_MAX);
}

int main(void) {
#define CASE(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)
    const struct CMUnitTest tests[] = {
        CASE(missing_or_broken_files_set_no_limit),
        CASE(v2_takes_the_least_of_nested_groups),
        CASE(v1_in_a_container_that_sees_only_its_own_group),
        CASE(memory_high_is_a_limit_and_what_is_used_is_not_free),
        CASE(a_mount_that_does_not_hold_the_group_gives_its_own_limit),
        CASE(controllers_may_be_split_between_versions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
