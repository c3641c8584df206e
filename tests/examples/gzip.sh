#!/usr/bin/env bash
# gzip.sh PROGRAM: checks examples/gzip.c against the system's gunzip.
set -euo pipefail
program=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
block=$((128 * 1024))

fail() {
    echo "with ${WEIR_WORKERS-the default} workers: $*" >&2
    exit 1
}

# expect_error STATUS MESSAGE [ARGUMENT...]: on the caller's input and output, it fails like that.
expect_error() {
    local status=0
    LC_ALL=C "$program" "${@:3}" 2>errors || status=$?
    ((status == $1)) || fail "exit status $status, not $1, for: $2"
    grep -qF "$2" errors || fail "expected '$2', got '$(<errors)'"
}

mkdir inputs
head -c 3000000 "$(gcc -print-prog-name=cc1)" >inputs/real
head -c $((3 * block)) /dev/urandom >inputs/incompressible
for size in 0 1 $((block - 1)) $block $((block + 1)) $((2 * block)); do
    head -c "$size" inputs/real >"inputs/$size"
done

for workers in 1 2 8; do
    export WEIR_WORKERS=$workers
    for input in inputs/*; do
        output=${input#inputs/}.$workers.gz
        "$program" <"$input" >"$output"
        gunzip <"$output" | cmp - "$input" || fail "$input does not come back"
        cmp "$output" "${input#inputs/}.1.gz" || fail "$input: the output depends on the workers"
    done
    dd if=inputs/real bs=1000 status=none | "$program" | cmp - real.1.gz || fail "short reads differ"

    expect_error 1 'cannot read input: Is a directory' <inputs >/dev/null
    expect_error 1 'cannot write output: No space left' <inputs/real >/dev/full
    # Endless input: a write that fails in mid-stream must stop the reading too.
    expect_error 1 'cannot write output: Broken pipe' </dev/urandom | head -c 500000 >/dev/null
done
unset WEIR_WORKERS

# The last four bytes give the last member's length, so this also shows that there is one member.
(($(gzip -l real.1.gz | awk 'NR == 2 { print $2 }') == $(wc -c <inputs/real))) || fail "wrong length"

# Without priming, each of these 8 blocks would hold the 16 KiB of noise again.
head -c 16384 /dev/urandom >noise
size=$(for _ in {1..64}; do cat noise; done | "$program" | wc -c)
((size < 2 * 16384)) || fail "blocks are not primed: $size bytes"

(($("$program" -1 <inputs/real | wc -c) > $(wc -c <real.1.gz))) || fail "-1 has no effect"
expect_error 2 Usage inputs/real </dev/null >/dev/null
WEIR_WORKERS=many expect_error 0 WEIR_WORKERS <inputs/real >/dev/null
