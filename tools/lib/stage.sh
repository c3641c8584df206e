# shellcheck shell=bash
# stage.sh: what the stages in tools/checks share. Source it; it moves to the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source tools/lib/packages.sh

builds=$PWD/build-check

# The analyser's default budget for each function would take five minutes.
# shellcheck disable=SC2034 # the stages use it
analyser_budget=(--extra-arg={-Xclang,-analyzer-config,-Xclang,max-nodes=20000})

fail() {
    echo "$*" >&2
    exit 1
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || fail "$output"$'\n'"failed: $*"
}

# substitute FILE OLD NEW: OLD is plain text, and must occur exactly once.
substitute() {
    local text
    text=$(<"$1")
    [[ $text == *"$2"* && ${text#*"$2"} != *"$2"* ]] ||
        fail "${1##*/} no longer has exactly one: $2"
    printf '%s\n' "${text/"$2"/"$3"}" >"$1"
}

# shrink_constants DIRECTORY NAME=VALUE...: writes DIRECTORY/platform/tuning.h, with those values.
shrink_constants() {
    local constant edits=()
    for constant in "${@:2}"; do
        grep -q "^#define ${constant%=*} " lib/platform/tuning.h ||
            fail "tuning.h no longer defines ${constant%=*}, so there is no need to shrink it"
        edits+=(-e "s/^\(#define ${constant%=*}\) .*/\1 ${constant#*=}/")
    done
    mkdir -p "$1/platform"
    sed "${edits[@]}" lib/platform/tuning.h >"$1/platform/tuning.h"
}

# project_files PATTERN...: the files that git tracks or would track, one a line.
project_files() {
    local file
    git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
        [[ ! -f $file ]] || echo "$file"
    done
}

# fresh_directory NAME: empties $builds/NAME and prints its path.
fresh_directory() {
    rm -rf "${builds:?}/$1"
    mkdir -p "$builds/$1"
    echo "$builds/$1"
}

# configure NAME: sets up $builds/NAME once. Stages share these builds, so none is made twice.
configure() {
    local compiler options=(-Dwerror=true -Dtests=enabled)
    local sanitized=(-Doptimization=1 -Ddebug=true -Db_lundef=false -Dexamples=disabled)
    need_packages "${build_packages[@]}" libcriterion-dev "${example_packages[@]}" g++ clang
    need_packages libomp-dev libhwloc-plugins # the tests show that weir is harmless beside them
    case $1 in
    gcc) compiler=gcc options+=(-Dexamples=enabled) ;;
    clang) compiler=clang options+=(-Dexamples=enabled -Dbuildtype=debug) ;;
    posix)
        compiler=gcc options+=(-Dexamples=disabled -Dplatform=posix)
        options+=(-Doptimization=1 -Db_ndebug=false)
        ;;
    asan)
        # With weir's own checks on, no fork takes the private path.
        compiler=gcc options+=("${sanitized[@]}" '-Db_sanitize=address,undefined' -Db_ndebug=true)
        ;;
    tsan)
        need_packages libclang-rt-dev
        compiler=clang options+=("${sanitized[@]}" -Db_sanitize=thread -Db_ndebug=false)
        ;;
    valgrind)
        compiler=gcc options+=(-Dbuildtype=debugoptimized -Dexamples=disabled -Dtest_runner=builtin)
        options+=(-Dc_args=-DTEST_EMULATED)
        ;;
    aarch64) compiler=gcc options+=(-Dexamples=disabled --cross-file "$builds/aarch64.ini") ;;
    coverage | coverage-posix)
        compiler=gcc options+=(-Dexamples=disabled -Db_coverage=true -Doptimization=1)
        options+=(-Dc_args=-fprofile-update=atomic)
        [[ $1 == coverage ]] || options+=(-Dplatform=posix -Db_ndebug=false)
        ;;
    *) fail "there is no build named '$1'" ;;
    esac
    # The tests of weir.hpp are slow to compile, and these two builds cover both compilers.
    [[ $1 == asan || $1 == tsan ]] || options+=(-Dhpp_tests=false)
    # An archive that suits a plugin takes a second compilation of the library.
    [[ $1 == gcc || $1 == clang ]] || options+=(-Db_staticpic=false)
    local cpp_compiler=g++
    [[ $compiler == gcc ]] || cpp_compiler=clang++
    [[ -e $builds/$1/build.ninja ]] ||
        CC=$compiler CXX=$cpp_compiler quietly meson setup "$builds/$1" "${options[@]}"
}

# build NAME [TARGET...]: brings $builds/NAME up to date.
build() {
    mkdir -p "$builds"
    (
        flock 8 # stages that share a build take turns
        configure "$1"
        quietly ninja -C "$builds/$1" "${@:2}"
    ) 8>"$builds/$1.lock"
}

# run_suite NAME SUITE [TEST...]: builds NAME and runs one of its Meson test suites, or part of it.
run_suite() {
    build "$1" meson-test-prereq
    [[ $(meson test -C "$builds/$1" --suite "$2" --no-rebuild --list) == *"weir:$2"* ]] ||
        fail "the suite '$2' is empty"
    # Tests spend much of their time asleep.
    meson test -C "$builds/$1" --suite "$2" --no-rebuild --print-errorlogs --logbase "$2" \
        --num-processes $((2 * $(nproc))) "${@:3}" | grep -v '^$'
    # Meson counts programs; this counts the tests inside them.
    grep -aoE 'Passing: [0-9]+|^[0-9]+ passed' "$builds/$1/meson-logs/$2.txt" |
        tr -dc '0-9\n' | awk '{ total += $1 } END { if (total) print total " passed, 0 failed" }' || true
}

# leave_out PATTERN: later suites skip the tests whose "suite/name" matches, under either runner.
leave_out() {
    export TEST_EXCEPT=$1 CRITERION_TEST_PATTERN="!($1)"
}

# run_areas NAME WRAPPER [AREA...]: runs NAME's test programs, or those named, under a command.
run_areas() {
    local programs=("$builds/$1"/tests/test-*) area
    (($# == 2)) || programs=()
    for area in "${@:3}"; do programs+=("$builds/$1/tests/test-$area"); done
    # shellcheck disable=SC2086 # the wrapper is a list of words
    find "${programs[@]}" -maxdepth 0 -type f -executable -print0 |
        xargs -0 -n 1 -P "$(nproc)" --verbose $2
}

# extract_programs MARKDOWN DIRECTORY: writes each whole C or C++ program in a page to its own file,
# named for the line that it starts on. Blocks marked "c fragment" or "cpp fragment" are left out.
extract_programs() {
    awk -v stem="$2/${1//\//-}" '
        /^ *```/ && file { close(file); file = ""; next }
        file { print > file }
        /^ *```(c|cpp) *$/ {
            file = sprintf("%s-%04d.%s", stem, NR, /cpp/ ? "cpp" : "c")
            printf "#line %d \"%s\"\n", NR + 1, FILENAME > file
        }' "$1"
}
