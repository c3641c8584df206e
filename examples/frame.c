/* frame.c: a game's frame loop, as a graph that is built once.
 *
 * The jobs are added in the order that serial code would call them, each with the data that it
 * reads and writes. Two must run on the main thread, as a window system asks. The jobs that need a
 * large buffer borrow one from a scratch, so there are only as many as run at once. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <weir.h>

enum { FLOCKS = 3, BIRDS_IN_FIRST = 4000, SIDE = 128, SAMPLES = 4800, MOST_FRAMES = 1000000 };

struct bird {
    int x, y, dx, dy;
};

struct flock {
    int count, seen;
    struct bird birds[FLOCKS * BIRDS_IN_FIRST];
};

/* How many birds are in each square. */
struct grid {
    int birds[SIDE][SIDE];
};

static struct {
    int number, camera;
    struct flock flocks[FLOCKS];
    unsigned sound[SAMPLES], checksum;
    weir_scratch *grids;
} world;

static int read_input(void *unused)
{
    (void)unused;
    world.camera = ++world.number % (SIDE / 2);
    return 0;
}

/* Each bird turns away from the more crowded of its neighbouring squares. */
static int steer(void *arg)
{
    struct flock *flock = arg;
    void *slot;
    int status = weir_scratch_take(world.grids, &slot);
    if (status != 0)
        return status;
    struct grid *grid = memset(slot, 0, sizeof *grid);
    for (const struct bird *bird = flock->birds; bird < flock->birds + flock->count; bird++)
        grid->birds[bird->y][bird->x]++;
    for (struct bird *bird = flock->birds; bird < flock->birds + flock->count; bird++) {
        int here = grid->birds[bird->y][bird->x];
        bird->dx = grid->birds[bird->y][(bird->x + 1) % SIDE] < here ? 1 : SIDE - 1;
        bird->dy = grid->birds[(bird->y + 1) % SIDE][bird->x] < here ? 1 : SIDE - 1;
    }
    weir_scratch_give(world.grids, slot);
    return 0;
}

static int move(void *arg)
{
    struct flock *flock = arg;
    for (struct bird *bird = flock->birds; bird < flock->birds + flock->count; bird++) {
        bird->x = (bird->x + bird->dx) % SIDE;
        bird->y = (bird->y + bird->dy) % SIDE;
    }
    return 0;
}

static int cull(void *arg)
{
    struct flock *flock = arg;
    flock->seen = 0;
    for (const struct bird *bird = flock->birds; bird < flock->birds + flock->count; bird++)
        flock->seen += bird->x >= world.camera && bird->x < world.camera + SIDE / 2;
    return 0;
}

static int mix_sound(void *unused)
{
    (void)unused;
    for (int i = 1; i < SAMPLES; i++)
        world.sound[i] = world.sound[i - 1] * 31 + (unsigned)world.camera;
    return 0;
}

static int present(void *unused)
{
    (void)unused;
    for (int i = 0; i < FLOCKS; i++)
        world.checksum = world.checksum * 31 + (unsigned)world.flocks[i].seen;
    world.checksum += world.sound[SAMPLES - 1];
    return 0;
}

static void check(int status, const char *what)
{
    if (status < 0)
        errx(1, "cannot %s: %s", what, weir_strerror(status));
}

static void add_flock_job(weir_graph *graph, const char *verb, weir_fn *fn, int index)
{
    struct flock *flock = &world.flocks[index];
    char name[32];
    (void)snprintf(name, sizeof name, "%s %d", verb, index);
    weir_use uses[] = {{flock, .writes = true}, {&world.camera, .writes = false}};
    weir_node_spec job = {fn, flock, .name = name, .uses = uses, .use_count = fn == cull ? 2 : 1};
    check(weir_graph_add(graph, &job), "add a job");
}

static weir_graph *build_frame(void)
{
    weir_graph *graph;
    check(weir_graph_create(&graph), "make a graph");
    weir_use input = {&world.camera, .writes = true};
    weir_node_spec job = {read_input, .name = "read input", .uses = &input, .use_count = 1,
                          .on_caller = true};
    check(weir_graph_add(graph, &job), "add a job");

    weir_use sound[] = {{world.sound, .writes = true}, {&world.camera, .writes = false}};
    job = (weir_node_spec){mix_sound, .name = "mix sound", .uses = sound, .use_count = 2};
    check(weir_graph_add(graph, &job), "add a job");

    weir_use outputs[1 + FLOCKS] = {{world.sound, .writes = false}};
    for (int i = 0; i < FLOCKS; i++) {
        add_flock_job(graph, "steer", steer, i);
        add_flock_job(graph, "move", move, i);
        add_flock_job(graph, "cull", cull, i);
        outputs[1 + i] = (weir_use){&world.flocks[i], .writes = false};
    }
    job = (weir_node_spec){present, .name = "present", .uses = outputs, .use_count = 1 + FLOCKS,
                           .on_caller = true};
    check(weir_graph_add(graph, &job), "add a job");
    return graph;
}

static void hatch_flocks(void)
{
    for (int i = 0; i < FLOCKS; i++) {
        struct flock *flock = &world.flocks[i];
        flock->count = (i + 1) * BIRDS_IN_FIRST;
        for (int bird = 0; bird < flock->count; bird++)
            flock->birds[bird] = (struct bird){.x = bird * 37 % SIDE, .y = bird * bird / 11 % SIDE};
    }
}

int main(int argc, char **argv)
{
    char *end = NULL;
    long frames = argc == 2 || argc == 3 ? strtol(argv[1], &end, 10) : 0;
    if (frames < 1 || frames > MOST_FRAMES || *end != '\0')
        errx(2, "usage: frame FRAMES [PICTURE], with from 1 to %d frames", MOST_FRAMES);
    hatch_flocks();
    check(weir_scratch_create(&world.grids, &(weir_scratch_spec){.size = sizeof(struct grid)}),
          "make a scratch");
    weir_graph *graph = build_frame();

    weir_time start = weir_now();
    for (long frame = 0; frame < frames; frame++)
        check(weir_graph_run(graph, NULL), "run a frame");
    printf("%.1f us a frame on %d workers\nchecksum: %08x\n",
           (double)(weir_now() - start) / 1e3 / (double)frames, weir_pool_workers(NULL),
           world.checksum);

    if (argc == 3) {
        FILE *picture = fopen(argv[2], "w");
        check(picture ? weir_graph_write(graph, picture) : -errno, "write the picture");
        check(fclose(picture) == 0 ? 0 : -errno, "write the picture");
    }
    weir_graph_destroy(graph);
    weir_scratch_destroy(world.grids);
    return 0;
}
