# shellcheck shell=bash
# guesses.sh: keeps the library's guessed constants few, and in lib/platform/tuning.h. Source it
# after tools/lib/stage.sh.

most_durations=26
most_other_guesses=85

# Named numbers that are no guesses, and so stand beside their use. Nor are 0, 1, a negative number,
# a hexadecimal one or a shifted 1.
fixed_numbers=(
    # Flags and fields of a word.
    '\w+_(IS|HAS)_\w+' '(LINEAGE|POSITION|FORK_QUEUE|JOB|WAIT|URGENT|ATTENTION|STEAL)_\w+' '\w+_(BIT|MASK)'
    CREW_COUNT_BITS RUN_FIELD_BITS MUTEX_WAKING SEMAPHORE_PERMIT EVENT_COUNT_STEP
    'NODE_(CROSSES_POOLS|ONE_\w+)' 'SUBMITTERS_\w+'
    # What the system, the processor or the interface lays down.
    'CACHE_(LINE|SPAN)' 'CPU_MASK_LIMIT|CPUS_PER_WORD' 'ADVICE_\w+' CALL_CLOSE_RANGE UNSHARE_FIRST
    FORCED_UNWIND ID_SHIFT SCHEDULER_TIME_OF_THREAD HIGHEST_ERRNO MAPPINGS_FOR_THREAD
    POLL_MARGIN_PARTS SAVED_REGISTERS_SIZE VALUE_ALIGNMENT MOST_DIMENSIONS
    # Room for something of a known size.
    BLOCK_SHIFT SLAB_CLASSES READY_MOST_LEVELS MOST_DUTIES_EACH PARKER_DESCRIPTORS
    SCAN_EXTRA_ENTRIES FIBER_RECORD_SIZE CEILING_FILE_BYTES QUOTA_VALUE_BYTES
    'ARENA_\w+_STACKS' SORT_SMALLEST_JOB HELPER_PREFETCHED_BYTES
)

# stray_guesses: the named numbers and durations in the rest of lib that look like guesses.
stray_guesses() {
    local number='(?<![\w.-])(?<!1 << )(?<!1\) << )(?!0x|[01]U?\b(?!\.))\d' fixed
    fixed=$(IFS='|' && echo "${fixed_numbers[*]}")
    local name="(?!($fixed)\\b)[A-Z][A-Z_0-9]+"
    grep -rnP --include='*.[ch]' --exclude=tuning.h \
        "(#define $name [^\"/]*$number|\\b$name = [^,;/]*$number|(WEIR_(US|MS|SECONDS)|NANOSECONDS)\\($number)" lib || true
}

check_guesses() {
    local strays durations others
    strays=$(stray_guesses)
    [[ -z $strays ]] || fail "$strays
A guess belongs in lib/platform/tuning.h. Name any other number in tools/lib/guesses.sh."
    read -r durations others < <(awk '
        /== Not guesses/ { exit }
        /^#define [A-Z_0-9]+ .*(WEIR_(US|MS|SECONDS)|NANOSECONDS)\(/ { durations++; next }
        /^#define [A-Z_0-9]+ / { others++ }
        END { print durations, others }' lib/platform/tuning.h)
    echo "guesses: $durations durations and $others others"
    ((durations <= most_durations && others <= most_other_guesses)) ||
        fail "there may be $most_durations and $most_other_guesses: a new one needs an old one to go"
}
