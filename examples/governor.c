/* governor.c: runs ten sleeping jobs two at a time, in three ways.
 * A sleeping job holds no worker, so one worker is as good as eight. */
#include <stdio.h>
#include <weir.h>

enum { JOBS = 10, AT_ONCE = 2 };

static int job(int64_t number, void *arg)
{
    (void)arg;
    printf("start %d\n", (int)number);
    int status = weir_sleep(WEIR_MS(50));
    printf("end %d\n", (int)number);
    return status;
}

static int with_a_limit(void)
{
    puts("A loop's limit");
    return weir_for(0, JOBS, job, NULL, &(weir_for_options){.limit = AT_ONCE});
}

static int bucket(int64_t index, void *arg)
{
    const int64_t size = JOBS / AT_ONCE;
    int status = 0;
    for (int64_t number = index * size; number < (index + 1) * size && status == 0; number++)
        status = job(number, arg);
    return status;
}

static int with_buckets(void)
{
    puts("Two buckets");
    return weir_for(0, AT_ONCE, bucket, NULL, &(weir_for_options){.limit = AT_ONCE});
}

static int job_with_permit(int64_t number, void *permits)
{
    int status = weir_semaphore_acquire(permits, WEIR_FOREVER);
    if (status != 0)
        return status;
    status = job(number, NULL);
    weir_semaphore_release(permits);
    return status;
}

static int with_a_semaphore(void)
{
    puts("A semaphore");
    weir_semaphore *permits;
    int status = weir_semaphore_create(&permits, AT_ONCE);
    if (status != 0)
        return status;
    status = weir_for(0, JOBS, job_with_permit, permits, &(weir_for_options){.limit = JOBS});
    weir_semaphore_destroy(permits);
    return status;
}

int main(void)
{
    int (*const ways[])(void) = {with_a_limit, with_buckets, with_a_semaphore};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        int status = ways[way]();
        if (status != 0) {
            fprintf(stderr, "governor: %s\n", weir_strerror(status));
            return 1;
        }
        puts("All done");
    }
    return 0;
}
