/* names.c: a table of host names, filled by getaddrinfo on weir's blocking threads. */
#include "names.h"

#include <netdb.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <weir.h>

struct name {
    char *host;
    weir_semaphore *lock; /* held across the look-up, which a pthread mutex must not be */
    bool known;
    int error; /* from getaddrinfo */
    char addresses[512];
};

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER; /* never held across a wait */
static void *table;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct name *)a)->host, ((const struct name *)b)->host);
}

static void free_name(void *arg)
{
    struct name *name = arg;
    if (name->lock)
        weir_semaphore_destroy(name->lock);
    free(name->host);
    free(name);
}

/* Returns the table's entry for the host, or NULL when memory runs out. */
static struct name *find_or_add(const char *host)
{
    struct name *fresh = calloc(1, sizeof *fresh);
    if (!fresh)
        return NULL;
    struct name *name = NULL;
    fresh->host = strdup(host);
    if (fresh->host && weir_semaphore_create(&fresh->lock, 1) == 0) {
        pthread_mutex_lock(&table_lock);
        struct name **node = tsearch(fresh, &table, compare_names);
        name = node ? *node : NULL;
        pthread_mutex_unlock(&table_lock);
    }
    if (name != fresh)
        free_name(fresh);
    return name;
}

static void append_address(struct name *name, const struct addrinfo *address)
{
    char text[64];
    size_t used = strlen(name->addresses);
    size_t room = sizeof name->addresses - used;
    if (room < sizeof text + sizeof ",[]" ||
        getnameinfo(address->ai_addr, address->ai_addrlen, text, sizeof text, NULL, 0,
                    NI_NUMERICHOST) != 0)
        return;
    snprintf(name->addresses + used, room, address->ai_family == AF_INET6 ? "%s[%s]" : "%s%s",
             used > 0 ? "," : "", text);
}

static int look_up(void *arg)
{
    struct name *name = arg;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    name->error = getaddrinfo(name->host, NULL, &hints, &found);
    name->known = name->error != EAI_AGAIN;
    if (name->error != 0)
        return 0;
    for (const struct addrinfo *address = found; address; address = address->ai_next)
        append_address(name, address);
    freeaddrinfo(found);
    return 0;
}

int names_find(const char *host, const char **addresses, const char **problem)
{
    struct name *name = find_or_add(host);
    if (!name)
        return -ENOMEM;
    int status = weir_semaphore_acquire(name->lock, WEIR_FOREVER);
    if (status != 0)
        return status;
    if (!name->known)
        status = weir_blocking(look_up, name);
    if (status == 0 && name->error != 0) {
        *problem = gai_strerror(name->error);
        status = 1;
    }
    *addresses = name->addresses;
    weir_semaphore_release(name->lock);
    return status;
}

void names_forget(void)
{
    tdestroy(table, free_name);
    table = NULL;
}
