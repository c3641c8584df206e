#!/usr/bin/env bash
# trace.sh PROGRAM: WEIR_TRACE records what traced.c does, and says when it cannot.
program=$(realpath "$1")
source "$(dirname "$0")/common.sh"

# expect_message TEXT SCENE: the program succeeds, and says that.
expect_message() {
    "$program" "$2" >/dev/null 2>errors || fail "$2 failed: $(<errors)"
    grep -qF "$1" errors || fail "expected '$1', got '$(<errors)'"
}

for workers in 1 2 8; do
    completed=$(WEIR_WORKERS=$workers "$program" everything 2>errors | sort -n | paste -sd,)
    [[ ! -s errors ]] || fail "$(<errors)"
    WEIR_WORKERS=$workers expect is_well_formed 'agrees_with_counters(0)' \
        '.otherData.dropped_events == 0' \
        "(events(\"counters\") | map(.args.completed) | sort) == [$completed]" \
        '(first_slices("task") | map(.name) | unique)
            == ["child", "fleeting", "looper", "parent", "yielder"]' \
        'events("task") | any(.name == "yielder" and .args.resumed)' \
        'rows | map(nested[]) | any(.name == "sweep" and .inside == "task" and .cat == "loop")' \
        'rows | map(nested[]) | any(.name == "sweep" and .inside == null)' \
        '(events("wait") | map(select(.name == "wait for a timer" and .args.in == "sweep"))
            | length) == 2' \
        '(events("wait") | map(select(.name == "wait for a timer" and .args.in == "rows"))
            | length) == 1' \
        '(first_slices("node") | group_by(.name) | map([.[0].name, length]))
            == [["draw", 10], ["load", 10]]' \
        '(first_slices("team") | length) == 10' \
        "(events(\"steal\") | length) >= $((workers > 1 ? 1 : 0))" \
        'events("__metadata") | map(.args.name) | any(. == "po\"ol-0") and any(. == "caller")
            and any(. == "po\"ol worker 0")'
done

export WEIR_WORKERS=2
WEIR_TRACE_MIB=1 expect_message 'the trace is full' flood
# shellcheck disable=SC2016 # the dollars are jq's
expect '(events("task") | length) as $kept
    | $kept > 0 and $kept * 200 < 1048576 and $kept + .otherData.dropped_events >= 6000' \
    'events("dropped")[0].args.count == .otherData.dropped_events'

rm trace.json
"$program" exit
expect is_well_formed 'events("task") | any(.name == "finished")'

rm trace.json
"$program" fork
for no in '' ' ' 0 off No FALSE; do
    WEIR_TRACE=$no "$program" plain >/dev/null
done
WEIR_TRACE_MIB=lots expect_message 'WEIR_TRACE_MIB must be a whole number' plain
[[ $(ls) == errors ]] || fail "a trace was written that should not be: $(ls)"

WEIR_TRACE=missing/trace.json expect_message 'missing/trace.json: No such file' plain
WEIR_TRACE=/dev/full expect_message 'No space left' plain
WEIR_TRACE=%s-%p.json "$program" plain >/dev/null &
wait $!
[[ -s %s-$!.json ]] || fail "%p is not the process's number: $(ls)"
WEIR_TRACE=1 "$program" plain >/dev/null &
wait $!
[[ -s weir-trace-$!.json ]] || fail "a yes did not choose a name: $(ls)"
WEIR_TRACE=$' two words.json\r' "$program" plain >/dev/null
[[ -s 'two words.json' ]] || fail "the path was not trimmed: $(ls -q)"
