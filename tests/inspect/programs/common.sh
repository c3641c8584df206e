# shellcheck shell=bash
# common.sh: what the trace tests share. Source it; it moves to a scratch directory.
set -euo pipefail
here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export LC_ALL=C WEIR_TRACE=trace.json

fail() {
    echo "with ${WEIR_WORKERS-the default} workers: $*" >&2
    exit 1
}

# expect CLAIM...: each is true of trace.json, in jq with checks.jq.
expect() {
    local claim program=empty index=0 untrue
    # jq would pass invalid UTF-8.
    iconv -f UTF-8 -t UTF-16 trace.json >/dev/null || fail "the trace is not UTF-8"
    [[ -s trace.json ]] || fail "the trace is empty"
    for claim; do
        program+=", (if ($claim) == true then empty else $((++index)) end)"
    done
    untrue=$(jq -L "$here" "include \"checks\"; first($program)" trace.json 2>&1) || fail "$untrue"
    [[ -z $untrue ]] || fail "not true of the trace: ${!untrue}"
}
