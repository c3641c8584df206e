/* request.h: one HTTP GET, from its URL to its outcome. */
#ifndef FETCH_REQUEST_H
#define FETCH_REQUEST_H

#include <curl/curl.h>

struct request {
    CURLU *parts;
    char *url;
    FILE *body; /* where the body goes; NULL drops it */
    long http_status;
    size_t bytes;
    char problem[CURL_ERROR_SIZE]; /* why request_run returned a positive status */
};

/* Returns NULL, or what is wrong with the text. Either way, call request_free. */
const char *request_parse(struct request *request, const char *text);

/* A weir_fn over a request. Returns 0, a negative errno, or a positive status with `problem`
 * set. An HTTP status of 400 or more is a failure; a redirect is not followed. */
int request_run(void *arg);

void request_free(struct request *request);

#endif
