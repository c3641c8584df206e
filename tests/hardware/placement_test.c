/* placement_test.c: placements on this machine, and on systems that differ or refuse. */
#include "fake_system.h"
#include "file_tree.h"
#include "fixtures.h"
#include "machines.h"

#include "hardware/placement.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Whatever runs the tests may have settings and a quota of its own. */
static void isolate(void)
{
    CHECK_EQ(unsetenv("WEIR_WORKERS"), 0);
    CHECK_EQ(unsetenv("WEIR_PIN"), 0);
    fake_system.root = "/nonexistent";
}

static void pretend_host(const char *description, const char *cpus)
{
    static struct cpu_mask mask;

    isolate();
    mask = mask_of(cpus);
    fake_system.mask = &mask;
    CHECK_EQ(setenv("HWLOC_SYNTHETIC", description, 1), 0);
}

static struct placement *place(int workers, weir_pinning pinning)
{
    struct placement *placement = NULL;

    CHECK_EQ(placement_create(&placement, workers, pinning), 0);
    return placement;
}

static struct cpu_mask own_mask(void)
{
    struct cpu_mask mask;

    CHECK(cpu_mask_of_thread(&mask));
    return mask;
}

static bool own_mask_is(const struct cpu_mask *expected)
{
    struct cpu_mask mask = own_mask();

    return memcmp(&mask, expected, sizeof mask) == 0;
}

static const char *bound_cpus(const struct placement *placement, int worker)
{
    placement_bind(placement, worker);
    struct cpu_mask share = own_mask();
    placement_unbind(placement);
    return list_of(&share);
}

/* Runs `body`, which must write nothing on either standard stream. */
static void check_silent(void (*body)(void))
{
    FILE *capture = tmpfile();
    int saved[] = {-1, dup(STDOUT_FILENO), dup(STDERR_FILENO)};
    struct stat status;

    CHECK(capture);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        CHECK_EQ(dup2(fileno(capture), stream), stream);
    body();
    fflush(NULL);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
        CHECK_EQ(dup2(saved[stream], stream), stream);
    CHECK_EQ(fstat(fileno(capture), &status), 0);
    CHECK_EQ(status.st_size, 0);
    fclose(capture);
}

/* ---- This machine ---- */

struct visit {
    const struct placement *placement;
    int worker;
    struct cpu_mask share;
    int cpu;
    int nearest;
};

static int visit_share(void *arg)
{
    struct visit *visit = arg;

    placement_bind(visit->placement, visit->worker);
    visit->share = own_mask();
    visit->cpu = sched_getcpu();
    visit->nearest = placement_nearest_worker(visit->placement);
    return 0;
}

static void check_real_pinning(weir_pinning pinning)
{
    isolate();
    struct cpu_mask mask = own_mask();
    struct cpu_mask covered = {0};
    struct placement *placement = place(0, pinning);

    for (int worker = 0; worker < placement_workers(placement); worker++) {
        struct visit visit = {.placement = placement, .worker = worker};
        outside_thread thread;
        start_thread(&thread, visit_share, &visit);
        CHECK_EQ(join_thread(&thread), 0);

        CHECK(cpu_mask_has(&visit.share, visit.cpu));
        CHECK_EQ(visit.nearest, cpu_mask_count(&mask) > 1 ? worker : -1);
        for (int cpu = -1; (cpu = cpu_mask_next(&visit.share, cpu + 1)) >= 0;) {
            CHECK(!cpu_mask_has(&covered, cpu));
            cpu_mask_add(&covered, cpu);
        }
    }
    CHECK(own_mask_is(&covered));
    CHECK(own_mask_is(&mask));
    placement_destroy(placement);
}

TEST(placement, workers_really_divide_the_mask)
{
    check_real_pinning(WEIR_PIN_AUTO);
}

TEST(placement, workers_really_divide_the_cores)
{
    check_real_pinning(WEIR_PIN_CORES);
}

TEST(placement, a_mask_of_one_cpu_gives_one_worker_there)
{
    struct cpu_mask one = {0};

    isolate();
    cpu_mask_add(&one, sched_getcpu());
    cpu_mask_apply(&one);
    struct placement *placement = place(0, WEIR_PIN_AUTO);
    CHECK_EQ(placement_workers(placement), 1);
    placement_bind(placement, 0);
    CHECK(own_mask_is(&one));
    placement_destroy(placement);
}

TEST(placement, the_child_of_a_pinned_thread_gets_the_mask_back_and_can_place)
{
    isolate();
    struct cpu_mask mask = own_mask();
    struct placement *placement = place(0, WEIR_PIN_CORES);
    int status;

    placement_bind(placement, 0);
    pid_t child = fork();
    if (child == 0) {
        placement_unbind(placement);
        CHECK(own_mask_is(&mask));
        struct placement *second = place(0, WEIR_PIN_CORES);
        CHECK_EQ(placement_workers(second), placement_workers(placement));
        placement_destroy(second);
        placement_destroy(placement);
        _exit(0);
    }
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
    placement_destroy(placement);
}

/* ---- Other machines ---- */

TEST(placement, a_quota_of_one_and_a_half_on_64_cpus_gives_two_workers)
{
    pretend_host(SIXTY_FOUR_CPUS, "0-63");
    tree_write("/proc/self/cgroup", "0::/\n");
    tree_write("/proc/self/mountinfo", "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
    tree_write("/sys/fs/cgroup/cpu.max", "150000 100000\n");
    fake_system.root = tree_root();

    struct placement *placement = place(0, WEIR_PIN_AUTO);
    CHECK_EQ(placement_workers(placement), 2);
    CHECK_EQ(placement_cpus(placement), 2);
    CHECK_STR(bound_cpus(placement, 0), "0-31");
    CHECK_STR(bound_cpus(placement, 1), "32-63");
    CHECK_EQ(placement_steal_order(placement, 1)[0], 0);
    placement_destroy(placement);
    tree_remove();
}

TEST(placement, a_pool_made_on_a_pinned_thread_gets_the_original_mask)
{
    pretend_host("core:4 pu:1", "0-3");
    struct placement *outer = place(0, WEIR_PIN_AUTO);
    placement_bind(outer, 2);
    CHECK_STR(list_of(fake_system.mask), "2");

    struct placement *inner = place(0, WEIR_PIN_OFF);
    CHECK_EQ(placement_workers(inner), 4);
    CHECK_STR(list_of(fake_system.mask), "2");
    CHECK_STR(bound_cpus(inner, 0), "0-3");
    placement_destroy(inner);
    placement_destroy(outer);
}

TEST(placement, pools_pinned_to_cores_do_not_pile_on_one)
{
    struct cpu_mask used = {0};

    pretend_host(SIXTY_FOUR_CPUS, "0-63");
    for (int pool = 0; pool < 64; pool++) {
        struct placement *placement = place(1, WEIR_PIN_CORES);
        struct cpu_mask share = mask_of(bound_cpus(placement, 0));
        cpu_mask_add(&used, cpu_mask_next(&share, 0));
        placement_destroy(placement);
    }
    CHECK_LE(4, cpu_mask_count(&used)); /* by chance, under once in 10^60 */
}

TEST(placement, the_topology_is_loaded_only_if_it_matters)
{
    pretend_host(SIXTY_FOUR_CPUS, "0-63");
    placement_destroy(place(1, WEIR_PIN_AUTO));
    placement_destroy(place(65, WEIR_PIN_AUTO));
    placement_destroy(place(0, WEIR_PIN_OFF));
    *fake_system.mask = mask_of("0,40");
    placement_destroy(place(0, WEIR_PIN_AUTO));
    CHECK_EQ(fake_system.topology_loads, 0);
}

static int place_and_destroy(void *unused)
{
    (void)unused;
    placement_destroy(place(0, WEIR_PIN_AUTO));
    return 0;
}

TEST(placement, threads_share_one_load_of_the_topology)
{
    outside_thread threads[8];

    pretend_host(SIXTY_FOUR_CPUS, "0-63");
    for (int i = 0; i < LENGTH_OF(threads); i++)
        start_thread(&threads[i], place_and_destroy, NULL);
    for (int i = 0; i < LENGTH_OF(threads); i++)
        CHECK_EQ(join_thread(&threads[i]), 0);
    CHECK_EQ(fake_system.topology_loads, 1);
}

TEST(placement, the_environment_is_obeyed_or_named)
{
    struct placement *placement = NULL;

    pretend_host("core:4 pu:1", "0-3");
    setenv("WEIR_WORKERS", "none", 1);
    setenv("WEIR_PIN", "never", 1);
    CHECK_EQ(placement_create(&placement, 0, WEIR_PIN_AUTO), WEIR_BAD_WORKERS);
    setenv("WEIR_WORKERS", " 3", 1);
    CHECK_EQ(placement_create(&placement, 0, WEIR_PIN_AUTO), WEIR_BAD_PIN);
    CHECK(!placement);

    setenv("WEIR_PIN", "Off", 1);
    placement = place(0, WEIR_PIN_AUTO);
    CHECK_EQ(placement_workers(placement), 3);
    CHECK_EQ(placement_cpus(placement), 4);
    CHECK_STR(bound_cpus(placement, 1), "0-3");
    CHECK_EQ(placement_nearest_worker(placement), -1);
    CHECK_EQ(fake_system.pin_requests, 0); /* a sandbox may kill a process that asks */
    placement_destroy(placement);
}

/* ---- Masks that change ---- */

static struct cpu_mask watchers_mask;

static struct placement *place_and_watch(const char *cpus)
{
    pretend_host("core:8 pu:1", cpus);
    watchers_mask = mask_of(cpus);
    fake_system.others_mask = &watchers_mask;
    struct placement *placement = place(0, WEIR_PIN_AUTO);
    placement_watch_mask(placement);
    return placement;
}

/* As `taskset --all-tasks` does. */
static void set_every_mask(const char *cpus)
{
    *fake_system.mask = watchers_mask = mask_of(cpus);
}

TEST(placement, a_pool_made_on_a_pinned_thread_stays_in_a_mask_that_has_narrowed)
{
    struct placement *outer = place_and_watch("0-7");
    placement_bind(outer, 0);
    set_every_mask("0,4-5");
    struct placement *inner = place(0, WEIR_PIN_AUTO);
    CHECK_EQ(placement_workers(inner), 3);
    CHECK_STR(bound_cpus(inner, 1), "4");
    CHECK_STR(bound_cpus(inner, -1), "0,4-5");
    placement_destroy(inner);
    placement_destroy(outer);
}

TEST(placement, no_thread_narrows_itself_once_the_mask_has_widened)
{
    static const char *const first_masks[] = {"0", "0-3"};
    for (int i = 0; i < LENGTH_OF(first_masks); i++) {
        struct placement *placement = place_and_watch(first_masks[i]);
        set_every_mask("0-7");
        CHECK_STR(bound_cpus(placement, 0), "0-7");
        CHECK_STR(bound_cpus(placement, -1), "0-7");
        set_every_mask(first_masks[i]);
        CHECK_STR(bound_cpus(placement, 0), "0");
        placement_destroy(placement);
    }
}

/* ---- Systems that refuse ---- */

static void check_first_share(weir_pinning pinning, const char *expected)
{
    struct placement *placement = place(0, pinning);

    CHECK_STR(bound_cpus(placement, 0), expected);
    placement_destroy(placement);
}

TEST(placement, only_a_service_with_a_filter_goes_unpinned_and_only_by_default)
{
    pretend_host("core:4 pu:1", "0-3");
    setenv("INVOCATION_ID", "1", 1);
    fake_system.has_filter = true;
    check_first_share(WEIR_PIN_AUTO, "0-3");
    CHECK_EQ(fake_system.pin_requests, 0);
    check_first_share(WEIR_PIN_CORES, "0");
    setenv("WEIR_PIN", "on", 1);
    check_first_share(WEIR_PIN_AUTO, "0");
    unsetenv("WEIR_PIN");

    fake_system.has_filter = false;
    check_first_share(WEIR_PIN_AUTO, "0");
    unsetenv("INVOCATION_ID");
    fake_system.has_filter = true;
    check_first_share(WEIR_PIN_AUTO, "0");
}

static void check_four_unpinned_workers(void)
{
    struct placement *placement = place(0, WEIR_PIN_AUTO);

    CHECK_EQ(placement_workers(placement), 4);
    for (int worker = 0; worker < 4; worker++)
        CHECK_STR(bound_cpus(placement, worker), "0-3");
    placement_destroy(placement);
}

TEST(placement, refused_pinning_is_silent)
{
    pretend_host("core:4 pu:1", "0-3");
    fake_system.refuses_pinning = true;
    check_silent(check_four_unpinned_workers);
    CHECK_EQ(fake_system.pin_requests, 4);
}

TEST(placement, without_sys_nothing_is_pinned_or_printed)
{
    pretend_host("core:4 pu:1", "0-3");
    fake_system.hides_sys = true;
    check_silent(check_four_unpinned_workers);
    CHECK_EQ(fake_system.topology_loads, 0);
}

TEST(placement, an_unreadable_mask_is_never_replaced)
{
    isolate();
    fake_system.hides_affinity = true;
    struct placement *placement = place(0, WEIR_PIN_AUTO);
    CHECK_EQ(placement_workers(placement), sysconf(_SC_NPROCESSORS_ONLN));

    fake_system.hides_affinity = false;
    placement_bind(placement, 0);
    placement_unbind(placement);
    CHECK_EQ(fake_system.pin_requests, 0);
    placement_destroy(placement);
}

static void place_without_descriptors(void)
{
    struct rlimit limit;

    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}), 0);
    struct placement *placement = place(2, WEIR_PIN_CORES);
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    CHECK_EQ(placement_workers(placement), 2);
    placement_destroy(placement);
}

TEST(placement, works_silently_with_no_descriptor_left)
{
    check_silent(place_without_descriptors);
}

/* Returns how many allocations there are to fail. ASan finds what a failure leaks. */
static int fail_each_allocation(weir_pinning pinning)
{
    for (int failures = 0;; failures++) {
        struct placement *placement = NULL;
        fake_system.failing_allocation = failures + 1;
        int status = placement_create(&placement, 0, pinning);
        bool failed = fake_system.failing_allocation == 0;
        fake_system.failing_allocation = 0;

        CHECK_EQ(status, failed ? -ENOMEM : 0);
        CHECK_EQ(placement == NULL, failed);
        placement_destroy(placement);
        if (!failed)
            return failures;
    }
}

TEST(placement, each_failed_allocation_is_an_error_and_is_not_remembered)
{
    pretend_host("core:4 pu:1", "0-3");
    CHECK_LE(6, fail_each_allocation(WEIR_PIN_AUTO));
    CHECK_LE(6, fail_each_allocation(WEIR_PIN_CORES));
    CHECK_LE(3, fail_each_allocation(WEIR_PIN_OFF));

    struct placement *placement = place(0, WEIR_PIN_AUTO);
    CHECK_STR(bound_cpus(placement, 3), "3");
    placement_destroy(placement);
}
