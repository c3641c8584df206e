/* names.h: looks each host name up once, for all requests.
 * Left to itself, libcurl would start a thread for every look-up. */
#ifndef FETCH_NAMES_H
#define FETCH_NAMES_H

/* May wait. Returns 0 with `addresses` in the form that CURLOPT_RESOLVE takes, valid until
 * names_forget; or a negative errno; or 1 with the resolver's reason in `problem`. */
int names_find(const char *host, const char **addresses, const char **problem);

void names_forget(void);

#endif
