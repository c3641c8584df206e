/* main.c: starts a server on a loopback socket, connects to it, and ends it after the load. */
#include "clients.h"
#include "measure.h"
#include "server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEAST_CONNECTIONS = 10, MOST_CONNECTIONS = 20000, SPARE_FILES = 64, BACKLOG = 100 };

static struct sockaddr_in address;

/* The server inherits the limit. */
static void allow_files(int count)
{
    struct rlimit limit;
    VERIFY(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    if (limit.rlim_max < (rlim_t)count) {
        fprintf(stderr, "clients: this needs %d open files, but `ulimit -Hn` is less\n", count);
        exit(EXIT_FAILURE);
    }
    limit.rlim_cur = limit.rlim_max;
    VERIFY(setrlimit(RLIMIT_NOFILE, &limit) == 0);
}

/* Sockets that a listener accepts inherit TCP_NODELAY from it. */
static int prompt_socket(void)
{
    int made = socket(AF_INET, SOCK_STREAM, 0);
    VERIFY(made >= 0);
    VERIFY(setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    return made;
}

static void listen_on_loopback(void)
{
    int listener = prompt_socket();
    socklen_t size = sizeof address;
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    VERIFY(bind(listener, (struct sockaddr *)&address, size) == 0);
    VERIFY(getsockname(listener, (struct sockaddr *)&address, &size) == 0);
    VERIFY(listen(listener, BACKLOG) == 0);
    VERIFY(dup2(listener, LISTENER) == LISTENER);
    if (listener != LISTENER)
        close(listener);
}

/* Without this, a connection that the server had not yet accepted would wait for ever. */
static void fail_without_server(int signal_number)
{
    (void)signal_number;
    static const char message[] = "clients: the server ended before its clients\n";
    ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    (void)written;
    _Exit(EXIT_FAILURE);
}

static pid_t start_server(char **command)
{
    struct sigaction action = {.sa_handler = fail_without_server, .sa_flags = SA_NOCLDSTOP};
    VERIFY(sigaction(SIGCHLD, &action, NULL) == 0);
    pid_t server = fork();
    VERIFY(server >= 0);
    if (server > 0)
        return server;
    VERIFY(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
    execv(command[0], command);
    perror(command[0]);
    _Exit(EXIT_FAILURE);
}

/* Each connection makes one round trip, so the server has set it up before the load begins. */
static void connect_batch(int *connections, int count)
{
    /* Closing then resets the connection, which leaves no port in TIME_WAIT for the next run. */
    const struct linger reset = {.l_onoff = 1};
    for (int i = 0; i < count; i++) {
        connections[i] = prompt_socket();
        VERIFY(setsockopt(connections[i], SOL_SOCKET, SO_LINGER, &reset, sizeof reset) == 0);
        VERIFY(connect(connections[i], (struct sockaddr *)&address, sizeof address) == 0);
        send_word(connections[i], UINT64_MAX);
    }
    for (int i = 0; i < count; i++)
        VERIFY(receive_word(connections[i]) == 0);
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long asked = argc > 2 ? strtol(argv[1], &end, 10) : 0;
    if (asked < LEAST_CONNECTIONS || asked > MOST_CONNECTIONS || *end) {
        fprintf(stderr, "usage: %s CONNECTIONS SERVER WORKLOAD WORKERS\nconnections: %d to %d\n",
                argv[0], LEAST_CONNECTIONS, MOST_CONNECTIONS);
        return 2;
    }
    harness_begin(argc - 2, argv + 2, "shared");
    /* A small BENCH_SCALE is for a quick check, and a large one only lengthens the load. */
    int count = (int)(scaled(asked) < asked ? scaled(asked) : asked);
    count = count < LEAST_CONNECTIONS ? LEAST_CONNECTIONS : count;
    allow_files(count + SPARE_FILES);
    listen_on_loopback();
    pid_t server = start_server(argv + 2);

    uint64_t job_answer = job_serially();
    int *connections = allocate((size_t)count, sizeof *connections);
    for (int first = 0; first < count; first += BACKLOG)
        connect_batch(connections + first, count - first < BACKLOG ? count - first : BACKLOG);
    apply_load(connections, count, job_answer);

    for (int i = 0; i < count; i++)
        close(connections[i]);
    free(connections);
    signal(SIGCHLD, SIG_DFL);
    VERIFY(shutdown(LISTENER, SHUT_RDWR) == 0);
    int status;
    VERIFY(waitpid(server, &status, 0) == server && status == 0);
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
