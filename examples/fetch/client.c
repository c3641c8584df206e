/* client.c: drives libcurl's multi interface with weir_poll.
 * Every wait is between calls into libcurl, when it holds no lock or thread-local state. */
#include "client.h"

#include <pthread.h>
#include <stdlib.h>
#include <weir.h>

enum { MOST_SOCKETS = 8 };

struct client {
    CURLM *multi;
    CURL *easy;
    struct pollfd sockets[MOST_SOCKETS];
    size_t socket_count;
    weir_time timer; /* when libcurl wants to be called, or WEIR_FOREVER */
    struct client *next_idle;
};

/* A stack, so that the connection used last is used next. */
static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER; /* never held across a wait */
static struct client *idle;

/* libcurl calls this when what it wants from a socket changes. */
static int watch_socket(CURL *easy, curl_socket_t socket, int wanted, void *arg, void *socket_arg)
{
    (void)easy;
    (void)socket_arg;
    struct client *client = arg;
    for (size_t i = 0; i < client->socket_count; i++)
        if (client->sockets[i].fd == socket)
            client->sockets[i] = client->sockets[--client->socket_count];
    if (wanted == CURL_POLL_REMOVE)
        return 0;
    if (client->socket_count == MOST_SOCKETS)
        return -1;
    int events = (wanted & CURL_POLL_IN ? POLLIN : 0) | (wanted & CURL_POLL_OUT ? POLLOUT : 0);
    client->sockets[client->socket_count++] = (struct pollfd){socket, (short)events, 0};
    return 0;
}

/* libcurl calls this when its one timer changes. */
static int set_timer(CURLM *multi, long milliseconds, void *arg)
{
    (void)multi;
    struct client *client = arg;
    client->timer = milliseconds < 0 ? WEIR_FOREVER : weir_now() + WEIR_MS(milliseconds);
    return 0;
}

/* Waits for a socket or for the timer. One socket a call is enough, since any other that is ready
 * ends the next wait at once. libcurl also looks at its timeouts whenever it is told of a socket.
 */
static int wait_for_socket(struct client *client, curl_socket_t *ready)
{
    weir_time timeout = client->timer == WEIR_FOREVER ? WEIR_FOREVER : client->timer - weir_now();
    int status = weir_poll(client->sockets, client->socket_count, timeout);
    if (status == -ETIMEDOUT)
        client->timer = WEIR_FOREVER; /* it does not repeat */
    *ready = CURL_SOCKET_TIMEOUT;
    for (size_t i = 0; i < client->socket_count && status == 0; i++)
        if (client->sockets[i].revents != 0)
            *ready = client->sockets[i].fd;
    return status == -ETIMEDOUT ? 0 : status;
}

static int drive(struct client *client)
{
    curl_socket_t ready = CURL_SOCKET_TIMEOUT;
    for (;;) {
        int count;
        if (curl_multi_socket_action(client->multi, ready, 0, &count) != CURLM_OK)
            return CURLE_ABORTED_BY_CALLBACK;
        const CURLMsg *message = curl_multi_info_read(client->multi, &count);
        if (message)
            return (int)message->data.result;
        int status = wait_for_socket(client, &ready);
        if (status != 0)
            return status;
    }
}

int client_perform(struct client *client)
{
    if (curl_multi_add_handle(client->multi, client->easy) != CURLM_OK)
        return CURLE_OUT_OF_MEMORY;
    int status = drive(client);
    curl_multi_remove_handle(client->multi, client->easy);
    return status;
}

CURL *client_handle(struct client *client)
{
    return client->easy;
}

static void destroy_client(struct client *client)
{
    curl_easy_cleanup(client->easy);
    curl_multi_cleanup(client->multi);
    free(client);
}

static struct client *create_client(void)
{
    struct client *client = calloc(1, sizeof *client);
    if (!client)
        return NULL;
    client->multi = curl_multi_init();
    client->easy = curl_easy_init();
    if (!client->multi || !client->easy) {
        destroy_client(client);
        return NULL;
    }
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client);
    client->timer = WEIR_FOREVER;
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
    curl_multi_setopt(client->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, 1L);
    return client;
}

struct client *client_take(void)
{
    pthread_mutex_lock(&idle_lock);
    struct client *client = idle;
    if (client)
        idle = client->next_idle;
    pthread_mutex_unlock(&idle_lock);
    return client ? client : create_client();
}

void client_give_back(struct client *client)
{
    pthread_mutex_lock(&idle_lock);
    client->next_idle = idle;
    idle = client;
    pthread_mutex_unlock(&idle_lock);
}

void client_close_all(void)
{
    while (idle)
        destroy_client(client_take());
}
