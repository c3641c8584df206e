# checks.jq: questions to ask of a trace. Times become whole nanoseconds, so sums are exact.

def nanoseconds: . * 1000 | round;
def events($category): [.traceEvents[] | select(.cat == $category)];
def first_slices($category): events($category) | map(select(.args.resumed | not));
def total: map(.dur | nanoseconds) | add // 0;
def rows: .traceEvents | map(select(.tid)) | group_by(.tid) | map({traceEvents: .});
def workers: rows | map(select(events("counters") | length == 1));

# A row's slices, each with the category of the one around it. A viewer drops any that overlap,
# and nests those that begin together in the order of the file.
def nested:
  [.traceEvents[] | select(.ph == "X")
   | .begin = (.ts | nanoseconds) | .end = .begin + (.dur | nanoseconds)]
  | sort_by(.begin)
  | [foreach .[] as $slice ([];
       map(select(.end > $slice.begin)) + [$slice];
       if length > 1 and .[-2].end < $slice.end then error("overlap: \(.[-2:])")
       else $slice + {inside: (.[-2].cat // null)} end)];



def is_well_formed:
  (rows | map(nested) | length > 0)
  and (events("wait") | group_by(.id2.local)
    | all(map(.ph) == ["b", "e"] and .[0].ts <= .[1].ts and all(has("id") | not)));

# A worker that is still running may have counted a park that it has yet to begin.
def agrees_with_counters($unfinished_parks):
  (first_slices("task") | length) == (events("counters") | map(.args.completed) | add)
  and (workers | length > 0 and all(
    events("counters")[0].args as $counters
    | ($counters.parks - (events("asleep") | length)) as $extra_parks
    | (events("steal") | length) == $counters.steals_won
    and $extra_parks >= 0 and $extra_parks <= $unfinished_parks
    and (events("asleep") | total) == ($counters.asleep | nanoseconds)
    and (events("stealing") | total) == ($counters.stealing | nanoseconds)));
