/* mpi.c: counts the primes below a million with MPI between processes and one weir pool in each.
 * A pool takes its size and its CPUs from what the launcher bound its rank to:
 *
 *   mpirun -np 2 --map-by slot:PE=4 ./mpi
 *
 * Only the main thread calls MPI, as MPI_THREAD_FUNNELED requires. */
#include <mpi.h>
#include <sched.h>
#include <weir.h>

enum { BOUND = 1000000 };

static int rank;

static void check(int status)
{
    if (status != 0) {
        fprintf(stderr, "rank %d: %s\n", rank, weir_strerror(status));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* Prints the calling thread's CPUs, as one line. */
static void print_cpus(const char *who)
{
    cpu_set_t cpus;
    check(sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? 0 : -errno);
    flockfile(stdout);
    printf("rank %d %s on CPUs", rank, who);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &cpus))
            printf(" %zu", cpu);
    putchar('\n');
    funlockfile(stdout);
}

static void announce_worker(int worker, void *arg)
{
    (void)worker;
    (void)arg;
    print_cpus("has a worker");
}

static int count_primes(int64_t begin, int64_t end, void *count, void *arg)
{
    (void)arg;
    for (int64_t number = begin; number < end; number++) {
        int64_t divisor = 2;
        while (divisor * divisor <= number && number % divisor != 0)
            divisor++;
        *(int64_t *)count += number >= 2 && divisor * divisor > number;
    }
    return 0;
}

static void add_counts(void *left, const void *right, void *arg)
{
    (void)arg;
    *(int64_t *)left += *(const int64_t *)right;
}

static int64_t count_share(int64_t ranks)
{
    weir_pool *pool;
    check(weir_pool_create(&pool, &(weir_pool_options){.on_start = announce_worker}));
    const int64_t zero = 0;
    weir_reducer counter = {.size = sizeof zero,
                            .identity = &zero,
                            .fold = count_primes,
                            .combine = add_counts,
                            .pool = pool};
    int64_t begin = (int64_t)BOUND * rank / ranks;
    int64_t end = (int64_t)BOUND * (rank + 1) / ranks;
    int64_t count = 0;
    check(weir_reduce(begin, end, &counter, NULL, &count));
    check(weir_pool_destroy(pool));
    return count;
}

int main(int argc, char **argv)
{
    int provided;
    int ranks;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    check(provided >= MPI_THREAD_FUNNELED ? 0 : -ENOTSUP);
    print_cpus("is bound");

    int64_t count = count_share(ranks);
    int64_t total = 0;
    MPI_Reduce(&count, &total, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%lld primes below %d\n", (long long)total, BOUND);
    MPI_Finalize();
    return 0;
}
