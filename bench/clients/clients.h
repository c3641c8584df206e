/* clients.h: the load on a server, which is the same program whatever the server's runtime. */
#ifndef BENCH_CLIENTS_H
#define BENCH_CLIENTS_H

#include <stdint.h>

/* The first connections ask for jobs, and the rest send tiny requests. */
enum { JOB_CLIENTS = 2 };

void send_word(int connection, uint64_t word);
uint64_t receive_word(int connection);

/* Sends requests on `count` open connections, verifies every answer, and reports the figures. */
void apply_load(const int *connections, int count, uint64_t job_answer);

#endif
