/* fftw.c: runs FFTW's threads on a weir pool, and compares that with FFTW's own threads.
 * Usage: fftw [SIDE [ROUNDS]], for transforms of SIDE x SIDE complex numbers. */
#include <err.h>
#include <fftw3.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <weir.h>

/* ---- The part to copy: pass run_on_weir to fftw_threads_set_callback. ---- */

struct batch {
    void *(*work)(char *);
    char *jobs;
    size_t job_size;
    int count;
};

static int run_job(int64_t index, void *arg)
{
    const struct batch *batch = arg;
    batch->work(batch->jobs + (size_t)index * batch->job_size);
    return 0;
}

static int run_batch(void *arg)
{
    struct batch *batch = arg;
    return weir_for(0, batch->count, run_job, batch, &(weir_for_options){.name = "fftw"});
}

/* FFTW cannot be told that a job was skipped, so cancellation must not reach the loop. */
static void run_on_weir(void *(*work)(char *), char *jobs, size_t job_size, int count, void *arg)
{
    (void)arg;
    int status = weir_shield(run_batch, &(struct batch){work, jobs, job_size, count});
    if (status != 0)
        errx(1, "%s", weir_strerror(status));
}

/* ---- The comparison: one plan, run both ways in turn. ---- */

enum { MOST_ROUNDS = 99, ROW_FREQUENCY = 3, COLUMN_FREQUENCY = 5 };

static atomic_long batches;

static void count_and_run(void *(*work)(char *), char *jobs, size_t job_size, int count, void *arg)
{
    batches++;
    run_on_weir(work, jobs, job_size, count, arg);
}

/* A plane wave, whose transform is 1 at its frequency and 0 elsewhere. */
static void make_wave(fftw_complex *input, size_t side)
{
    for (size_t i = 0; i < side * side; i++) {
        size_t phase = (i / side * ROW_FREQUENCY + i % side * COLUMN_FREQUENCY) % side;
        double angle = 2 * M_PI * (double)phase / (double)side;
        input[i][0] = cos(angle) / (double)(side * side);
        input[i][1] = sin(angle) / (double)(side * side);
    }
}

static bool is_transform_of_wave(fftw_complex *output, size_t side)
{
    for (size_t i = 0; i < side * side; i++) {
        double expected = i == ROW_FREQUENCY * side + COLUMN_FREQUENCY;
        if (!(hypot(output[i][0] - expected, output[i][1]) < 1e-12))
            return false;
    }
    return true;
}

/* Returns microseconds a transform, over enough of them to last some milliseconds. */
static double time_plan(fftw_plan plan, fftw_complex *input, fftw_complex *output, size_t side)
{
    size_t repeats = 1 + ((size_t)1 << 22) / side / side;
    memset(output, 0, side * side * sizeof *output);
    weir_time start = weir_now();
    for (size_t i = 0; i < repeats; i++)
        fftw_execute_dft(plan, input, output);
    return (double)(weir_now() - start) / 1e3 / (double)repeats;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void print_spread(const char *label, double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    printf("%-18s median %.2f, from %.2f to %.2f\n", label, values[count / 2], values[0],
           values[count - 1]);
}

static void compare(size_t side, size_t rounds)
{
    fftw_complex *input = fftw_alloc_complex(side * side);
    fftw_complex *by_fftw = fftw_alloc_complex(side * side);
    fftw_complex *by_weir = fftw_alloc_complex(side * side);
    if (!input || !by_fftw || !by_weir)
        errx(1, "out of memory");
    fftw_plan plan =
        fftw_plan_dft_2d((int)side, (int)side, input, by_fftw, FFTW_FORWARD, FFTW_ESTIMATE);
    make_wave(input, side);

    double fftw_times[MOST_ROUNDS];
    double weir_times[MOST_ROUNDS];
    double ratios[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        fftw_threads_set_callback(NULL, NULL);
        fftw_times[round] = time_plan(plan, input, by_fftw, side);
        fftw_threads_set_callback(count_and_run, NULL);
        weir_times[round] = time_plan(plan, input, by_weir, side);
        ratios[round] = weir_times[round] / fftw_times[round];
        if (memcmp((char *)by_fftw, (char *)by_weir, side * side * sizeof *by_weir) != 0 ||
            !is_transform_of_wave(by_weir, side))
            errx(1, "wrong result in round %zu", round + 1);
    }
    printf("results are right and identical; weir ran %ld batches\n", (long)batches);
    print_spread("FFTW's threads, us", fftw_times, rounds);
    print_spread("weir, us", weir_times, rounds);
    print_spread("weir / FFTW", ratios, rounds);

    fftw_destroy_plan(plan);
    fftw_free(input);
    fftw_free(by_fftw);
    fftw_free(by_weir);
}

static size_t parse(const char *name, const char *text, long least, long most)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end != '\0' || value < least || value > most)
        errx(2, "usage: fftw [SIDE [ROUNDS]], with %s from %ld to %ld", name, least, most);
    return (size_t)value;
}

int main(int argc, char **argv)
{
    size_t side = argc > 1 ? parse("SIDE", argv[1], 8, 8192) : 512;
    size_t rounds = argc > 2 ? parse("ROUNDS", argv[2], 1, MOST_ROUNDS) : 21;
    int workers = weir_pool_workers(NULL);
    if (workers < 0)
        errx(1, "%s", weir_strerror(workers));
    if (!fftw_init_threads())
        errx(1, "cannot start FFTW's threads");
    fftw_plan_with_nthreads(workers);
    printf("%zu x %zu, threads: %d\n", side, side, workers);
    compare(side, rounds);
    fftw_cleanup_threads();
    return 0;
}
