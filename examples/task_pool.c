/* task_pool.c: runs 100 jobs ten at a time, and hands each outcome to whoever added the job. */
#include <stdio.h>
#include <weir.h>

struct job {
    int input;
    void (*on_end)(int input, int status, int result);
};

static int square_slowly(int input, int *result)
{
    int status = weir_sleep(WEIR_MS(10 + input % 5));
    if (status != 0)
        return status;
    if (input % 25 == 0)
        return -EDOM;
    *result = input * input;
    return 0;
}

static int run(void *arg)
{
    const struct job *job = arg;
    int result = 0;
    printf("start %d\n", job->input);
    int status = square_slowly(job->input, &result);
    job->on_end(job->input, status, result);
    return status;
}

/* arg_size gives the task its own copy of the job, which is freed as the task ends. */
static int add(weir_group *jobs, struct job job)
{
    weir_task_spec spec = {.fn = run, .arg = &job, .arg_size = sizeof job, .group = jobs};
    return weir_submit(&spec, NULL);
}

static void print_outcome(const char *client, int input, int status, int result)
{
    if (status == 0)
        printf("end %d: %s got %d\n", input, client, result);
    else
        printf("end %d: %s got an error\n", input, client);
}

static void tell_odd_client(int input, int status, int result)
{
    print_outcome("odd", input, status, result);
}

static void tell_even_client(int input, int status, int result)
{
    print_outcome("even", input, status, result);
}

int main(void)
{
    weir_group *jobs = NULL;
    int status = weir_group_create(&jobs, &(weir_group_options){.limit = 10, .keep_going = true});
    for (int input = 1; input <= 100 && status == 0; input++)
        status = add(jobs, (struct job){input, input % 2 ? tell_odd_client : tell_even_client});
    if (status != 0)
        fprintf(stderr, "task_pool: %s\n", weir_strerror(status));

    /* One call drains the group. weir_group_wait would too, and keep it for more jobs. */
    if (jobs)
        printf("drained; first failure: %s\n", weir_strerror(weir_group_destroy(jobs)));
    return status != 0;
}
