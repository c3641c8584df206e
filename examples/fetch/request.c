/* request.c: checks a URL, finds its host's addresses, and runs it on a client. */
#include "request.h"

#include "client.h"
#include "names.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <strings.h>

const char *request_parse(struct request *request, const char *text)
{
    *request = (struct request){0};
    if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
        return "a URL must start with http:// or https://";
    request->parts = curl_url();
    CURLUcode code = curl_url_set(request->parts, CURLUPART_URL, text, 0);
    if (code == CURLUE_OK)
        code = curl_url_get(request->parts, CURLUPART_URL, &request->url, 0);
    return code == CURLUE_OK ? NULL : curl_url_strerror(code);
}

void request_free(struct request *request)
{
    curl_url_cleanup(request->parts);
    curl_free(request->url);
}

/* A proxy looks names up itself, and may know some that this machine does not. */
static bool needs_look_up(const char *host)
{
    static const char *const proxies[] = {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy",
                                          "ALL_PROXY"};
    for (size_t i = 0; i < sizeof proxies / sizeof *proxies; i++) {
        const char *proxy = getenv(proxies[i]);
        if (proxy && *proxy)
            return false;
    }
    struct in_addr address;
    return host[0] != '[' && inet_pton(AF_INET, host, &address) != 1;
}

static int list_addresses(struct request *request, const char *host, const char *port,
                          struct curl_slist **list)
{
    const char *addresses;
    const char *problem;
    int status = names_find(host, &addresses, &problem);
    if (status > 0)
        snprintf(request->problem, sizeof request->problem, "cannot resolve the host: %s", problem);
    if (status != 0)
        return status;
    /* The plus lets the entry expire from the client's own cache. */
    char *entry;
    if (asprintf(&entry, "+%s:%s:%s", host, port, addresses) < 0)
        return -ENOMEM;
    *list = curl_slist_append(NULL, entry);
    free(entry);
    return *list ? 0 : -ENOMEM;
}

/* Makes the list for CURLOPT_RESOLVE, which keeps libcurl from starting a resolver thread. */
static int resolve(struct request *request, struct curl_slist **list)
{
    char *host = NULL;
    char *port = NULL;
    int status = 0;
    CURLUcode code = curl_url_get(request->parts, CURLUPART_HOST, &host, CURLU_PUNYCODE);
    if (code == CURLUE_OK)
        code = curl_url_get(request->parts, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT);
    if (code != CURLUE_OK) {
        snprintf(request->problem, sizeof request->problem, "%s", curl_url_strerror(code));
        status = CURLE_URL_MALFORMAT;
    } else if (needs_look_up(host)) {
        status = list_addresses(request, host, port, list);
    }
    curl_free(host);
    curl_free(port);
    return status;
}

static size_t receive(char *data, size_t size, size_t count, void *arg)
{
    struct request *request = arg;
    request->bytes += size * count;
    return request->body ? fwrite(data, 1, size * count, request->body) : size * count;
}

static int transfer(struct request *request, struct client *client, struct curl_slist *addresses)
{
    CURL *easy = client_handle(client);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_CURLU, request->parts);
    curl_easy_setopt(easy, CURLOPT_RESOLVE, addresses);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, request->problem);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, request);
    int status = client_perform(client);
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &request->http_status);
    curl_easy_reset(easy); /* forgets the request, and keeps the connection */

    if (status > 0 && request->problem[0] == '\0')
        snprintf(request->problem, sizeof request->problem, "%s",
                 curl_easy_strerror((CURLcode)status));
    /* Not CURLOPT_FAILONERROR, which would close the connection. */
    if (status == 0 && request->http_status >= 400) {
        snprintf(request->problem, sizeof request->problem, "HTTP %ld", request->http_status);
        status = CURLE_HTTP_RETURNED_ERROR;
    }
    return status;
}

int request_run(void *arg)
{
    struct request *request = arg;
    struct curl_slist *addresses = NULL;
    int status = resolve(request, &addresses);
    if (status != 0)
        return status;
    struct client *client = client_take();
    status = client ? transfer(request, client, addresses) : -ENOMEM;
    if (client)
        client_give_back(client);
    curl_slist_free_all(addresses);
    return status;
}
