#!/usr/bin/env bash
# gzip-large.sh PROGRAM: streams over 4 GiB through examples/gzip.c and back through gunzip, and
# checks that it took under 32 MiB. It needs half a minute of CPU, so tools/check leaves it out.
set -euo pipefail
source "$(dirname "$0")/../../tools/lib/packages.sh"
program=${1?Usage: tests/examples/gzip-large.sh PROGRAM}
bytes=4300000000 # past what gzip's 32-bit length field holds
most_kib=$((32 * 1024))
report=$(mktemp)
trap 'rm -f "$report"' EXIT
need_packages time gzip

# Quick to compress. The line's length is odd, so blocks differ, and one out of order would show.
stream() {
    head -c "$bytes" < <(yes "$(seq -s ' ' 101)!")
}

# Memory grows with the workers, by about 1.5 MiB each.
stream | WEIR_WORKERS=${WEIR_WORKERS-8} command time -f %M -o "$report" "$program" -1 | gunzip |
    cmp - <(stream)
echo "$bytes bytes came back through gunzip; the peak resident memory was $(<"$report") KiB"
(($(<"$report") < most_kib))
