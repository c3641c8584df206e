# shellcheck shell=bash
# consumer.sh: what the stages that use weir from outside the checkout share. Sourcing it gives
# $scratch, a temporary directory with:
#   weir/       the working tree, committed to a repository of its own
#   consumer/   tests/packaging with its program.cpp, and the README's first program as program.c
source "$(dirname "${BASH_SOURCE[0]}")/stage.sh"

need_packages "${build_packages[@]}" g++ git
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/weir" "$scratch/readme"
project_files '*' | xargs -d '\n' cp --parents -t "$scratch/weir"
git -C "$scratch/weir" init -q
git -C "$scratch/weir" add -A
git -C "$scratch/weir" -c user.name=check -c user.email=check@weir.invalid \
    -c commit.gpgsign=false commit -qm Snapshot

cp -r tests/packaging "$scratch/consumer"
extract_programs README.md "$scratch/readme"
readme_programs=("$scratch"/readme/*.c)
cp "${readme_programs[0]}" "$scratch/consumer/program.c"
cd "$scratch/consumer" || exit

# expect_runs WAY shared|static PROGRAM: the program is linked that way, prints and exits 0.
expect_runs() {
    local output linked=static
    [[ $(readelf -d "$3") != *'[libweir.so.'* ]] || linked=shared
    [[ $linked == "$2" ]] || fail "$1: the link is $linked, not $2"
    output=$(timeout 30 "$3") || fail "$1: the $2 program failed"
    [[ -n $output ]] || fail "$1: the $2 program printed nothing"
    echo "$1, $2: ${output%%$'\n'*}"
}

# expect_pins WAY yes|no PROGRAM: a build of waits.c pins its workers or not, unless it has only
# one, and takes their number from its mask.
expect_pins() {
    local output expected=unpinned
    output=$(env -u WEIR_WORKERS -u WEIR_PIN -u INVOCATION_ID timeout 30 "$3") || fail "$1: it failed"
    [[ $2 == no || $output == '1 workers'* ]] || expected=pinned
    [[ $output == *", $expected" ]] || fail "$1: $output"
    [[ $(taskset -c "$(taskset -cp $$ | grep -oE '[0-9]+$')" "$3") == '1 workers'* ]] ||
        fail "$1: the worker count ignores the mask"
    [[ $2 == yes || $(readelf -d "$3") != *hwloc* ]] || fail "$1: it links hwloc"
    echo "$1: $output"
}

# expect_own_names FILE: the object or archive exports only names that start with weir_.
expect_own_names() {
    ! nm -j --defined-only --extern-only "$1" | grep -v '^weir_\|^$\|:$' ||
        fail "$1 exports the names above"
}

# expect_only_program PREFIX: a parent's install has put its own program there, and nothing of weir's.
expect_only_program() {
    [[ $(find "$1" -type f -printf '%f') == waits ]] || fail "weir installed: $(find "$1" -type f)"
}
