/* bounded_all.c: runs three loads under a limit, and keeps their results in input order.
 * A failure or a cancelled parent skips the queued loads and interrupts the running ones.
 * That ends only our waiting: it cannot undo what a remote server has already done. */
#include <stdio.h>
#include <weir.h>

enum { LOADS = 3 };

struct load {
    int id;
    weir_time latency;
    int reply; /* the status that the pretend server gives */
    int value;
};

static int clean_up(void *arg)
{
    const struct load *load = arg;
    int status = weir_sleep(WEIR_MS(10));
    printf("end %d: interrupted, %s\n", load->id, status == 0 ? "cleaned up" : "left dirty");
    return status;
}

static int run_load(void *arg)
{
    struct load *load = arg;
    printf("start %d\n", load->id);
    int status = weir_sleep(load->latency);
    if (status != 0) {
        weir_shield(clean_up, load); /* unshielded, its wait would be cancelled too */
        return status;
    }
    load->value = load->id * 100;
    printf("end %d: %s\n", load->id, load->reply == 0 ? "loaded" : "failed");
    return load->reply;
}

static void skip_load(void *arg)
{
    printf("skip %d\n", ((const struct load *)arg)->id);
}

/* Returns the first failure, once every load has ended or been skipped. */
static int load_all(struct load *loads, int limit)
{
    weir_group *group;
    int status = weir_group_create(&group, &(weir_group_options){.limit = limit});
    if (status != 0)
        return status;
    for (int i = 0; i < LOADS && status == 0; i++) {
        weir_task_spec spec = {
            .fn = run_load, .arg = &loads[i], .discard = skip_load, .group = group};
        status = weir_submit(&spec, NULL);
    }
    int outcome = weir_group_destroy(group);
    return outcome != 0 ? outcome : status;
}

static void succeed(const char *title, int limit)
{
    puts(title);
    struct load loads[LOADS] = {{.id = 1, .latency = WEIR_MS(300)},
                                {.id = 2, .latency = WEIR_MS(200)},
                                {.id = 3, .latency = WEIR_MS(200)}};
    int status = load_all(loads, limit);
    if (status == 0)
        printf("returned %d %d %d\n", loads[0].value, loads[1].value, loads[2].value);
    else
        printf("returned %s\n", weir_strerror(status));
}

static void fail(void)
{
    puts("One fails");
    struct load loads[LOADS] = {{.id = 1, .latency = WEIR_SECONDS(60)},
                                {.id = 2, .latency = WEIR_MS(200), .reply = -EIO},
                                {.id = 3}};
    printf("returned %s\n", weir_strerror(load_all(loads, 2)));
}

static int parent(void *arg)
{
    (void)arg;
    struct load loads[LOADS] = {
        {.id = 1, .latency = WEIR_SECONDS(60)}, {.id = 2, .latency = WEIR_SECONDS(60)}, {.id = 3}};
    return load_all(loads, 2);
}

static void cancel(void)
{
    puts("The parent is cancelled");
    weir_task *task;
    int status = weir_spawn(NULL, parent, NULL, &task);
    if (status == 0) {
        if (weir_task_wait(task, WEIR_MS(300)) != 0)
            weir_task_cancel(task);
        status = weir_join(task);
    }
    printf("returned %s\n", weir_strerror(status));
}

int main(void)
{
    succeed("Two at a time", 2);
    succeed("Unbounded", WEIR_UNBOUNDED);
    fail();
    cancel();
    return 0;
}
