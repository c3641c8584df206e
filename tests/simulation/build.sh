# shellcheck shell=bash
# build.sh: builds the simulator from a copy of the library. Source it after tools/lib/stage.sh.
source tests/points/points.sh

simulation_flags=(-std=c11 -D_GNU_SOURCE -DNDEBUG -g -fno-pie -fcf-protection=none
    -Werror=implicit-function-declaration -Itests/simulation
    -DWEIR_ATOMICS_HEADER='"simulator/atomics.h"')

# Small enough for small programs to reach every overflow, turn and trade.
shrunken_constants=(DEQUE_CELLS=2
    INJECTOR_CELLS=4 FAIRNESS_INTERVAL=3 CACHED_CLASSES=2 BATCH_MOST=8
    WINDOW_FOR_EACH_WORKER=2 STREAM_LENGTH=2 LARGE_POOL=2
    SLAB_SHIFT=16 EMPTY_BYTES_KEPT=0
    SPREAD_MARGIN=1 MOST_PARTNERS=2 THREAD_STACK_HEADROOM=24576 THREAD_STACK_OVERHEAD=8192
    FIRST_SPARE_BOUND=6 LINE_LONGEST_STREAK=2 MOST_OVERDRAFTS=3 THROTTLE_BUCKET_BITS=1 BATCH_DIVISOR=1
    RATION_LEAST_PORTION=1 PARENTS_IN_CROWD=1
    LISTED_EXTERNALS=1 SHALLOW_LEVELS=1
    ITEMS_BETWEEN_ESTIMATES=1 LOCK_TRIES=1 VICTIMS_PER_LOOK=1
    READY_FAN_OUT=3 STEPS_TO_POSTPONE=4 SCRATCH_SWAPS_TO_KEEP=2 MOST_WORKER_HOMES=4 SCRATCH_LOOKS=2)

# copy_library DIRECTORY
copy_library() {
    cp -r include lib "$1"
    rm "$1/lib/base/trace_settings.c"
    substitute "$1/lib/queue/fork_queue.c" \
        '__thread struct weir_forks_ weir_forks_v1_ WEIR_TLS_MODEL_' \
        'const struct weir_forks_ initial_forks'
}

# compile_library DIRECTORY FLAG...: compiles the copy there, with its variables in one section.
compile_library() {
    local locals
    (cd "$1" && printf '#include "%s"\n' lib/platform/{barrier,lock,parker,poller_posix}.c \
        lib/{base,queue,wait,workers,forkjoin,helpers,search,joining,monitor,pool,pending,task,sync,loop,graph,team,algorithm,inspect}/*.c >library.c)
    quietly "${CC:-cc}" "${simulation_flags[@]}" "${@:2}" -fmacro-prefix-map="$1/"= -I"$1/include" -I"$1/lib" \
        -DWEIR_VERSION='"simulated"' -include simulator/runtime.h -fno-zero-initialized-in-bss \
        -c "$1/library.c" -o "$1/library.o"
    # simulator/threads.c swaps the first. The others serve the trace.
    locals=$(readelf -sW "$1/library.o" | awk '
        $4 == "TLS" && $7 != "UND" && $8 !~ /^(current_thread|own_track|innermost_span)$/ { print $8 }')
    [[ -z $locals ]] || fail "the simulator must learn of a thread-local: $locals"
    objcopy --rename-section .data=library_data \
        --rename-section .bss=library_data,alloc,load,contents,data "$1/library.o"
}

# compile_harness DIRECTORY: compiles all else, against the copy of the library there.
compile_harness() {
    local compile=("${CC:-cc}" "${simulation_flags[@]}" -O2 -I"$1/include" -I"$1/lib" -r -nostdlib)
    quietly "${compile[@]}" -include simulator/prelude.h tests/simulation/program/*.c -o "$1/program.o"
    quietly "${compile[@]}" tests/simulation/simulator/*.c "$1"/lib/platform/{coroutine,sanitizer}.c \
        tests/points/planted_fault.c -o "$1/simulator.o"
}

# build_simulator: brings $simulator/simulate up to date.
simulator=${builds:?}/simulator
build_simulator() {
    local digest
    need_packages gcc libc6-dev binutils
    digest=$(find include lib tests/{simulation,points} -type f -exec cksum {} + | sort | cksum)${CC-}
    [[ ! -e $simulator/digest || $(<"$simulator/digest") != "$digest" ]] || return 0
    copy_library "$(fresh_directory simulator)"
    shrink_constants "$simulator/lib" "${shrunken_constants[@]}"
    compile_harness "$simulator" &
    write_points tests/simulation/faults.sh >"$simulator/points.h"
    compile_library "$simulator" -O1 -include "$simulator/points.h"
    wait $!
    quietly "${CC:-cc}" -no-pie "$simulator"/{library,program,simulator}.o -o "$simulator/simulate"
    echo "$digest" >"$simulator/digest"
}
