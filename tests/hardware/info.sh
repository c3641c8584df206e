#!/usr/bin/env bash
# info.sh PROGRAM VERSION: checks weir-info on this machine, on previews and on bad arguments.
# shellcheck disable=SC2016 # the dollars in single quotes are jq's, or an inner shell's
set -euo pipefail
program=$1
version=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset WEIR_WORKERS WEIR_PIN OMP_NUM_THREADS OMP_THREAD_LIMIT
export LC_ALL=C
launcher=()

fail() {
    echo "$*" >&2
    exit 1
}

info() {
    timeout 20 "${launcher[@]}" "$program" "$@"
}

# succeeds ARGUMENT...: with nothing on stderr. Leaves what it printed in the file "output".
succeeds() {
    info "$@" >output 2>errors || fail "weir-info $*: exit status $?: $(<errors)"
    [[ ! -s errors ]] || fail "weir-info $*: wrote on stderr: $(<errors)"
}

# expect_line PATTERN ARGUMENT...
expect_line() {
    succeeds "${@:2}"
    grep -qx -- "$1" output || fail "weir-info ${*:2}: no line is '$1' in:"$'\n'"$(<output)"
}

# expect_json CONDITION ARGUMENT...
expect_json() {
    succeeds --json "${@:2}"
    jq -en "input | $1" output >/dev/null || fail "weir-info ${*:2}: not $1 in:"$'\n'"$(<output)"
}

# expect_refusal MESSAGE ARGUMENT...
expect_refusal() {
    local status=0
    info "${@:2}" >output 2>errors || status=$?
    ((status == 2)) || fail "weir-info ${*:2}: exit status $status, not 2"
    [[ ! -s output ]] || fail "weir-info ${*:2}: wrote on stdout"
    grep -q -- "^weir-info: .*$1" errors || fail "weir-info ${*:2}: not '$1' but '$(<errors)'"
}

check_help() {
    expect_line "weir-info $version" --version
    expect_line 'Usage: weir-info .*' -h
    for option in json workers pin cpus quota synthetic xml help version; do
        WEIR_WORKERS=many expect_line "  --$option .*" --help
    done
}

check_this_machine() {
    local cpus last
    cpus=$(awk '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    last=${cpus##*[-,]}
    expect_line "Mask      $cpus ($(nproc) CPUs\?)"
    expect_json ".version == \"$version\" and (.mask | length) == $(nproc)"
    expect_json '.mask - [.topology[].cpu] == [] and ([.workers[].cpus[]] | sort) == .mask'
    expect_json '.worker_count == ([(.mask | length), (.quota // empty | ceil)] | min)'
    WEIR_WORKERS=' 4' WEIR_PIN=Off \
        expect_json '[.worker_count, .reason, .pinning, .pinned] == [4, "environment", "off", false]'
    WEIR_WORKERS=3 expect_json '.reason != "environment"' --workers auto
    WEIR_WORKERS=many expect_json '[.worker_count, .reason] == [3, "option"]' --workers 3

    local launcher=(taskset -c "$last")
    expect_json ".reason == \"mask\" and .workers == [{cpus: [$last], steal_order: []}]"
}

# In a mount namespace of its own, where an empty /sys or a made-up cgroup tree affects nobody.
check_container() {
    if ! unshare -rm mount -t tmpfs none /sys 2>errors; then
        echo "skipped the container checks, which need a mount namespace: $(<errors)"
        return
    fi
    local launcher=(unshare -rm bash -ec 'mount -t tmpfs none /sys; exec "$@"' -)
    expect_json ".topology == [] and .pinned == false and .worker_count == $(nproc)"
    expect_line 'Topology  unknown'

    launcher=(unshare -rm bash -ec '
        findmnt -nlo TARGET -t cgroup,cgroup2 | while read -r point; do
            mount -t tmpfs none "$point"
            echo 50000 100000 >"$point/cpu.max"
            echo 50000 >"$point/cpu.cfs_quota_us"
            echo 100000 >"$point/cpu.cfs_period_us"
        done
        exec "$@"' -)
    expect_json '.quota == 0.5 and .worker_count == 1'
}

check_synthetic() {
    succeeds --synthetic 'package:2 [numa] l3:1 core:4 pu:2' --quota 3.5
    diff - output <<'END' || fail "the table has changed"
Topology  2 packages, 2 NUMA nodes, 2 L3 caches, 8 cores, 16 CPUs
Mask      0-15 (16 CPUs)
Quota     3.5 CPUs
Workers   4: the quota, rounded up
Pinning   each worker to its share of the mask

package  node     L3       kind     cores    CPUs
0        0        0        0        4        0-7
1        1        1        0        4        8-15

worker   CPUs     steal order
0        0-3      1-3
1        4-7      0,3,2
2        8-11     3,0-1
3        12-15    2,1,0
END
    local small=(--synthetic 'package:2 core:2 pu:2')
    expect_json '.topology[5] | [.cpu, .package, .core, .l3] == [5, 1, 2, null]' "${small[@]}"
    expect_json '[.workers[].cpus] == [[0, 1], [6]]' "${small[@]}" --cpus 0-1,6 --workers=2
    expect_json '[.worker_count, .reason] == [4, "cores"]' "${small[@]}" --pin Cores
    expect_json '.pinning == "crowded"' "${small[@]}" --workers 9
    expect_json '.quota == null and .worker_count == 8' "${small[@]}" --quota none
    expect_json '.quota == 2.007 and .worker_count == 3' "${small[@]}" --quota 2.007
    WEIR_PIN=off expect_json '.pinning == "shares"' "${small[@]}" --pin auto
    expect_json '[.workers[] | .steal_order | unique | length] == [range(256) | 255]' \
        --synthetic 'package:4 [numa] l3:4 core:8 pu:2'
}

check_xml() {
    local saved='a "saved" machine.xml'
    lstopo-no-graphics --input 'package:1 die:2 [numa] core:2 pu:1' "$saved"
    hwloc-annotate "$saved" "$saved" root cpukind 0x3 0 0
    hwloc-annotate "$saved" "$saved" root cpukind 0xc 1 0
    expect_json '[.topology[] | [.cpu, .kind, .node]] == [[2, 0, 1], [3, 0, 1], [0, 1, 0], [1, 1, 0]]' \
        --xml "$saved"
    expect_json '[.workers[].cpus] == [[2], [3], [0], [1]]' --xml - <"$saved"

    lstopo-no-graphics host.xml
    expect_json "(.mask | length) == $(hwloc-calc --number-of pu all)" --xml host.xml

    head -c 900 "$saved" >cut.xml
    sed 's/ complete_cpuset="[^"]*"//' "$saved" >incomplete.xml
    : >empty.xml
    for file in cut.xml incomplete.xml empty.xml .; do
        expect_refusal topology --xml "$file"
    done
    expect_refusal "'absent.xml': No such file" --xml absent.xml
    expect_refusal 'not both' --xml "$saved" --synthetic pu:2
}

check_bad_arguments() {
    local value
    expect_refusal "'--colour'" --colour
    expect_refusal "'--workers' requires" --workers
    expect_refusal "'extra'" extra
    for value in '' -1 4097 2.5 many %s; do
        expect_refusal "--workers .*'$value'" --workers "$value"
    done
    for value in '' maybe; do
        expect_refusal "--pin .*'$value'" --pin "$value"
    done
    for value in '' 3-1 0- -1 a 0,,1 16384 0-99999999999999999999; do
        expect_refusal "--cpus .*'$value'" --cpus "$value"
    done
    for value in '' 0 -1 nan inf 1,5 1e9; do
        expect_refusal "--quota .*'$value'" --quota "$value"
    done
    for value in '' nonsense core:2 pu:0; do
        expect_refusal "--synthetic .*'$value'" --synthetic "$value"
    done
    for value in pu:99999999 'package:64 core:64 pu:64' 'pu:2(indexes=0,4000000000)'; do
        expect_refusal 'too large' --synthetic "$value"
    done
    expect_refusal '' --synthetic 'memcache:2 pu:2' # hwloc 2.9 aborts on it
    expect_refusal 'no CPU 2' --synthetic pu:2 --cpus 1-2
    WEIR_WORKERS=many expect_refusal "WEIR_WORKERS .*'many'"
    WEIR_PIN=maybe expect_refusal "WEIR_PIN .*'maybe'"

    local status=0
    info >/dev/full 2>errors || status=$?
    [[ $status == 1 && $(<errors) == *'No space left'* ]] || fail "a failed write went unreported"
}

check_help
check_this_machine
check_container
check_synthetic
check_xml
check_bad_arguments
