#!/usr/bin/env bash
# notes.sh ARCHIVE SHARED CC...: linking weir turns shadow stacks off, since its stack switch would
# break them, and leaves the stack unexecutable.
set -euo pipefail
archive=$1 shared=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "$*"
    exit 1
}

claims_shadow_stacks() {
    [[ $(readelf --notes "$1") == *SHSTK* ]]
}

"$@" -fcf-protection=full -c -xc -o "$scratch/user.o" - <<<'int main(void) { return 0; }'
claims_shadow_stacks "$scratch/user.o" || fail "the compiler marks nothing, so this shows nothing"
"$@" -r -nostdlib -o "$scratch/linked.o" "$scratch/user.o" -Wl,--whole-archive "$archive"
! claims_shadow_stacks "$scratch/linked.o" || fail "$archive claims to keep shadow stacks"
! claims_shadow_stacks "$shared" || fail "$shared claims to keep shadow stacks"
[[ $(readelf --segments --wide "$shared" | grep GNU_STACK) == *" RW "* ]] ||
    fail "$shared asks for an executable stack"
