#!/usr/bin/env bash
# sanitized.sh SANITIZER PROGRAM: correct code draws no report, and a real fault draws one.
set -euo pipefail

if ! output=$("$2" 2>&1) || [[ -n $output ]]; then
    echo "a correct program failed or drew a report: $output"
    exit 1
fi
if output=$("$2" "$1" 2>&1) || [[ ! $output =~ "Sanitizer: "("data race"|stack-buffer-overflow) ]]; then
    echo "a real fault went unreported: $output"
    exit 1
fi
