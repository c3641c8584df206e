# shellcheck shell=bash
# points.sh: joins the lists of faults to the FAULT_POINTs in the source. Source it after
# tools/lib/stage.sh.

# source_points DIRECTORY...: the name of each point there, one a line.
source_points() {
    grep -rhzoP '(?<!define )FAULT_POINT\(\s*\K\w+' "$@" | tr '\0' '\n' | sort
}

# listed_faults LIST: a line for each fault: its number, and then its words in the list.
listed_faults() {
    awk '$1 == "fault" { $1 = ++number; print }' "$1"
}

# write_points LIST: prints a header that can plant each fault of the list in the library.
write_points() {
    local number point kind
    local -A code
    for point in $(source_points lib); do code[$point]=right; done
    while read -r number _ point kind _; do
        [[ ! ${code[$point]-} ]] || code[$point]="KIND_$kind(planted_fault() == $number, ${code[$point]})"
    done < <(listed_faults "$1")
    echo "#include \"$PWD/tests/points/kinds.h\""
    for point in "${!code[@]}"; do echo "#define POINT_$point(right) ${code[$point]}"; done
}

# check_points: each point stands once in the source, and the lists name all of them and no other.
check_points() {
    local points listed wrong
    points=$(source_points lib tests/model/spin)
    listed=$(cat tests/{simulation,model}/faults.sh | listed_faults - | cut -d' ' -f3 | sort -u)
    wrong=$(
        uniq -d <<<"$points" | sed 's/^/two points have the name /'
        comm -23 <(uniq <<<"$points") - <<<"$listed" | sed 's/^/no faults.sh names the point /'
        comm -13 <(uniq <<<"$points") - <<<"$listed" | sed 's/^/the source has no point /'
    )
    [[ -z $wrong ]] || fail "$wrong"
}

# plant_each LIST [PREFIX]: calls `plant NAME POINT KIND...` for each fault whose name starts with
# PREFIX, with PLANTED_FAULT set. That prints what caught the fault, or nothing.
plant_each() {
    local number name words found planted=0 caught=0
    shopt -s inherit_errexit
    while read -r -u 3 number name words; do
        [[ $name == "${2-}"* ]] || continue
        planted=$((planted + 1))
        # shellcheck disable=SC2086 # the words are arguments
        found=$(PLANTED_FAULT=$number plant "$name" $words)
        if [[ $found ]]; then
            echo "caught  $name: $found"
            caught=$((caught + 1))
        else
            echo "MISSED  $name"
        fi
    done 3< <(listed_faults "$1")
    ((planted > 0)) || fail "no fault's name starts with '$2'"
    echo "$caught of $planted planted faults caught"
    ((caught == planted))
}
