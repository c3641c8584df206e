/* shortage.h: makes weir's requests to the system fail. The linker sends them through here. */
#ifndef TESTS_FAULTS_SHORTAGE_H
#define TESTS_FAULTS_SHORTAGE_H

#include <stdbool.h>
#include <stdint.h>

/* What weir cannot always do without. */
enum resource { ALLOCATION, MAPPING, THREAD, DESCRIPTOR, RESOURCE_COUNT, NO_RESOURCE = -1 };

/* Fails the nth request from now, counting from 1. A lasting shortage also fails every later
 * request for the same resource, but only for a while: tasks that lack a thread wait for one. */
void shortage_begin(int nth, bool lasts);
void shortage_end(void);
/* What has run out so far, or NO_RESOURCE. */
enum resource shortage_resource(void);

/* What weir must work without. */
enum service { MEMBARRIER, READING_AFFINITY, PINNING, GUARD_ADVICE, NEW_THREADS, SERVICE_COUNT };

/* From now on, each call for the service fails with this errno. */
void refuse_service(enum service service, int error);
/* As qemu-user does: all advice succeeds, and does nothing. */
void ignore_advice(void);
/* As under gVisor: each call takes milliseconds. */
void slow_down_membarrier(void);
int count_refusals(enum service service);

int64_t count_mapped_bytes(void);
int count_unjoined_threads(void);

#endif
