#!/usr/bin/env bash
# gzip.sh PROGRAM: the gzip example's trace keeps an awkward name, and agrees with the counters.
program=$(realpath "$1")
source "$(dirname "$0")/common.sh"

blocks=12
head -c $((blocks * 128 * 1024 - 1)) /dev/urandom >input
for workers in 1 2 8; do
    export WEIR_WORKERS=$workers
    "$program" -n $'a "quoted"\\\nname \xff\xc3( é' <input >output.gz
    gunzip <output.gz | cmp - input
    expect is_well_formed 'agrees_with_counters(1)' "(workers | length) == $workers" \
        '(events("pipeline") | map(.name) | unique) == ["a \"quoted\"\\\nname \ufffd\ufffd( \u00e9"]' \
        "(first_slices(\"stage\") | map(select(.name == \"transform\")) | length) == $blocks" \
        "(first_slices(\"stage\") | map(select(.name == \"write\")) | length) == $blocks" \
        'rows | map(nested[] | select(.cat == "stage")) | all(.inside == "pipeline")' \
        '(first_slices("stolen job") | length) >= (events("counters") | map(.args.steals_won) | add)'
done
