/* client.h: one libcurl transfer at a time, as a plain call that waits through weir. */
#ifndef FETCH_CLIENT_H
#define FETCH_CLIENT_H

#include <curl/curl.h>

/* A socket, a second while connecting, and libcurl's wake-up pair. */
enum { CLIENT_DESCRIPTORS = 4 };

/* Keeps its connection open from one transfer to the next. */
struct client;

/* Takes an idle client, or makes one; NULL if it cannot. So there are never more clients, or
 * connections, than there have been transfers at once. */
struct client *client_take(void);
void client_give_back(struct client *client);
void client_close_all(void);

/* The client's easy handle, for the URL and other options. */
CURL *client_handle(struct client *client);

/* Like curl_easy_perform. Returns a CURLcode, or a negative errno such as -ECANCELED. */
int client_perform(struct client *client);

#endif
