#!/usr/bin/env bash
# privileged.sh PROGRAM: a set-group-ID copy of traced.c ignores WEIR_TRACE.
program=$(realpath "$1")
source "$(dirname "$0")/common.sh"

cp "$program" copy
[[ $(./copy plain) == ordinary && -s trace.json ]] || fail "the ordinary copy wrote no trace"
rm trace.json

# Root may use any group, and others one that they belong to.
for group in 65534 $(id -G); do
    if chgrp "$group" copy 2>/dev/null && chmod g+s copy && [[ $(./copy plain) == privileged ]]; then
        [[ ! -e trace.json ]] || fail "a privileged program wrote a trace"
        exit 0
    fi
    rm -f trace.json
done
echo "this user or file system cannot make a set-group-ID program"
exit 77
