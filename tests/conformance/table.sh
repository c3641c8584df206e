# shellcheck shell=bash
# table.sh: runs each row of a cases file on both sides, and judges what they print. Source it,
# and define run_dotnet and run_weir, which take a scenario and its arguments.

# observe COMMAND...: its output on one line. Any other end than exit 0 is noted in brackets.
observe() {
    local output status=0
    output=$("$@" </dev/null) || status=$?
    case $status in
    0) [[ $output ]] || output='(printed nothing)' ;;
    124) output+=$'\n(hung)' ;;
    *) output+=$'\n'"(exit $status)" ;;
    esac
    output=${output#$'\n'}
    echo "${output//$'\n'/ }"
}

# verdict DOTNET WEIR [DOCUMENTED_DOTNET DOCUMENTED_WEIR]
# Two sides that crash or hang alike are not "same".
verdict() {
    if [[ -z $3$4 && $1 == "$2" && $1 != *'('* ]]; then
        echo same
    elif [[ $1 == "$3" && $2 == "$4" && $1 != "$2" ]]; then
        echo different
    else
        echo WRONG
    fi
}

paint() {
    local -A colours=([same]=32 [different]=33 [WRONG]='1;31')
    if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
        printf '\e[%sm%-9s\e[0m' "${colours[$1]}" "$1"
    else
        printf '%-9s' "$1"
    fi
}

# print_row VERDICT TITLE DOTNET WEIR
print_row() {
    paint "$1"
    if [[ $1 == same ]]; then
        printf '  %-40s  both  %s\n' "$2" "$3"
    else
        printf '  %-40s  .NET  %s\n%53sweir  %s\n' "$2" "$3" '' "$4"
    fi
}

# print_table CASES [SCENARIO]: every row, or those of one scenario. Fails if a row is wrong, or
# if there is none. What a side writes to standard error is shown only under a wrong row.
print_table() {
    local -A count=([same]=0 [different]=0 [WRONG]=0)
    local call title documented_dotnet documented_weir heading='' words dotnet weir result errors
    errors=$(mktemp)
    while IFS='|' read -r call title documented_dotnet documented_weir; do
        if [[ $call == '['* ]]; then
            heading=$'\n'${call:1:-1}$'\n'
            continue
        fi
        read -ra words <<<"$call"
        [[ ${words[0]} == "${2:-${words[0]}}" ]] || continue
        printf '%s' "$heading"
        heading=''

        dotnet=$(observe run_dotnet "${words[@]}" 2>"$errors")
        weir=$(observe run_weir "${words[@]}" 2>>"$errors")
        result=$(verdict "$dotnet" "$weir" "$documented_dotnet" "$documented_weir")
        count[$result]=$((count[$result] + 1))
        print_row "$result" "$title" "$dotnet" "$weir"
        [[ $result == WRONG ]] || continue
        {
            echo "scenario: $call"
            [[ -z $documented_weir ]] ||
                printf 'documented for %s: %s\n' .NET "$documented_dotnet" weir "$documented_weir"
            cat "$errors"
        } | sed 's/^/           /'
    done < <(sed -E '/^(#|$)/d; s/ *\| */|/g' "$1")
    rm -f "$errors"

    printf '\n%d same, %d different on purpose, %d wrong\n' \
        "${count[same]}" "${count[different]}" "${count[WRONG]}"
    ((count[WRONG] == 0 && count[same] + count[different] > 0))
}
