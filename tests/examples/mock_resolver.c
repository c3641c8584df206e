/* mock_resolver.c: replaces getaddrinfo for a whole program, libcurl included, and logs each call.
 * Names under .test are loopback, and no other name exists. */
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct answer {
    struct addrinfo info;
    struct sockaddr_in address;
};

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved. */
int getaddrinfo(const char *host, const char *service, const struct addrinfo *hints,
                struct addrinfo **found)
{
    (void)service;
    (void)hints;
    fprintf(stderr, "look-up of %s\n", host);
    const char *domain = strrchr(host, '.');
    if (!domain || strcmp(domain, ".test") != 0)
        return EAI_NONAME;
    struct answer *answer = calloc(1, sizeof *answer);
    if (!answer)
        return EAI_MEMORY;
    answer->address.sin_family = AF_INET;
    answer->address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    answer->info.ai_family = AF_INET;
    answer->info.ai_addr = (struct sockaddr *)&answer->address;
    answer->info.ai_addrlen = sizeof answer->address;
    *found = &answer->info;
    return 0;
}

void freeaddrinfo(struct addrinfo *found)
{
    free(found);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
