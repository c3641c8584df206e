/* tuning.h: every constant that is a guess: a duration, count or ratio that could be changed
 * without changing a result or the interface. Each names the workload that needs it. `tools/check
 * layers` counts them, and fails if there are more. Every file gets this header through compiler.h.
 */
#ifndef PLATFORM_TUNING_H
#define PLATFORM_TUNING_H

/* Like WEIR_US, it marks a duration. This one keeps the type of its number. */
#define NANOSECONDS(count) (count)

/* == platform == */

/* Far longer than a processor keeps a store to itself. A membarrier that takes this long, as
 * gVisor's does, is no better than waiting, and costs forks more than it saves (tests/faults). */
#define STORE_DELAY WEIR_MS(1)

/* It takes several slow calls to tell that from a thread that lost its CPU on a busy host. */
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

/* How long a thread sleeps at a time if it lacks the means to be woken, as when the process has
 * run out of descriptors or memory. */
#define UNWAKEABLE_NAP WEIR_MS(2)

/* The longest poll that may outlast its reason, which keeps thousands of them cheap: one that
 * nothing can interrupt, or a ppoll, whose timeout stands still while the process is stopped. */
#define LONGEST_UNWAKEABLE_NAP WEIR_MS(100)

/* The ready descriptors that one system call collects, for a server with thousands. */
#define POLLER_BATCH 64

/* == hardware == */

/* For hybrid processors: favoured cores are a few percent faster than the next, and big ones a
 * quarter or more. */
#define KINDS_LEAST_GAP_PERCENT 10

/* == base == */

#define DEQUE_CELLS 1024
#define INJECTOR_CELLS DEFAULT_CAPACITY

#define BLOCK_PREFETCH_DISTANCE 8

#define SHUFFLE_STRIDE 37

/* A batch of the smallest class. Each larger class has half as many blocks in a batch. */
#define BLOCK_BATCH 64

#define CACHED_CLASSES 6

#define HOLDINGS_MOST 4

/* Timers fire a little late. Making that up keeps high rates; a longer pause earns no burst. */
#define PACE_CATCH_UP WEIR_MS(1)

/* The rest of the system takes and frees things too. */
#define RATION_LIFE WEIR_MS(100)

#define RATION_LEAST_PORTION 16

#define SLEEP_WINDOW WEIR_MS(10)

/* Longer than a thread that computes usually waits for a CPU. */
#define UNSEEN_SLEEP WEIR_MS(100)

#define SLAB_SHIFT 21

#define LEAST_SPAN_SHIFT 12

/* Enough for a full pool of the default capacity, and its threads' caches. */
#define EMPTY_BYTES_KEPT 2621440

#define SPIN_LONGEST WEIR_US(50)

/* Nobody can stand in for a late member of a team. If their spins were shorter than a wake-up,
 * which is slow in a virtual machine, members would park and wake each other in turn for good. */
#define SPIN_IN_TEAM WEIR_US(250)

#define SPIN_MOST_HALVINGS 6

#define SPIN_PROBE_PERIOD 32

#define SPIN_FAILURES_IN_CROWD 4

#define SPIN_LONGEST_YIELD WEIR_MS(1)

#define CHUNK_BYTES 4096

/* == wait == */

/* Registering a descriptor and removing it again costs about as much as this many scans of it. */
#define SCANS_BEFORE_REGISTERING 8

/* Threads with a lone wait may have one in this many of the descriptors that the process may. */
#define WAKE_DESCRIPTOR_SHARE 8

#define SLEEPS_IN_AGE 4

#define POLL_PERIOD WEIR_US(100)

#define ARENA_FEWEST_STACKS 2

#define ARENA_MOST_STACKS 64

/* For the record, the scheduler's loop, and a signal frame. */
#define FIBER_OVERHEAD (16 * 1024)

/* A stack is larger by one part in this many, for joins that run their tasks in place. */
#define FIBER_HEADROOM_DIVISOR 8

/* Memory that a burst has used is kept this long, in case the burst goes on. */
#define TRIM_DELAY WEIR_SECONDS(1)

#define SPARES_KEPT 4

#define SPARES_DROPPED_AT_ONCE 64

#define LOOKS_PER_TRIM 16

/* Stacks have not grown much while the thread has faulted in no more pages than these. */
#define PAGES_FOR_THREAD 64

#define PAGES_FOR_FIBER 4

#define SHALLOW_LEVELS 64

/* == sleep == */

/* Queued work has a turn once the lines have had this many workers in a row. */
#define LINE_LONGEST_STREAK 16

/* A waker hands this part of its run to each worker that it wakes. It can wake about four more in
 * the time that the first takes to start. */
#define RUN_PARTS 4

/* == forkjoin == */

#define LISTED_EXTERNALS 32

/* How many thieves away a joiner looks for work, and is told of it. */
#define LEAPFROG_REACH 4

/* How long a thief waits for an owner to publish before it forces the matter. */
#define RESCUE_DELAY WEIR_US(4)

/* How far a joiner looks along a fork queue for a job under its own. */
#define FORK_QUEUE_SEARCH_MOST 8

/* == helpers == */

#define BOARD_COUNT 4

/* A wider tree queues for its nodes, and a narrower one is deep: `loop-10us`, `barrier-1us`. */
#define TREE_FAN_IN 4

/* == workers == */

/* A shared thread keeps a new job unless its load is above a neighbour's by this margin. */
#define SPREAD_LEAST_MARGIN 4

#define SPREAD_MARGIN_DIVISOR 32

#define FAIRNESS_INTERVAL 61

#define BATCH_MOST 64

#define JOINERS_FOR_DOUBLING 16

#define MOST_FAIRNESS_DOUBLINGS 10

/* Taking old work early costs the stacks and cache that depth-first order saves. It also buries the
 * worker's own tasks under a new subtree, so the more it has, the less often it does so. Where
 * that would keep joiners parked, the period doubles for every few of them, up to a second. */
#define FAIRNESS_STEAL_PERIOD WEIR_MS(1)
#define FAIRNESS_PERIOD_FOR_EACH_TASK WEIR_US(20)

/* How often the caller asks who else is free. The first period also lets in a worker that is just
 * leaving the work that the caller waited for. */
#define ROLL_SPIN_PERIOD WEIR_US(5)
#define ROLL_NAP WEIR_US(100)

/* How long a thread with no stack to spare, and no fiber ending, waits before it refuses tasks. */
#define STACKLESS_PATIENCE WEIR_SECONDS(1)
#define STACKLESS_NAP (STACKLESS_PATIENCE / 100)

/* How long a thread that was started on demand lasts with nothing to do. */
#define SPARE_THREAD_LIFE WEIR_SECONDS(2)

/* How long a thread stays shared with no job. */
#define SHARING_PERIOD WEIR_MS(100)
#define FIRST_DOZE WEIR_US(50)
#define THEFT_RUN_TIME WEIR_MS(1)
#define FALSE_ALARMS_BORNE 3U
#define DOZE_MOST_DOUBLINGS 3U

/* How often a spinning worker asks whether it should count as searching. */
#define SPIN_REVIEW_PERIOD WEIR_US(4)

/* A worker that was woken for work, and sees more, wakes this many besides its successor. */
#define EXTRA_WAKES 2

#define WORKER_TRIES 4

/* Several count on a large machine, or each steal would leave none, and so cause a wake-up. */
#define WORKERS_PER_SEARCHER 32

#define LONE_TASK_PATIENCE NANOSECONDS(500)
#define THIEF_TURN WEIR_US(3)

#define VICTIMS_PER_LOOK 4

#define MOST_TASKS_STOLEN 32

#define SHORTAGE_PERIOD WEIR_MS(100)

/* The bound doubles unless one thread in this many has come free in that time. */
#define SHORTAGE_TURNOVER 4

/* == joining == */

/* Each look for members reads other workers' queues. */
#define LOOK_PAUSE NANOSECONDS(500)

/* For the frames between a joiner's test of its stack and the task's function. */
#define JOIN_FRAMES_SIZE 4096

#define MEMBER_SEARCH_VICTIMS 8

#define EMPTY_CELLS_AS_ONE_TASK 64

#define MOST_WAITS_FOLLOWED 64

#define MEMBER_SEARCH_REACH 8

#define INJECTOR_SEARCH_REACH 4096

/* == monitor == */

/* A thread is away from its safepoint for microseconds, unless it has lost its CPU. */
#define FREEZE_PATIENCE WEIR_SECONDS(10)
#define FREEZE_NAP WEIR_US(50)

#define MOST_MOVED_IN_A_LOOK 64

/* Between looks, while any worker is busy. It is shorter just after a worker has been lent, since
 * more will probably follow, and longer once the pool is idle. */
#define MONITOR_PERIOD WEIR_MS(2)
#define HOST_PERIOD WEIR_MS(250)

#define HURRY_FACTOR 4

#define QUIET_FACTOR 2

#define HURRIED_LOOKS 8

#define QUIET_LOOKS 3

/* == pool == */

#define BLOCKING_STANDSTILL WEIR_MS(100)

/* Failing to make the default pool costs as much as thousands of serial forks, so rest after it. */
#define FORK_RETRY_PERIOD WEIR_MS(100)

#define DRAIN_FIRST_NAP WEIR_US(20)
#define DRAIN_LONGEST_NAP WEIR_MS(4)

#define HOLD_BUCKET_BITS 6

#define MOST_EXACT_CACHES 32

#define PLENTY_FOR_EACH_CACHE 32

#define MOST_SPARE_FOR_EACH_CACHE 4

/* A batch is this part of the capacity, and is handed in in as many shares. */
#define BATCH_DIVISOR 16

#define LEAST_BATCH_SHARE 2

#define MOST_BATCH 1024

/* == pending == */

/* Waking a submitter for each place costs more than a short member does. So one that is ahead waits
 * for half its members to go, in naps of at least this: `limited`, `wavefront`. */
#define SUBMITTER_NAP WEIR_US(200)

/* This many members in a row are a stream, whose shared counts and lists are worth touching only
 * once for all of them: `limited`, `wavefront`. */
#define STREAM_LENGTH 16

/* The successors that a task fetches as it starts, and the lines of each: `wavefront`. */
#define EARLY_SUCCESSORS 2
#define NODE_PREFETCH_LINES 3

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

#define LINGER_TIME WEIR_US(2)

/* How long a waiter lets running code go ahead of it. */
#define MUTEX_PATIENCE WEIR_MS(1)

/* A few microseconds in all. A holder that takes longer is probably waiting, or has lost its CPU.
 */
#define MUTEX_TRIES 5

#define MUTEX_FIRST_BEATS 8

#define POLL_ON_STACK 4

/* How far a taker looks for a free slot of scratch. A search of the whole list that finds none lets
 * it grow by one part in this before the next, so a burst does not cost the square of its size. */
#define SCRATCH_LOOKS 8

/* Taking a slot from its keeper costs as much as some thousands of swaps: `scratch`. */
#define SCRATCH_SWAPS_TO_KEEP 4096

#define CASES_ON_STACK 4

#define BINDINGS_ON_STACK 6

/* Long enough for a worker to wake and take what a yielding external thread has forked. */
#define EXTERNAL_YIELD_TIME WEIR_US(50)

/* == loop == */

/* Long enough to hide what a chunk costs, and short enough to balance lanes: `loop_skew`. It is
 * also the least work that repays waking a worker: `loop_cold`. */
#define CHUNK_TIME NANOSECONDS(10000.0F)

/* The least work that repays passing it to a worker that is spinning: `loop_1us`, `loop_3us`. */
#define LEAST_SHARE_TIME NANOSECONDS(1000.0F)

/* Within this, a lane with no CPU of its own can only interrupt another: `shared_pool`. */
#define TIME_SLICE NANOSECONDS(1e6F)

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

/* Ranges halve towards a loop's end, down to this part of it: `turns_slow_late`. */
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

/* == team == */

/* A thread that has just left a team cannot be drafted until it has parked, so a draft that fails
 * is tried again for a while. */
#define DRAFT_PATIENCE WEIR_MS(20)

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

/* The allocator may give a block this large back to the kernel, and then faulting it in again costs
 * more than the leaf's copy and combine together. So a reduction reuses its own: `histogram`. */
#define WIDE_ACCUMULATOR (32 << 10)

/* This much and its copy fit a core's own caches, and take microseconds to move: `sort_by_key`. */
#define SORT_BLOCK_BYTES (128 << 10)

/* From this size, faulting in small pages and finding them again costs more than a pass:
 * `sort_by_key`. */
#define SORT_HUGE_SCRATCH (8 << 20)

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

/* More blocks in a distribution would only have more counts to add up. */
#define RADIX_MOST_BLOCKS 256

/* == Not guesses: the manual states these, or results depend on them == */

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

#define SCAN_BATCH_BYTES (1 << 20)

#define SCAN_LEAVES_PER_WORKER 4

/* Larger elements are sorted through pointers to them. */
#define SORT_LARGEST_DIRECT 128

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

/* A guard by protection costs two of the 65,530 mappings that a process gets by default. One by
 * advice costs none, but gdb's gcore leaves out the mapping that holds it. So the first stacks get
 * the former, and more do only where the kernel lacks the latter. */
#define STACK_FIRST_GUARDS 1024
#define MOST_PROTECTED_GUARDS (24 * 1024)

#endif
