/* cgroup_test.c: the quota, in thousandths of a CPU, that is found in made-up cgroup trees. */
#include "fake_system.h"
#include "file_tree.h"
#include "fixtures.h"

#include "hardware/cgroup.h"
#include "hardware/quota.h"

#include <stdio.h>
#include <string.h>

#define V2_MOUNT(root, point) "30 23 0:26 " root " " point " rw shared:4 - cgroup2 cgroup2 rw\n"
#define V1_MOUNT(root, point, controllers)                                                         \
    "31 23 0:27 " root " " point " rw,nosuid - cgroup cgroup rw," controllers "\n"
#define DISK_MOUNT "23 1 8:1 / / rw,relatime shared:1 master:2 - ext4 /dev/sda1 rw\n"

#define LIMIT_V1(directory, runtime, period)                                                       \
    (tree_write(directory "/cpu.cfs_quota_us", runtime "\n"),                                      \
     tree_write(directory "/cpu.cfs_period_us", period "\n"))

static int quota_with(const char *membership, const char *mounts)
{
    tree_write("/proc/self/cgroup", membership);
    tree_write("/proc/self/mountinfo", mounts);
    return quota_read(tree_root());
}

TEST(cgroup, the_mounts_are_read_again_only_when_the_group_changes)
{
    struct quota_memo memo = {0};

    tree_write("/cg/job/cpu.max", "100000 100000\n");
    tree_write("/proc/self/cgroup", "0::/job\n");
    CHECK_EQ(quota_follow(tree_root(), &memo), 0);
    tree_write("/proc/self/mountinfo", DISK_MOUNT V2_MOUNT("/", "/cg") DISK_MOUNT);
    CHECK_EQ(quota_follow(tree_root(), &memo), 1000);

    tree_write("/proc/self/mountinfo", V2_MOUNT("/other", "/moved"));
    tree_write("/cg/job/cpu.max", "200000 100000\n");
    tree_write("/moved/cpu.max", "300000 100000\n");
    CHECK_EQ(quota_follow(tree_root(), &memo), 2000);
    tree_write("/proc/self/cgroup", "0::/other\n");
    CHECK_EQ(quota_follow(tree_root(), &memo), 3000);
    quota_forget(&memo);
    tree_remove();
}

TEST(cgroup, the_quota_is_found_after_the_main_thread_has_ended)
{
    tree_write("/cg/job/cpu.max", "100000 100000\n");
    tree_write("/proc/thread-self/cgroup", "0::/job\n");
    tree_write("/proc/thread-self/mountinfo", V2_MOUNT("/", "/cg"));
    CHECK_EQ(quota_with("0::/\n", ""), 1000);
    tree_remove();
}

TEST(cgroup, v2_values)
{
    const struct {
        const char *text;
        int quota;
    } cases[] = {
        {"150000 100000\n", 1500},
        {"100001 100000\n", 1001},
        {"1000 1000000", 1},
        {"17592186044415 1000\n", INT_MAX},
        {"max 100000\n", 0},
        {"", 0},
        {"150000\n", 0},
        {"150000 0\n", 0},
        {"0 100000\n", 0},
        {"-150000 100000\n", 0},
        {"9223372036854775807 1\n", 0},
        {"99999999999999999999 100000\n", 0},
    };

    for (int i = 0; i < LENGTH_OF(cases); i++) {
        tree_write("/cg/job/cpu.max", cases[i].text);
        CHECK_EQ(quota_with("0::/job\n", DISK_MOUNT V2_MOUNT("/", "/cg")), cases[i].quota);
    }
    tree_remove();
}

TEST(cgroup, v2_takes_the_tightest_ancestor)
{
    tree_write("/cpu.max", "10000 100000\n"); /* above the mount, so not a group */
    tree_write("/cg/a/cpu.max", "800000 100000\n");
    tree_write("/cg/a/b/cpu.max", "125000 50000\n");
    tree_write("/cg/a/b/c/cpu.max", "max 100000\n");
    tree_write("/cg/a/b/c/d/cpu.max", "400000 100000\n");
    tree_write("/cg/a/other/cpu.max", "50000 100000\n");
    CHECK_EQ(quota_with("0::/a/b/c/d\n", V2_MOUNT("/", "/cg")), 2500);
    CHECK_EQ(quota_with("0::/a/b/no/controller\n", V2_MOUNT("/", "/cg")), 2500);
    CHECK_EQ(quota_with("0::/a/other\n", V2_MOUNT("/", "/cg")), 500);
    CHECK_EQ(quota_with("0::/a\n", V2_MOUNT("/", "/cg")), 8000);
    CHECK_EQ(quota_with("0::/\n", V2_MOUNT("/", "/cg")), 0);
    tree_remove();
}

TEST(cgroup, v1_takes_the_tightest_ancestor)
{
    const char *mounts = V1_MOUNT("/", "/cg/cpu,cpuacct", "cpu,cpuacct");

    LIMIT_V1("/cg/cpu,cpuacct", "-1", "100000");
    LIMIT_V1("/cg/cpu,cpuacct/pod", "75000", "50000");
    LIMIT_V1("/cg/cpu,cpuacct/pod/free", "-1", "100000");
    LIMIT_V1("/cg/cpu,cpuacct/pod/tight", "20000", "100000");
    CHECK_EQ(quota_with("4:cpu,cpuacct:/pod/free\n", mounts), 1500);
    CHECK_EQ(quota_with("4:cpuacct,cpu:/pod/tight\n", mounts), 200);
    CHECK_EQ(quota_with("4:cpu,cpuacct:/\n", mounts), 0);
    tree_remove();
}

TEST(cgroup, cpuset_and_cpuacct_are_not_cpu)
{
    LIMIT_V1("/set/job", "10000", "100000");
    LIMIT_V1("/cpu/other", "20000", "100000");
    LIMIT_V1("/cpu/job", "300000", "100000");
    CHECK_EQ(quota_with("5:cpuset:/other\n4:cpuacct:/other\n3:name=cpu:/other\n2:cpu:/job\n",
                        V1_MOUNT("/", "/set", "cpuset") V1_MOUNT("/", "/cpu", "cpu")),
             3000);
    tree_remove();
}

TEST(cgroup, with_both_versions_the_one_that_holds_the_controller_counts)
{
    const char *mounts = V2_MOUNT("/", "/unified") V1_MOUNT("/", "/cpu", "cpu");

    LIMIT_V1("/cpu/job", "300000", "100000");
    tree_write("/unified/job/cpu.max", "100000 100000\n");
    CHECK_EQ(quota_with("1:cpu:/job\n0::/job\n", mounts), 3000);
    CHECK_EQ(quota_with("0::/job\n1:cpu:/job\n", mounts), 3000);
    CHECK_EQ(quota_with("1:memory:/job\n0::/job\n", mounts), 1000);
    tree_remove();
}

TEST(cgroup, a_container_may_mount_only_its_own_group)
{
    const char *mounts = V1_MOUNT("/docker/abc", "/cpu", "cpu");

    LIMIT_V1("/cpu", "150000", "100000");
    LIMIT_V1("/cpu/inner", "50000", "100000");
    CHECK_EQ(quota_with("1:cpu:/docker/abc\n", mounts), 1500);
    CHECK_EQ(quota_with("1:cpu:/docker/abc/inner\n", mounts), 500);
    CHECK_EQ(quota_with("1:cpu:/docker/abcdef\n", mounts), 0);
    CHECK_EQ(quota_with("1:cpu:/docker\n", mounts), 0);
    tree_remove();
}

TEST(cgroup, namespaces)
{
    tree_write("/cg/cpu.max", "150000 100000\n");
    tree_write("/cg/job/cpu.max", "50000 100000\n");
    tree_write("/job/cpu.max", "10000 100000\n");
    CHECK_EQ(quota_with("0::/\n", V2_MOUNT("/", "/cg")), 1500);
    /* Moved out of the namespace's root: the mount shows neither the group nor an ancestor. */
    CHECK_EQ(quota_with("0::/../job\n", V2_MOUNT("/", "/cg")), 0);
    /* Mounted before the namespace was made: its "job" is not ours, but its top is above us. */
    CHECK_EQ(quota_with("0::/job\n", V2_MOUNT("/../..", "/cg")), 1500);
    CHECK_EQ(quota_with("0::/../job\n", V2_MOUNT("/..", "/cg")), 500);
    CHECK_EQ(quota_with("0::/\n", V2_MOUNT("/../sibling", "/cg")), 0);
    tree_remove();
}

TEST(cgroup, every_mount_of_the_hierarchy_counts)
{
    tree_write("/own/cpu.max", "400000 100000\n");
    tree_write("/host/pod/cpu.max", "200000 100000\n");
    tree_write("/other/cpu.max", "100000 100000\n");
    CHECK_EQ(quota_with("0::/pod/job\n", V2_MOUNT("/other", "/other") V2_MOUNT("/pod/job", "/own")
                                             V2_MOUNT("/", "/host")),
             2000);
    tree_remove();
}

/* mountinfo escapes its paths; /proc/self/cgroup does not. */
TEST(cgroup, odd_names)
{
    tree_write("/my cg\t\\\n/a:b \\040/cpu.max", "150000 100000\n");
    CHECK_EQ(quota_with("0::/x\\x2dy z/a:b \\040\n",
                        V2_MOUNT("/x\\134x2dy\\040z", "/my\\040cg\\011\\134\\012")),
             1500);
    tree_remove();
}

TEST(cgroup, missing_or_broken_files_mean_no_quota)
{
    tree_write("/cg/cpu.max", "150000 100000\n");
    CHECK_EQ(quota_read(tree_root()), 0);
    CHECK_EQ(quota_with("", V2_MOUNT("/", "/cg")), 0);
    CHECK_EQ(quota_with("0:\n::\nnonsense", V2_MOUNT("/", "/cg")), 0);
    CHECK_EQ(quota_with("0::/\n", ""), 0);
    CHECK_EQ(quota_with("0::/\n", "30 23 0:26 / /cg rw - tmpfs cgroup2 rw\n30 23 0:26 / /cg"), 0);
    CHECK_EQ(quota_with("junk\n0::/", "junk\n\n" V2_MOUNT("/", "/cg")), 1500);
    tree_remove();
}

TEST(cgroup, a_path_that_is_too_long_means_no_quota)
{
    char membership[2 * PATH_MAX] = "0::/";

    memset(membership + 4, 'a', PATH_MAX);
    CHECK_EQ(quota_with(membership, V2_MOUNT("/", "/cg")), 0);
    tree_remove();
}

TEST(cgroup, thousands_of_mounts_are_read_or_memory_is_said_to_be_short)
{
    static char mounts[3000 * sizeof DISK_MOUNT];
    char *end = mounts;
    int failures = 0;

    for (int i = 0; i < 2990; i++)
        end = stpcpy(end, DISK_MOUNT);
    stpcpy(end, V2_MOUNT("/", "/cg"));
    tree_write("/cg/cpu.max", "150000 100000\n");
    CHECK_EQ(quota_with("0::/\n", mounts), 1500);

    for (;; failures++) {
        fake_system.failing_allocation = failures + 1;
        int quota = quota_read(tree_root());
        if (fake_system.failing_allocation > 0)
            break;
        CHECK_EQ(quota, -ENOMEM);
    }
    fake_system.failing_allocation = 0;
    CHECK_LE(3, failures);
    tree_remove();
}
