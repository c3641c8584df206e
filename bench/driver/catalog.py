"""Every workload, and the ways in which each runtime runs it."""

from dataclasses import dataclass, replace

WEIR = "weir"
# The program that starts a server and puts a load on it.
CLIENTS = "weir-clients"
# These are shown for scale, and never count as the best peer.
BASELINES = ("serial", "gzip")
PEERS = (
    *BASELINES,
    *"libgomp libomp tbb taskflow rayon pthreadpool gthreadpool tokio go dotnet pigz".split(),
    "threads",
    "spin",
)


@dataclass(frozen=True)
class Entry:
    """One way to run a workload."""

    label: str  # RUNTIME or RUNTIME:VARIANT
    program: str
    argument: str = ""
    environment: tuple[tuple[str, str], ...] = ()
    shrink: float = 1  # for a slow peer, where the figure is for each operation
    deep_stack: bool = False

    @property
    def runtime(self) -> str:
        return self.label.partition(":")[0]


@dataclass(frozen=True)
class Workload:
    name: str  # KERNEL or KERNEL.CONDITION
    group: str
    about: str
    entries: tuple[Entry, ...]
    metrics: tuple[str, ...] = ("time",)
    # Who runs on the whole sweep of worker counts. The others run on 2, and on the most.
    swept: str = "nobody"  # or "weir", or "everybody"
    fixed_workers: tuple[int, ...] = ()
    two_cpus: bool = False
    neighbour: bool = False
    connections: int = 0  # if set, each entry is a server, which CLIENTS starts
    counted: bool = False  # its size is a count, which --scale multiplies
    also_tenfold: bool = False
    rounds: float = 1  # as a share of --runs
    seconds: float = 4  # a peer's time limit

    @property
    def kernel(self) -> str:
        return self.name.partition(".")[0]


def weir(program: str, *variants: str) -> tuple[Entry, ...]:
    others = (Entry(f"weir:{variant}", f"weir-{program}", variant) for variant in variants)
    return (Entry(WEIR, f"weir-{program}"), *others)


def sharing(program: str) -> tuple[Entry, ...]:
    """weir with share_threads, and by default."""
    return (Entry(WEIR, f"weir-{program}", "shared"), Entry("weir:default", f"weir-{program}"))


def peers(labels: str, shrink: float = 1, deep_stack: bool = False) -> tuple[Entry, ...]:
    parts = ((label, *label.partition(":")) for label in labels.split())
    return tuple(
        Entry(label, program, variant, shrink=shrink, deep_stack=deep_stack)
        for label, program, _, variant in parts
    )


def in_cpp(program: str, variant: str = "") -> tuple[Entry, ...]:
    """weir.hpp, and the C program that does the same."""
    return (*weir("cpp"), Entry("weir:c", f"weir-{program}", variant))


def pinnings(program: str) -> tuple[Entry, ...]:
    return weir(program) + tuple(
        Entry(f"weir:pin-{mode}", f"weir-{program}", environment=(("WEIR_PIN", mode),))
        for mode in ("off", "cores")
    )


TREE = weir("fork") + peers("serial rayon tbb taskflow libgomp libomp")
NESTERS = peers(
    "serial rayon rayon:outside tbb tbb:static taskflow"
    " libgomp libgomp:dynamic libomp libomp:dynamic"
)
LOOPERS = NESTERS + peers("pthreadpool pthreadpool:tile")
LOOP = weir("loop", "range") + LOOPERS
# For loops that run many times over the same data.
REPEATED = LOOP + peers("tbb:affinity")
GRAINS = peers("rayon:grain tbb:grain libgomp:grain libomp:grain")
INCREMENTS = weir("loop") + tuple(e for e in LOOPERS if e.argument != "dynamic") + GRAINS
POOLS = weir("task") + peers("rayon tokio tbb taskflow")
LOOP_SIZES = "1us 3us 10us 30us 100us 300us 1ms 3ms 10ms".split()
# On longer loops a grain changes nothing, so it is not tried.
TUNED = {"1us": GRAINS, "3us": GRAINS, "10us": GRAINS[:1], "30us": GRAINS[:1]}
CHOLESKY_TILES = (16, 32, 64, 128)
REPLAYS = {
    f"replay_{shape}_{size}": f"a {words} of {count} empty nodes"
    for shape, words in (("chain", "chain"), ("fan", "fan"), ("random", "random graph"))
    for size, count in (("10", "10"), ("1k", "1,000"), ("1m", "a million"))
}
GUARDS = ("token", "timeout", "limit")
SLOW_PLACES = ("start", "middle", "end")
# Each is KIND_TASKS_CAPACITY; see bench/harness/traffic.h.
ROOMY_STREAM = "stages_2_4096"
SMALL_RING = "ring_10_1"
TRAFFIC = (
    *"ring_2_0 ring_10_1 ring_200_0 fan_in_9_0 fan_in_9_64 fan_in_200_16 fan_out_9_16".split(),
    *f"requests_9_0 requests_200_1 {ROOMY_STREAM} stages_8_16 stages_200_1 work_4_16".split(),
    *(f"{name}.conditions" for name in ("ring_10_1", "fan_in_9_64", "requests_9_1", "stages_8_16")),
)

FIB = Workload(
    "fib",
    "forks",
    "fib(35) with a fork at every call",
    weir("fork", "both")
    + peers("serial rayon")
    + peers("tbb tbb:group taskflow", shrink=0.09)
    + peers("libgomp libomp", shrink=0.035),
    swept="everybody",
    counted=True,
)
NQUEENS = Workload(
    "nqueens",
    "forks",
    "12 queens, with a fork for each safe square",
    TREE + peers("rayon:scope"),
    swept="weir",
)
STENCIL = Workload(
    "stencil", "loops", "2,000 loops in turn over a 256 x 256 grid", REPEATED, counted=True
)
SUBMIT = Workload(
    "submit",
    "tasks",
    "a million tasks from an outside thread",
    POOLS + peers("gthreadpool go"),
    metrics=("time", "memory"),
    counted=True,
    also_tenfold=True,
)


def unbalanced_tree(tree: str, nodes: int) -> Workload:
    about = f"Unbalanced Tree Search {tree}, of {nodes:,} nodes"
    entries = tuple(replace(entry, deep_stack=entry.runtime != WEIR) for entry in TREE)
    return Workload(f"uts_{tree.lower()}", "forks", about, entries, swept="weir")


def under(condition: str, base: Workload, group: str, about: str) -> Workload:
    name, about = f"{base.name}.{condition}", f"{base.name} {about}"
    return Workload(name, group, about, base.entries)


def hard(base: Workload) -> tuple[Workload, ...]:
    # From outside the pool or inside it makes no difference to these, so one of each is enough.
    skipped = ("serial", "weir:range", "rayon:outside", "rayon:scope")
    base = replace(base, entries=tuple(e for e in base.entries if e.label not in skipped))
    crowded = under("crowded", base, "hard", "with 8 workers on 2 CPUs")
    neighbour = under("neighbour", base, "hard", "on 2 CPUs, beside a busy process")
    return (
        replace(crowded, fixed_workers=(8,), two_cpus=True, seconds=2),
        replace(neighbour, fixed_workers=(2,), two_cpus=True, neighbour=True, seconds=2),
    )


def servers(place: str, about: str) -> tuple[Workload, ...]:
    few = Workload(
        f"server_{place}",
        "server",
        f"tiny requests on 10 connections, beside requests of 50 ms {about}",
        weir("server") + peers("threads go tokio"),
        metrics=("p99", "jobs"),
        fixed_workers=(2,),
        two_cpus=True,
        connections=10,
        rounds=0.6,
        seconds=10,
    )
    many = under("5000", few, "server", "with 5,000 connections")
    entries = sharing("server") + few.entries[1:]
    return few, replace(few, name=many.name, about=many.about, entries=entries, connections=5000)


def teams(name: str, about: str) -> tuple[Workload, ...]:
    entries = weir("team", "exactly") + peers("libgomp libomp")
    alone = Workload(name, "teams", f"{about}, as EPCC's syncbench measures it", entries)
    beside = under("neighbour", alone, "teams", "on 2 CPUs, beside a busy process")
    return alone, replace(beside, fixed_workers=(2,), two_cpus=True, neighbour=True)


WAITING_THREADS = Entry("threads", "threads-waits")
TICKERS = (*weir("task"), WAITING_THREADS)
SELECTORS = weir("sync", "no-spares") + peers("go")
FAN_IN = (*sharing("sync"), *SELECTORS[1:], WAITING_THREADS)
LOCKERS = (*weir("sync"), Entry("threads", "threads-sync"))
SUM_SIZES = ("1k", "10k", "30k")
SUMMERS = weir("stream") + peers("serial")
CROWDS = weir("sync", "shared") + LOCKERS[1:]
STREAMERS = (*weir("stream"), Entry("tbb", "tbb-stream"))
SYNC = (
    *(
        Workload(name, "sync", about, entries, counted=True)
        for name, about, entries in (
            ("select", "one task selects among the channels of four senders", FAN_IN),
            ("select_ready", "a send, and then a select among four channels", SELECTORS),
            ("mutex_alone", "one task locks and unlocks", LOCKERS),
            ("mutex_pair", "two tasks do nothing but compete for a mutex", LOCKERS),
            ("mutex_crowd", "16 tasks share a mutex, with a little work between locks", CROWDS),
            ("semaphore_pair", "as mutex_pair, with a semaphore of one permit", LOCKERS),
            ("semaphore_crowd", "as mutex_crowd, with a semaphore of one permit", CROWDS),
        )
    ),
    Workload("poll", "sync", "a wait for one of 900 descriptors", LOCKERS, ("cpu",), counted=True),
)
STREAMS = (
    *(
        Workload(f"pipeline_{name}", "streams", about, STREAMERS, ("time", "cpu"), counted=True)
        for name, about in (
            ("fine", "five stages, serial and parallel by turns, of about 5 us in all"),
            ("coarse", "the same five stages, of about 300 us in all"),
            ("loop", "three serial stages, with a loop of about 1 ms in the middle one"),
            ("source", "a read of about 20 us, and two trivial stages"),
        )
    ),
    Workload(
        "histogram",
        "streams",
        "16 million values into 65,536 bins, at the default grain",
        (*STREAMERS, Entry("serial", "threads-sync")),
        counted=True,
    ),
)
JOINS = (
    *(
        Workload(
            f"tree_{name}",
            "joins",
            f"1,024 leaves of about 2 us, under nodes that {about}",
            weir("join", "main") + peers("serial tbb libgomp libomp"),
            metrics=("time", "threads"),
        )
        for name, about in (
            ("one", "spawn one half and call the other"),
            ("both", "spawn both halves and join each"),
            ("groups", "spawn both halves into a group"),
        )
    ),
    Workload(
        "small_group",
        "joins",
        "16 tasks of about 1 us from the main thread; weir in its default pool",
        weir("join", "chosen") + peers("serial tbb libgomp libgomp:region libomp libomp:region"),
        fixed_workers=(2,),
        two_cpus=True,
    ),
)
ADMISSION = tuple(
    Workload(name, "admission", about, weir(program) + peers("tbb"), ("time", "memory"))
    for name, program, about in (
        ("flood_fill", "worklist", "a task for each of a million vertices, all in one group"),
        ("branch_and_bound", "worklist", "the shortest tour of 15 cities, in one group"),
        ("producers_1", "task", "a million tasks of about 0.2 us from one thread"),
        ("producers_8", "task", "a million such tasks from 8 threads, each with a group"),
        ("producers_64", "task", "a million such tasks from 64 threads, each with a group"),
    )
)


def traffic(name: str) -> Workload:
    kernel, _, means = name.partition(".")
    kind, tasks, capacity = kernel.rsplit("_", 2)
    about = {
        "ring": "one item goes round a ring of {} tasks",
        "fan_in": "of {} tasks, all but one send to that one",
        "fan_out": "of {} tasks, one sends to all the others",
        "requests": "of {} tasks, one answers the others' requests",
        "stages": "items pass along a chain of {} tasks",
        "work": "a chain of {} tasks, which each compute for about 1 us on an item",
    }[kind].format(tasks)
    queues = "queues under a mutex and conditions" if means else "channels"
    # With a thread for each task, an item costs microseconds unless it seldom has to wait.
    shrink = 1 if name == ROOMY_STREAM else 0.1
    outside = Entry("weir:outside", "weir-channel", "outside", shrink=shrink)
    entries = (
        Entry(WEIR, "weir-channel", "shared-conditions" if means else "shared"),
        Entry("weir:default", "weir-channel", means, shrink=shrink),
        *((outside,) if name == SMALL_RING else ()),
        Entry("go", "go", means),
        replace(WAITING_THREADS, shrink=shrink),
    )
    return Workload(name, "traffic", f"{about}; {queues}, of capacity {capacity}", entries)


def graphs() -> tuple[Workload, ...]:
    entries = weir("graph") + peers("libgomp libomp tbb taskflow taskflow:async")
    abouts = {
        **{f"cholesky_{t}": f"Cholesky of order 1,024, in tiles of {t}" for t in CHOLESKY_TILES},
        "sparse_lu": "LU of 64 x 64 tiles of 24, most of them zero",
        "wavefront": "256 x 256 tasks of about 0.3 us, each after two neighbours",
        "late_chain": "50 lone tasks of about 100 us, and then a chain of 50",
        "two_chains": "a chain of 6,000 tasks of about 5 us, and then another",
    }
    metg = "the smallest task that keeps 50% efficiency on Task Bench's stencil"
    return (
        *(Workload(n, "graphs", about, entries + peers("serial")) for n, about in abouts.items()),
        Workload("metg", "graphs", metg, entries),
        Workload(
            "graph_stream",
            "graphs",
            "a million dependent tasks, submitted faster than they run",
            weir("graph") + peers("libgomp libomp taskflow:async", shrink=0.1),
            metrics=("time", "memory"),
            counted=True,
            also_tenfold=True,
            rounds=0.2,
        ),
    )


def replays() -> tuple[Workload, ...]:
    entries = weir("replay") + peers("tbb taskflow")
    frames = {
        "frame": "a graph of 200 nodes of 1 us, built once and run again and again",
        "frame_paused": "the same, with 1 ms between frames",
        "frame_fine": "the same with no pause, and nodes of 0.25 us",
    }
    return (
        *(
            Workload(name, "graphs", about, entries + peers("serial"), metrics=("time", "p99"))
            for name, about in frames.items()
        ),
        *(
            Workload(name, "graphs", f"{about}, built once", entries, rounds=0.6, seconds=10)
            for name, about in REPLAYS.items()
        ),
        Workload(
            "scratch",
            "graphs",
            "every worker gets its scratch state, again and again",
            weir("replay") + peers("tbb"),
            counted=True,
        ),
    )


def pinning(base: Workload, program: str) -> Workload:
    workload = under("pinning", base, "alone", "with the default pinning, none, and by core")
    return replace(workload, entries=pinnings(program))


def counters(base: Workload) -> Workload:
    return replace(
        under("counters", base, "alone", "on 2 to 256 workers: steals tried, and sleeps"),
        entries=base.entries[:1],
        metrics=("steals", "parks"),
        fixed_workers=(2, 4, 8, 16, 32, 64, 128, 256),
        rounds=0.2,
    )


WORKLOADS = (
    FIB,
    Workload(
        "fib_aligned",
        "forks",
        "fib(33) at four code alignments: their mean, the fastest and the slowest",
        weir("fib", "calls") + peers("serial serial:calls"),
        metrics=("time", "fastest", "slowest"),
        fixed_workers=(1,),
    ),
    NQUEENS,
    unbalanced_tree("T1", 4_130_071),
    unbalanced_tree("T3", 4_112_897),
    replace(
        unbalanced_tree("T3L", 111_345_631),
        entries=weir("fork") + peers("rayon tbb", deep_stack=True),
        rounds=0.2,
        seconds=40,
    ),
    Workload(
        "skynet",
        "forks",
        "a million leaves, under nodes of ten children",
        weir("fork", "tasks")
        + peers("rayon tbb taskflow")
        + peers("libgomp libomp tokio go", shrink=0.1),
        counted=True,
    ),
    Workload("matmul", "forks", "recursive product of 1,024 x 1,024 matrices", TREE),
    Workload("loop_hot", "loops", "1,000 increments, loop after loop", INCREMENTS),
    Workload(
        "loop_cold", "loops", "1,000 increments every 2 ms", INCREMENTS, metrics=("time", "cpu")
    ),
    *(
        Workload(
            f"loop_{size}",
            "loops",
            f"an even loop of about {size} in all",
            LOOP + TUNED.get(size, ()),
        )
        for size in LOOP_SIZES
    ),
    Workload(
        "range_8us",
        "loops",
        "a range loop of about 8 us in all, beside two threads that spin",
        weir("loop") + peers("serial spin"),
        fixed_workers=(2,),
    ),
    *(
        Workload(name, "loops", about, weir("loop") + peers("tbb tbb:simple tbb:affinity"))
        for name, about in (
            ("transpose", "a 1,000 x 1,000 matrix, in tiles of 32 x 32"),
            ("stencil_3d", "a 7-point stencil on 128 x 128 x 128 cells, in tiles of 8 x 8 rows"),
        )
    ),
    Workload(
        "loop_cached",
        "loops",
        "a loop whose data fits two cores' private caches, but not one's",
        REPEATED,
        fixed_workers=(2,),
    ),
    Workload(
        "loop_skew",
        "loops",
        "20,000 indices whose cost rises as the square",
        weir("loop") + LOOPERS + peers("dotnet"),
    ),
    Workload(
        "loop_empty",
        "loops",
        "100 million empty bodies",
        weir("loop") + peers("serial rayon tbb libgomp libomp pthreadpool:tile dotnet"),
        counted=True,
    ),
    STENCIL,
    Workload("nested", "loops", "30 uneven loops inside a loop", weir("loop", "range") + NESTERS),
    *teams("team", "start and end a team"),
    *teams("barrier", "pass a team's barrier"),
    Workload(
        "team_crowd",
        "teams",
        "8 threads on 2 CPUs each run teams, with a barrier after each step of about 5 us",
        weir("team", "no-teams"),
        fixed_workers=(2,),
        two_cpus=True,
        counted=True,
    ),
    SUBMIT,
    Workload(
        "roundtrip",
        "tasks",
        "spawn one task from an outside thread, and wait for it",
        POOLS + peers("gthreadpool go:locked"),
        swept="everybody",
        counted=True,
    ),
    Workload(
        "governor",
        "tasks",
        "100,000 waits of 1 ms, 1,000 at once",
        weir("task", "loop") + peers("tokio go dotnet"),
        metrics=("time", "cpu"),
        counted=True,
    ),
    Workload(
        "governor_warm",
        "tasks",
        "governor with a thread for each wait, once the threads exist",
        (*weir("task"), WAITING_THREADS),
        metrics=("time", "p99"),
        counted=True,
        rounds=0.6,
        seconds=10,
    ),
    Workload(
        "yield",
        "tasks",
        "a million tasks that yield once, 100 at once",
        weir("task") + peers("tokio go"),
        counted=True,
    ),
    Workload(
        "pingpong",
        "tasks",
        "two tasks pass a number through channels",
        weir("channel", "shared") + peers("tokio go"),
        swept="everybody",
        counted=True,
    ),
    Workload(
        "sleepers",
        "tasks",
        "100,000 tasks asleep, with page tables; weir on 256 KiB stacks",
        weir("task", "default-stacks") + peers("tokio go"),
        metrics=("footprint",),
        counted=True,
        rounds=0.4,
    ),
    Workload(
        "idle",
        "tasks",
        "a pool with nothing to do for 2 s",
        weir("task") + peers("rayon tokio libgomp libomp"),
        metrics=("cpu",),
        rounds=0.6,
    ),
    *(
        Workload(name, "tasks", about, entries, metrics=("wakeups", "cpu"), rounds=0.6)
        for name, about, entries in (
            ("tick", "a task that only sleeps for 20 ms, again and again", TICKERS),
            (
                "lone_request",
                "one task every 20 ms, from an outside thread",
                weir("task") + peers("tbb"),
            ),
        )
    ),
    Workload(
        "startup",
        "tasks",
        "from no pool to a first result",
        POOLS + peers("libgomp libomp pthreadpool gthreadpool"),
        rounds=5,
    ),
    Workload(
        "sort",
        "algorithms",
        "10 million random 64-bit keys through a comparator pointer",
        weir("sort") + peers("serial tbb taskflow rayon rayon:unstable"),
        counted=True,
        rounds=0.6,
        seconds=10,
    ),
    Workload(
        "sort_costly",
        "algorithms",
        "1,000 keys through a comparator of 30 us",
        weir("sort") + peers("serial tbb"),
        counted=True,
        rounds=0.6,
    ),
    *(
        Workload(
            f"sort_{name}",
            "algorithms",
            f"10 million 64-bit keys {about}",
            in_cpp("sort") + peers("tbb"),
            counted=True,
            rounds=0.6,
            seconds=10,
        )
        for name, about in (
            ("few_keys", "of 16 values, through a lambda"),
            ("sorted", "that are in order already, through a lambda"),
            ("numbers", "at random, with no comparator"),
        )
    ),
    Workload(
        "gzip",
        "algorithms",
        "gzip -6 of the C compiler",
        weir("gzip") + peers("gzip pigz"),
        metrics=("time", "size"),
        swept="weir",
        counted=True,
        rounds=0.6,
        seconds=10,
    ),
    *(
        Workload(f"{kind}_{size}", "algorithms", f"{about} of {size} floats", SUMMERS)
        for kind, about in (("sum", "the sum"), ("scan", "the running sums"))
        for size in SUM_SIZES
    ),
    *JOINS,
    *ADMISSION,
    *STREAMS,
    *SYNC,
    *map(traffic, TRAFFIC),
    *servers("inline", "in the connection's task"),
    *servers("task", "in a child task"),
    *servers("loop", "as a parallel loop"),
    *graphs(),
    *replays(),
    replace(
        under("cpp", FIB, "cpp", "through weir::both, beside weir_both"),
        entries=in_cpp("fork", "both") + peers("tbb tbb:group", shrink=0.09),
        counted=True,
    ),
    Workload(
        "inlined_loop",
        "cpp",
        "25,000 bodies of about 5 ns, in a lambda",
        in_cpp("loop") + peers("tbb tbb:static tbb:grain tbb:affinity"),
    ),
    Workload(
        "filter",
        "cpp",
        "a reduction that keeps a quarter of 300,000 numbers in a vector",
        weir("cpp") + peers("tbb"),
    ),
    Workload(
        "captures",
        "cpp",
        "a million tasks whose lambdas each capture 1 KiB",
        weir("cpp") + peers("tbb"),
        counted=True,
    ),
    Workload(
        "guarded_loop",
        "cpp",
        "100,000 additions through for_each: plain, and with a token, a timeout or a limit of 8",
        weir("cpp", *GUARDS) + peers("libgomp libomp"),
    ),
    Workload(
        "inlined_sort",
        "cpp",
        "10 million random 64-bit keys, with a lambda that both C++ sides inline",
        in_cpp("sort") + peers("tbb"),
        counted=True,
        rounds=0.6,
        seconds=10,
    ),
    *hard(NQUEENS),
    *hard(STENCIL),
    Workload(
        "shared_pool",
        "hard",
        "four application threads run loops on one pool",
        tuple(entry for entry in LOOP if entry.label not in ("serial", "rayon:outside")),
        counted=True,
        seconds=2,
    ),
    *(
        Workload(
            f"slow_{place}",
            "alone",
            f"ten adjacent 50 ms indices at the {place} of a million trivial ones",
            weir("loop"),
            swept="weir",
            rounds=0.6,
        )
        for place in SLOW_PLACES
    ),
    *(
        Workload(
            name,
            "alone",
            f"a range loop that was quick, whose last {part} now take 500 ms",
            (Entry(WEIR, "weir-loop", "range"),),
            swept="weir",
            rounds=0.6,
        )
        for name, part in (("turns_slow", "900 of 1,000 indices"), ("turns_slow_late", "10"))
    ),
    Workload(
        "wait_compute",
        "alone",
        "1,000 tasks that wait 1 ms, then compute for 1 ms",
        weir("task"),
        swept="weir",
        counted=True,
        rounds=0.6,
    ),
    *(
        Workload(
            name,
            "alone",
            about,
            weir("task"),
            metrics=("time", "memory"),
            counted=True,
            also_tenfold=True,
            rounds=0.4,
        )
        for name, about in (
            ("limited", "a million tasks through a group of limit 10"),
            ("flood", "a million submissions from 4 threads at capacity 64"),
        )
    ),
    replace(
        under("deque", FIB, "alone", "beside forks on a plain Chase-Lev deque"),
        entries=(*weir("fork"), Entry("weir:plain-deque", "weir-deque")),
        fixed_workers=(1,),
    ),
    pinning(NQUEENS, "fork"),
    pinning(STENCIL, "loop"),
    pinning(SUBMIT, "task"),
    counters(FIB),
    counters(STENCIL),
    counters(SUBMIT),
)
