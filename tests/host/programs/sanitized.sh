#!/usr/bin/env bash
# sanitized.sh SANITIZER PROGRAM: correct code draws no report, and a real fault draws one.
set -euo pipefail

# TSan's pause at exit would give weir time to join a thread that has only just ended.
export TSAN_OPTIONS="${TSAN_OPTIONS-} atexit_sleep_ms=0"
# ASan prints this notice for any program that calls swapcontext, as the POSIX back end does.
notice="ASan doesn't fully support makecontext"
if ! output=$("$2" 2>&1 | sed "/$notice/d") || [[ -n $output ]]; then
    echo "a correct program failed or drew a report: $output"
    exit 1
fi
if output=$("$2" "$1" 2>&1) || [[ ! $output =~ "Sanitizer: "("data race"|stack-buffer-overflow) ]]; then
    echo "a real fault went unreported: $output"
    exit 1
fi
