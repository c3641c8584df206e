# shellcheck shell=bash
# build.sh: builds and runs the models, for `run` and `planted`. Source it.
source "$(dirname "${BASH_SOURCE[0]}")/../../tools/lib/stage.sh"
source tests/points/points.sh

need_packages clang gcc libc6-dev binutils relacy-dev spin
# shellcheck disable=SC2034 # read by the scripts that source this one
spin_models=(rescue split)
warnings=(-Wall -Wextra -Wshadow -Werror)
# Relacy switches stacks with longjmp, which a fortified build takes for a mistake.
common=(-g -gdwarf-4 -fno-pie -U_FORTIFY_SOURCE "${warnings[@]}")
c_options=(-std=c11 -D_GNU_SOURCE -DNDEBUG -Iinclude -Ilib "${common[@]}")

# build_checker DIRECTORY: compiles Relacy and the stand-ins.
build_checker() {
    local source
    clang++ -std=c++17 -O2 "${common[@]}" -g0 -c tests/model/relacy/main.cpp -o "$1/main.o"
    for source in tests/model/relacy/*.c tests/points/planted_fault.c; do
        clang "${c_options[@]}" -O2 -c "$source" -o "$1/$(basename "$source" .c).o"
    done
    nm --defined-only "$1"/*.o | sed -n 's/.* T standin_\(.*\)/\1 standin_\1/p' >"$1/renames"
}

# build_subject DIRECTORY: compiles the library and the scenarios.
build_subject() (
    local source options=("${c_options[@]}" -O0 -Itests/model/relacy
        '-DWEIR_ATOMICS_HEADER="atomics.h"' '-DWEIR_VERSION="model"' -femulated-tls
        -fsanitize=thread -mllvm -tsan-instrument-func-entry-exit=0
        -fno-zero-initialized-in-bss -ffunction-sections -fdebug-compilation-dir=.
        -include "$1/platform/tuning.h" -include "$1/points.h")
    shrink_constants "$1" DEQUE_CELLS=2 READY_FAN_OUT=2 SCRATCH_SWAPS_TO_KEEP=1 \
        TINY_NODE_TIME=50000 TIMINGS_TO_SETTLE=1 TIMING_PERIOD_PER_NODE=WEIR_SECONDS\(1\)
    write_points tests/model/faults.sh >"$1/points.h"
    printf '#include "%s"\n' lib/{platform,base,queue,wait,workers,forkjoin,helpers,search,joining,monitor,pool,pending,task,sync,loop,graph,team,algorithm,inspect}/*.c \
        lib/hardware/text.c | grep -Ev '_(posix|hwloc)\.c|/(environment|farewell|os_thread|prober|vitals|stack|system_file)\.c' >"$1/library.c"
    for source in "$1/library.c" tests/model/scenarios/*.c; do
        clang "${options[@]}" -I. -c "$source" -o "$1/$(basename "$source" .c).o" || exit
    done
)

# link_relacy CHECKER SUBJECT: makes the program SUBJECT/relacy.
link_relacy() {
    local object
    for object in "$2"/*.o; do
        # Constructors and destructors would run outside Relacy.
        objcopy --redefine-syms="$1/renames" --rename-section .data=model_statics \
            --remove-section '.init_array*' --remove-section '.fini_array*' "$object"
    done
    clang++ -no-pie -Wl,--gc-sections "$1"/*.o "$2"/*.o -o "$2/relacy"
}

# build_relacy DIRECTORY: makes the program DIRECTORY/subject/relacy.
build_relacy() {
    mkdir "$1"/{checker,subject}
    build_checker "$1/checker"
    build_subject "$1/subject"
    link_relacy "$1/checker" "$1/subject"
}

# name_code PROGRAM: copies its input, with each code address as a file and line.
name_code() {
    local line place
    while IFS= read -r line; do
        while [[ $line =~ code@(0x[0-9a-f]+) ]]; do
            place=$(addr2line -e "$1" "$(printf '%x' $((BASH_REMATCH[1] - 1)))")
            line=${line/"${BASH_REMATCH[0]}"/${place##*./}}
        done
        echo "$line"
    done
}

# verify_in_spin DIRECTORY MODEL [POINT KIND]: searches every state, with that fault planted, and
# leaves the report in DIRECTORY/MODEL.log. Succeeds unless the model cannot be built.
verify_in_spin() (
    cp tests/model/spin/*.pml "$1"
    cd "$1" || exit
    (($# == 2)) || sed -i "s/FAULT_POINT($3, /KIND_$4(/" ./*.pml
    quietly spin -a "$2.pml"
    quietly gcc -O1 -w -DSAFETY -DNOFAIR -o "$2" pan.c
    ./"$2" -m2000000 -w22 >"$2.log"
)

# relacy_failure PROGRAM LOG: the scenario that failed and why, or else the log's end.
relacy_failure() {
    { grep -A1 ': FAILED in schedule' "$2" || tail -n 3 "$2"; } | name_code "$1"
}

# spin_passed LOG: whether the search was whole, and found nothing.
spin_passed() {
    grep -q 'errors: 0$' "$1" && ! grep -q 'Search not completed\|depth too small' "$1"
}
