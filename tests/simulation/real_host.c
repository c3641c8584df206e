/* real_host.c: host.h on real threads and the real clock. */
#include "program/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

struct host_thread {
    pthread_t handle;
};

const char host_replay_command[] = "tools/soak threads 60";

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t raised = PTHREAD_COND_INITIALIZER;

void host_run(uint64_t seed, void (*run)(void))
{
    (void)seed;
    run();
}

void host_report(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("real threads: preempted %ld times, peak memory %ld KiB\n", usage.ru_nivcsw,
           usage.ru_maxrss);
}

struct host_thread *host_start(void *(*run)(void *), void *arg)
{
    struct host_thread *thread = malloc(sizeof *thread);
    if (!thread || pthread_create(&thread->handle, NULL, run, arg) != 0)
        fail("the system has no thread to give");
    return thread;
}

void host_join(struct host_thread *thread)
{
    pthread_join(thread->handle, NULL);
    free(thread);
}

void **host_local(void)
{
    static _Thread_local void *local;
    return &local;
}

size_t host_free_stack(void)
{
    static _Thread_local void *bottom;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!bottom && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    size_t left = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)bottom;
    return left < size ? left : 0;
}

void host_nice(void)
{
}

bool host_is_niced(void)
{
    return false;
}

void host_compute(weir_time duration)
{
    for (weir_time end = weir_now() + duration; weir_now() < end;)
        continue;
}

void host_sleep(weir_time duration)
{
    nanosleep(&(struct timespec){duration / WEIR_SECONDS(1), duration % WEIR_SECONDS(1)}, NULL);
}

void host_await(atomic_int *count, int wanted)
{
    host_lock();
    while (*count < wanted)
        pthread_cond_wait(&raised, &mutex);
    host_unlock();
}

void host_raise(atomic_int *count)
{
    host_lock();
    ++*count;
    pthread_cond_broadcast(&raised);
    host_unlock();
}

int host_open_event(void)
{
    int event = eventfd(0, EFD_CLOEXEC);
    if (event < 0)
        fail("the system has no descriptor to give");
    return event;
}

void host_set_event(int event)
{
    eventfd_write(event, 1);
}

void host_close_event(int event)
{
    close(event);
}

void host_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void host_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

void host_expect_rest(void)
{
}

bool host_keeps_barrier(void)
{
    return true;
}

bool host_keeps_time(void)
{
    return false;
}

weir_time host_excused_time(void)
{
    return weir_now();
}

int host_first_thread_bound(void)
{
    return 1024;
}

int host_most_overdrafts(void)
{
    return 16;
}

bool host_chooses_workers(void)
{
    return true;
}

void host_limit_threads(int limit)
{
    (void)limit;
}
