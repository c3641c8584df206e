/* host.c: the topology of this machine, loaded at most once in a process. */
#include "hardware/host.h"

#include "platform/compiler.h"

#include <pthread.h>

static pthread_mutex_t host_mutex = PTHREAD_MUTEX_INITIALIZER;
static struct topology host_machine;
static bool host_loaded;

COLD int host_topology(const struct topology **topology)
{
    host_lock();
    int status = host_loaded ? 0 : host_load(&host_machine);
    host_loaded = status == 0;
    host_unlock();

    *topology = &host_machine;
    return status;
}

void host_lock(void)
{
    pthread_mutex_lock(&host_mutex);
}

void host_unlock(void)
{
    pthread_mutex_unlock(&host_mutex);
}
