#!/usr/bin/env bash
# backtrace.sh gdb|gcore|perf PROGRAM: each backtrace from nested.c's `innermost` runs unbroken to its
# fiber's first frame, on a thread that has the pool's name.
program=$(realpath "$2")
source "$(dirname "$0")/common.sh"
unset WEIR_TRACE DEBUGINFOD_URLS

# Each of these prints one backtrace a line: the thread's name, then functions from the inside out.
with_gdb() {
    local stop=(-ex backtrace -ex continue)
    gdb -nx -batch -ex 'set width 0' -ex 'set print address off' -ex 'break innermost' -ex run \
        "${stop[@]}" "${stop[@]}" "$program" >log 2>&1 || fail "$(<log)"
    ! grep -q 'Backtrace stopped' log || fail "$(<log)"
    awk '/^Thread .* hit Breakpoint/ { gsub(/"/, ""); printf "\n%s", $3 }
        /^#[0-9]/ { printf " %s", $2 }' log
}

# A core has no names for its threads.
with_gcore() {
    gdb -nx -batch -ex 'break innermost' -ex run -ex 'gcore core.1' -ex continue -ex 'gcore core.2' \
        "$program" >log 2>&1 || fail "$(<log)"
    for core in core.1 core.2; do
        gdb -nx -batch -ex 'set width 0' -ex 'set print address off' -ex backtrace "$program" "$core"
    done 2>log | awk '/^#0/ { printf "\nnested-0" } /^#[0-9]/ { printf " %s", $2 }' |
        grep -v 'innermost$'
}

with_perf() {
    perf record -N -e cpu-clock:u -F 500 --call-graph dwarf -o data "$program" >log 2>&1 ||
        fail "$(<log)"
    perf script -i data --no-inline -F comm,ip,sym 2>log |
        awk '/^[^\t]/ { printf "\n%s", $1 } /^\t/ { printf " %s", $2 }'
}

if [[ $1 == perf ]] && ! perf record -N -e cpu-clock:u -o data true >log 2>&1; then
    grep -q 'perf_event_paranoid\|No permission' log || fail "$(<log)"
    echo "the kernel does not let this user profile"
    exit 77
fi

"with_$1" >all
grep -E '^[^ ]+ innermost' all >stacks || fail "nothing stopped in innermost: $(cat log all)"
base='run_loop.* switch_first_frame$'
for caller in resumed_task stolen_half; do
    grep -q "innermost $caller " stacks || fail "no backtrace through $caller: $(<stacks)"
done
! grep -Ev "^nested-[0-9]+ innermost (resumed_task|stolen_half) .*$base" stacks ||
    fail "those backtraces are not whole"
! grep -E '\?\?|unknown' stacks || fail "those backtraces have gaps"
