/* server.c: the job that every server computes, and the socket calls that those in C share. */
#include "server.h"

#include "measure.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SLICE_STEPS = 52000 };

uint64_t job_slice(int64_t index)
{
    uint64_t state = (uint64_t)index;
    for (int step = 0; step < SLICE_STEPS; step++)
        state = next_random(state ^ state >> 31); /* no compiler can merge these steps */
    return state;
}

uint64_t job_serially(void)
{
    uint64_t sum = 0;
    for (int i = 0; i < JOB_SLICES; i++)
        sum += job_slice(i);
    return sum;
}

int accept_client(void)
{
    int client = accept(LISTENER, NULL, NULL);
    VERIFY(client >= 0 || errno == EINVAL);
    return client;
}

bool answer_request(int client, uint64_t (*job)(void))
{
    uint64_t word;
    if (recv(client, &word, sizeof word, MSG_WAITALL) != sizeof word)
        return false;
    word = word == JOB_REQUEST ? job() : ~word;
    VERIFY(write(client, &word, sizeof word) == sizeof word);
    return true;
}

void offer_server(void (*serve)(void))
{
    if (chosen("server_inline") || chosen("server_task") || chosen("server_loop"))
        serve();
}
