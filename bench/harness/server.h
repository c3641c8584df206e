/* server.h: the server workloads, as a server sees them. bench/clients.c is the other side.
 *
 * A server inherits a socket that listens on loopback, and ends when that socket is shut down.
 * Requests and answers are 8-byte words. JOB_REQUEST is answered with the sum of a job's slices,
 * and any other word with its complement. The workload's name says where the job runs. */
#ifndef BENCH_SERVER_H
#define BENCH_SERVER_H

#include <stdbool.h>
#include <stdint.h>

enum { LISTENER = 3, JOB_REQUEST = 0, JOB_SLICES = 500 };

/* Computes for about 100 us. The work is fixed, so a thread that is preempted does no less. */
uint64_t job_slice(int64_t index);
/* Sums all the slices on this thread, which takes about 50 ms. */
uint64_t job_serially(void);

/* Blocks until a client connects, and returns its socket, or -1 when no more will come. */
int accept_client(void);
/* Reads one request and answers it. Returns false if the client has left. */
bool answer_request(int client, uint64_t (*job)(void));

/* server_inline, server_task and server_loop. */
void offer_server(void (*serve)(void));

#endif
