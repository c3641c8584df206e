/* tuning.h: every constant that is a guess: a duration, count or ratio that could be changed
 * without changing a result or the interface. Each names the workload that needs it. `tools/check
 * layers` counts them, and fails if there are more. Every file gets this header through compiler.h.
 * Two kinds stand beside their use, and are not counted: a small factor in a formula, and the sizes
 * in the C++ headers, which cannot include this one. */
#ifndef PLATFORM_TUNING_H
#define PLATFORM_TUNING_H

/* Like WEIR_US, it marks a duration. This one keeps the type of its number. */
#define NANOSECONDS(count) (count)

/* == platform == */

/* A membarrier that takes a time slice, as gVisor's does, costs forks more than it saves them. It
 * takes several slow calls to tell that from a thread that lost its CPU (tests/faults). */
#define BARRIER_TRIALS 3

/* A contended lock spins for several microseconds in all, since a holder that takes longer has
 * probably lost its CPU. Many producers of one queue need the pauses to grow, up to the second. */
#define LOCK_TRIES 12
#define LOCK_MOST_BEATS 32

/* What a thread's stack has beyond the size that was asked for, and its thread-locals, so that a
 * tree of joins can run its tasks in place. The C library and weir's frames take up to the second.
 */
#define THREAD_STACK_HEADROOM (1048576 / (sizeof(void *) == 4 ? 4 : 1))
#define THREAD_STACK_OVERHEAD 131072

/* A guard by advice costs no mapping, but gdb's gcore leaves out the one that holds it. So this
 * many stacks get a guard by protection, and more do only where the kernel lacks the advice. */
#define STACK_FIRST_GUARDS 1024

/* How long a thread sleeps at a time if it lacks the means to be woken, as when the process has
 * run out of descriptors or memory. */
#define UNWAKEABLE_NAP WEIR_MS(2)

/* == hardware == */

/* For hybrid processors: favoured cores are a few percent faster than the next, and big ones a
 * quarter or more. */
#define KINDS_LEAST_GAP_PERCENT 10

/* == The scale of time: what the scheduler's spins, pauses and periods are measured against == */

/* A look at another worker's queue, with the misses that it costs that worker. No thief or joiner
 * looks more often: `spawn-tree`, `group-1ms`. */
#define LOOK_TIME NANOSECONDS(500)

/* What a wake-up or a heavy barrier costs its caller. A thread waits this long for what would spare
 * it one: `fork-tree`, `producer`. */
#define WAKE_TIME WEIR_US(3)

/* The longest spin before a park, which is several times what parking and waking cost: `loop_cold`,
 * `pingpong`, `idle`. */
#define SPIN_LONGEST WEIR_US(50)

/* Longer than a woken thread takes to start, even in a virtual machine. Nobody can stand in for a
 * late member of a team, so with a shorter spin they would park by turns for good: `barrier-1us`.
 */
#define SLOW_WAKE_TIME WEIR_US(250)

/* About how long the kernel lets a thread keep a CPU that another wants. A shorter delay cannot be
 * told from that: any row beside a busy process. */
#define TIME_SLICE WEIR_MS(1)

/* Between the monitor's looks, while any worker is busy. It bounds how long a blocked thread keeps
 * its worker, and what the looks cost: tests/scheduler/timeliness.c, `fib`. */
#define MONITOR_PERIOD WEIR_MS(2)

/* Longer than a thread waits for a CPU on a loaded host. A shortage or a standstill that lasts so
 * long is real, and the system is asked again no more often (tests/scheduler/spares.c). It also
 * bounds a poll that nothing can interrupt. */
#define SETTLING_TIME WEIR_MS(100)

/* Threads and stacks that a burst has used are kept this long, in case it goes on: `sleepers`. With
 * none to be had, a thread waits as long for a stack before it refuses tasks. */
#define BURST_TIME WEIR_SECONDS(1)

/* == base and queue == */

/* Enough that a recursion never overflows its ring (`spawn-tree`), and that a pool of the default
 * capacity never overflows its main injector (`submit`). */
#define DEQUE_CELLS 1024
#define INJECTOR_CELLS DEFAULT_CAPACITY

/* How many tasks, stacks or ready descriptors are moved at once, to share the cost of a lock, a
 * contended line or a system call without keeping others waiting: `submit`, `producer`, `server`.
 */
#define BATCH_MOST 64

/* A thread caches blocks of this many sizes, in batches of 64 of the smallest:
 * `submit`, with large captures too. */
#define CACHED_CLASSES 6

/* Blocks, and a sort's large elements, are prefetched this far ahead: `submit`. */
#define BLOCK_PREFETCH_DISTANCE 8

/* A slab is a huge page, and its spans and the trace's chunks are small pages: `skynet`. */
#define SLAB_SHIFT 21
#define SMALL_PAGE_SHIFT 12

/* Enough for a full pool of the default capacity, and its threads' caches: `submit`. */
#define EMPTY_BYTES_KEPT 2621440

/* The locks of one job that the dump can name, in a deadlock of nested locks. */
#define HOLDINGS_MOST 4

/* One measurement of the system's limits allows at least this many threads: `server`. */
#define RATION_LEAST_PORTION 16

/* A thread that keeps waking is judged by how much of this time it has slept:
 * tests/scheduler/timeliness.c. */
#define SLEEP_WINDOW WEIR_MS(10)

/* A short spin may never succeed again, so one in this many is a full one: `pingpong`. */
#define SPIN_PROBE_PERIOD 32

/* After this many failed spins in a row, a team's member yields as it spins: `team_crowd`. */
#define SPIN_FAILURES_IN_CROWD 4

/* == wait == */

/* Registering a descriptor and removing it again costs about as much as this many scans: `server`.
 */
#define SCANS_BEFORE_REGISTERING 8

/* A thread that always has a fiber ready polls its descriptors this often: `server`'s p99. */
#define POLL_PERIOD WEIR_US(100)

/* Threads with a lone wait may have one in this many of the descriptors that the process may, which
 * leaves the rest to a server's connections. */
#define WAKE_DESCRIPTOR_SHARE 8

/* A wait that nothing can wake naps for one part in this many of its age, so that thousands of them
 * stay cheap, and none is late by more: tests/sync/descriptor.c, `startup`. */
#define NAPS_IN_AGE 4

/* A fiber's stack has this for its record, the thread's loop and a signal frame. It is also larger
 * by one part in the second, for joins that run their tasks in place: `shared-tree`. */
#define FIBER_OVERHEAD (16 * 1024)
#define FIBER_HEADROOM_DIVISOR 8

/* The frames that a resumed fiber needs first lie within so many bytes of its waiter: `governor`.
 */
#define RESUME_PREFETCH_BELOW 320
#define RESUME_PREFETCH_ABOVE 768

/* A longer chain of scopes is worth pruning: deep recursion through groups. */
#define SHALLOW_LEVELS 64

/* == workers, forkjoin and search == */

/* Queued work gets a worker once the lines have had this many in a row: `governor`. */
#define LINE_LONGEST_STREAK 16

/* A waker hands this part of its run to each worker that it wakes. It can wake about four more in
 * the time that the first takes to start. */
#define RUN_PARTS 4

/* A worker that was woken for work, and sees more, wakes this many besides the next: `fork-tree`.
 */
#define EXTRA_WAKES 2

/* A thread that has ended a job without a worker tries this often for one: `governor`. */
#define WORKER_TRIES 4

/* For each so many workers, one more counts as searching, or each steal would cause a wake-up. A
 * larger pool also mints permits ahead: `spawn-tree` on 64 and 256 CPUs. */
#define LARGE_POOL 32

/* The workers that one look covers: `fork-tree` on 256 CPUs. */
#define VICTIMS_PER_LOOK 4

/* How far a joiner looks, along a queue or a chain of thieves: `fork-tree`, `group-1ms`. */
#define JOINER_REACH 8

/* The external threads whose records need no lock: `many-callers`. */
#define LISTED_EXTERNALS 32

/* A shared thread keeps a new job unless its load is above a neighbour's by this: `wait_compute`.
 */
#define SPREAD_MARGIN 4

/* One choice in this many goes to the next source of jobs: tests/scheduler/fairness.c. It is prime,
 * so that it does not beat with a program's own period. */
#define FAIRNESS_INTERVAL 61

/* Taking old work early buries the worker's own tasks under a new subtree. So it does that once in
 * a time slice, plus this for each task that it has: `skynet`. */
#define FAIRNESS_PERIOD_FOR_EACH_TASK WEIR_US(20)

/* So many parked parents are a crowd. A pool is crowded with one to a worker, and that period
 * doubles for each, or a tree would get a thread for each node (`spawn-1ms`). A chain of so many
 * waits is long, and so many waiters are many (tests/scheduler/crowding.c). */
#define PARENTS_IN_CROWD 16

/* The bound on threads doubles unless one in this many has come free in SETTLING_TIME: `governor`.
 */
#define SHORTAGE_TURNOVER 4

/* == helpers == */

#define BOARD_COUNT 4

/* A wider tree queues for its nodes, and a narrower one is deep: `loop-10us`, `barrier-1us`. */
#define TREE_FAN_IN 4

/* == joining == */

/* For the frames between a joiner's test of its stack and the task's function. */
#define JOIN_FRAMES_SIZE 4096

/* The groups through which a joiner follows a task back to its own: `group-1ms`. */
#define MOST_WAITS_FOLLOWED 64

/* The other tasks that a joiner passes in the injectors: a tree of urgent
 * groups, in tests/scheduler/joins.c. */
#define INJECTOR_SEARCH_REACH 4096

/* == monitor and pool == */

/* A thread is away from its safepoint for microseconds. After this, a dump takes it to be stopped
 * in a debugger. */
#define FREEZE_PATIENCE WEIR_SECONDS(10)

/* Reading the CPU mask and the quota takes several files: tests/host/affinity.c. */
#define HOST_PERIOD WEIR_MS(250)

/* Once the pool is idle, the monitor looks this many more times, at so many times its period. That
 * spares a pool that is busy by fits an alert at each: `loop_cold`. */
#define QUIET_LOOKS 3
#define QUIET_FACTOR 2

/* Held spawners are listed in this many bits' worth of buckets, since each task's end looks. */
#define THROTTLE_BUCKET_BITS 6

/* A large pool mints up to this many permits ahead for each worker: `producer`, `spawn-tree`. */
#define MOST_MINTED_AHEAD 4

/* A waiting submitter is woken for this part of the capacity, which is handed in in as many shares:
 * `submit`. */
#define BATCH_DIVISOR 16

/* == pending == */

/* Waking a submitter for each place costs more than a short member does. So one that is ahead waits
 * for half its members to go, in naps of at least this: `limited`, `wavefront`. */
#define SUBMITTER_NAP WEIR_US(200)

/* This many members in a row are a stream, whose shared counts and lists are worth touching only
 * once for all of them: `limited`, `wavefront`. */
#define STREAM_LENGTH 16

/* The successors that a task fetches as it starts: `wavefront`. */
#define EARLY_SUCCESSORS 2

/* So many held tasks still fit a core's second cache: `wavefront`, `cholesky_16`. */
#define WINDOW_FOR_EACH_WORKER 1024

/* == task == */

/* In a debug build, a second join is seen if it comes within this many others. */
#define QUARANTINED_HANDLES 256

/* Most tasks that are queued now will have started by then, so a stream of cancellations, as in a
 * server's timeouts, seldom stops the pool. */
#define TRIAGE_DELAY WEIR_MS(1)

/* A triage of a full pool is followed by this many times its length without one. */
#define TRIAGE_REST 32

/* Urgency moves at least one task along a chain in each pass, and the next triage carries on. */
#define TRIAGE_MOST_PASSES 8

/* == sync == */

/* How many tasks that wait for each other are gathered on one thread. `ring_200_0` needs its hops
 * between threads to be this rare, and more would leave the CPUs of a large machine unused. */
#define MOST_PARTNERS 32

/* About what it costs to wait for an item from another CPU: `stages_2_4096`, `pingpong`. */
#define LINGER_TIME WEIR_US(2)

/* How long a waiter lets running code go ahead of it: `mutex_crowd`. */
#define MUTEX_PATIENCE WEIR_MS(1)

/* Descriptors, cases or values that a call keeps on its stack, to spare an allocation: `select`. */
#define FEW_ON_STACK 6

/* How far a taker looks for a free slot of scratch. A search of the whole list that finds none lets
 * it grow by one part in this before the next, so a burst does not cost the square of its size. */
#define SCRATCH_LOOKS 8

/* Taking a slot from its keeper costs as much as some thousands of swaps: `scratch`. */
#define SCRATCH_SWAPS_TO_KEEP 4096

/* == loop == */

/* Long enough to hide what a chunk costs, and short enough to balance lanes: `loop_skew`. It is
 * also the least work that repays waking a worker: `loop_cold`. */
#define CHUNK_TIME NANOSECONDS(10000.0F)

/* The least work that repays passing it to a worker that is spinning: `loop_1us`, `loop_3us`. */
#define LEAST_SHARE_TIME NANOSECONDS(1000.0F)

/* A run shorter than this may only have met an interrupt, or cold caches: `loop_cold`. */
#define HISTORY_NOISE_TIME NANOSECONDS(200000.0F)

/* About ten times what a review costs: `loop_hot` against `turns_slow`. */
#define LEAST_REVIEWED_TIME NANOSECONDS(200.0F)

/* The most by which the coarse clock is behind: `guarded_loop`. */
#define COARSE_CLOCK_LAG WEIR_MS(10)

/* The table of costs has room for the loops of a large program. */
#define HISTORY_BITS 8

/* Threads share that table, so a cost is written only if it is off by this factor: `nested`. */
#define HISTORY_STEP 1.25F

/* Reading the clock is much of a tiny loop's cost, so only some update the history: `loop_hot`. */
#define TIMED_ONE_IN 7

/* The first chunk's time includes the loop's own start, so it must be this far off to change the
 * plan: `loop_hot`. */
#define REVIEW_MARGIN 4.0F

/* A few quick indices say little about the next ones: `loop_skew`. */
#define CHUNK_MOST_GROWTH 16

/* A cut at a multiple of this suits vectors and cache lines: `loop_hot`, `transpose`. */
#define ROUND_COUNT UINT64_C(16)

/* Lanes are even enough if they differ by one part in this: `range_8us`. */
#define PARTS_PER_LANE 32

/* A range cannot be taken back from its body. So the first, and any in a loop that may have to
 * stop, is at most this part of a lane's indices: `turns_slow`. */
#define RANGES_PER_LANE 8

/* No range or block is cut finer than this part of the whole, since each has a cost of its own.
 * Ranges halve down to it towards a loop's end: `turns_slow_late`, `sort_numbers`. */
#define FINEST_PARTS 256

/* == graph == */

/* The first timing meets cold caches, so the second replaces it: `frame`. */
#define TIMINGS_TO_SETTLE 2

/* A node that takes less does not repay its passing between CPUs: `frame_fine`. Times closer than
 * this count as equal, so noise does not shuffle tiny nodes out of the order of their data. */
#define TINY_NODE_TIME NANOSECONDS(128)

/* A solo that runs this many steps between two looks by the monitor is still better off alone:
 * `replay_random_1m`. */
#define STEPS_TO_POSTPONE 4096

/* Workers beyond this share ready sets, and hints of scratch, which bounds their memory. */
#define MOST_WORKER_HOMES 256

/* A run is timed once the runs before it have taken this long for each node. Timing a node and
 * ranking it again costs about a thousandth of that: `frame`'s p99. */
#define TIMING_PERIOD_PER_NODE WEIR_US(100)

/* == algorithm == */

/* Comparisons that take this long are worth sharing. It is far above what cheap ones take, even if
 * those that were timed missed the cache: `sort_costly`. */
#define SORT_JOB_TIME WEIR_US(400)

/* An algorithm keeps this much on the stack, to spare a short call an allocation: `sum_1k`. */
#define ROOM_BYTES 2048

/* A pipeline times this many items before it judges how many lanes it needs: `pipeline_source`. */
#define ITEMS_BETWEEN_ESTIMATES 32

/* A lane may spin this many times as long as it saves: `pipeline_source`. */
#define SPIN_FOR_EACH_SAVING 8

/* A scan's batch of accumulators takes this much memory, but has at least the second for each
 * worker, so that wide ones still balance. */
#define SCAN_BATCH_BYTES (1 << 20)
#define SCAN_LEAVES_PER_WORKER 4

/* Larger elements are sorted through pointers to them. */
#define SORT_LARGEST_DIRECT 128

/* This much and its copy fit a core's own caches, and take microseconds to move: `sort_by_key`. */
#define SORT_BLOCK_BYTES (128 << 10)

/* The most comparisons that a sort leaves to one job: `sort`. */
#define SORT_LARGEST_JOB 8192

/* A leaf takes about this many comparisons an element. A power of two, so that a leaf's length is
 * one too, and its merges are all even: `sort`. */
#define SORT_LEAF_DEPTH 8

/* Splitting pays if one in this many of the sample repeats another: `sort_repeats`. */
#define SPLIT_REPEATS_ONE_IN 8

/* Beyond this many places, a pass by digits beats insertion. This and the rest: `sort_by_key`. */
#define KEYS_MOST_PASSED 24

/* A digit's counts fit on the stack, and the ends of its buckets in the first cache. */
#define RADIX_DIGIT_BITS 9

/* A large bucket takes a wider digit if that saves a pass. */
#define RADIX_WIDEST_DIGIT_BITS 11

/* Beyond the logarithm of the count, so that about one key in 32 needs inserting. */
#define RADIX_EXTRA_BITS 4

/* == Not guesses: results depend on these, or they are defaults, limits and promises == */

/* Changing any of these changes users' floating-point results. */
#define FEWEST_LEAVES 16

#define MOST_DEFAULT_LEAVES 4096

/* This many cheap indices hide a leaf's calls. */
#define USUAL_GRAIN 64

/* Copying and combining this many bytes of accumulators takes some tens of
 * microseconds, which any reduction is allowed. */
#define ALLOWED_BYTES (256 << 10)

/* A leaf with this many indices for each byte of its accumulator hides that accumulator. */
#define INDICES_FOR_EACH_BYTE 4

#define DEFAULT_WINDOW_PER_LANE 4

/* The bits in a word of a ready set. The checkers use fewer. */
#define READY_FAN_OUT 64

/* Longer names are cut. */
#define NAME_MOST_BYTES 200

#define TRACE_DEFAULT_MIB 32

#define TRACE_MOST_MIB 2048

#define PROGRESS_PERIOD WEIR_MS(100)

#define DEFAULT_BACKLOG 1024

/* A large frame would jump a single page. */
#define STACK_GUARD_SIZE (64 * 1024)

#define DEFAULT_CAPACITY 16384

/* Below the usual 8 MiB of a main thread, which can then run the tasks that it joins. With
 * 32-bit addresses, a thousand waiting tasks must leave most of them to the program. */
#define DEFAULT_STACK_SIZE (sizeof(void *) == 4 ? 512 << 10 : 7 << 20)

#define LEAST_DEFAULT_OVERDRAFT 16

#define MOST_DEFAULT_OVERDRAFT 1024

#define DEFAULT_BLOCKING_THREADS 512

#define LEAST_STACK_SIZE (16 << 10)

#define VALVE_PERIOD WEIR_SECONDS(1)

#define MOST_OVERDRAFTS 16

#define FIRST_SPARE_BOUND 1024

/* A guard by protection costs two of the 65,530 mappings that a process gets by default. */
#define MOST_PROTECTED_GUARDS (24 * 1024)

#endif
