# shellcheck shell=bash
# faults.sh: faults that the simulator must catch. Each is: fault NAME FILE OLD NEW.

fault sleep-without-recheck workers/search.c \
    '(idle_needs_waking(atomic_get(&idle->word, RELAXED)) && scheduler_has_work(scheduler))' false
fault last-searcher-wakes-nobody workers/search.c 'is_last && scheduler_has_work(scheduler)' \
    false
fault waker-for-all-never-returns sleep/idle.c 'atomic_set(&idle->has_waker, false, SEQ_CST);' ';'
fault dropped-wake-of-fiber wait/wake.c 'if (!head)' 'if (head)'
fault dropped-wake-of-joiner forkjoin/theft.c 'thread_unpark(theft->joiner);' ';'
fault joiner-sleeps-through-fork forkjoin/fork.c 'thread_unpark(theft->joiner);' ';'
fault dropped-watch helpers/deferral.c 'if (word & DEFERRAL_SEEN)' 'if (false)'
fault dropped-wake-for-slot sleep/concurrency_slots.c \
    'atomic_set(&slots->are_wanted, true, SEQ_CST);' ';'
fault wait-without-recheck-of-cancel wait/waiter.c \
    '!waiter_is_cancelled(waiter) || !waiter_claim(waiter, -ECANCELED)' true
fault leaked-permit pool/permits.h \
    $'    permits_give(permits, permit_cache);\n    return false;' 'return false;'
fault permit-above-capacity pool/permits.c \
    'permits->reserve += count;' \
    'permits->reserve += count + (permits->minted + count == permits->capacity);'
fault member-above-limit pending/limiter.c \
    'return limiter->limit - MINIMUM(running, limiter->limit);' 'return running <= limiter->limit;'
fault last-task-taken-twice base/deque.h 'if (top < last)' 'if (top <= last)'
fault rescue-forgotten forkjoin/fork_queue.c \
    'is_private ? FORK_QUEUE_PRIVATE | FORK_QUEUE_REQUESTED : 0' 'is_private ? FORK_QUEUE_PRIVATE : 0'
fault joiner-runs-unrelated-job forkjoin/fork_queue.c \
    'return theft && theft->join == join;' 'return true;'
fault split-without-recheck loop/loop_share.c \
    '? share_unannounced(victim, stop) : stop;' '? first : stop;'
fault context-changes-under-private-forks forkjoin/fork.h \
    $'forks_flush();\n    return context_switch_to' 'return context_switch_to'
fault split-tells-nobody loop/loop_share.c 'cancel_epoch_advance();' ';'
fault range-ignores-a-split loop/loop_lane.c \
    'atomic_get(&lane->share->stop, RELAXED) < *to' false
fault sweep-ignores-a-split loop/loop_lane.c 'index >= lane_final_stop(lane)' false
fault reduction-swaps-its-sides algorithm/reduce.c 'is_left ? left : right' 'is_left ? right : left'
fault cancelled-loop-leaves-claims loop/loop_lane.c 'lane_revoke_claims(lane);' ';'
fault thief-without-hold loop/loop_steal.c $'helper_hold(thief->helper);\n    thief->now' thief-\>now
fault lane-number-given-twice helpers/helper_set.c 'lane >= helper->called ||' 'true ||'
fault timeout-ignores-winner wait/waiter.c \
    'if (waiter_claim(waiter, -ETIMEDOUT))' 'if (atomic_swap(&waiter->outcome, -ETIMEDOUT, RELAXED))'
fault waiter-used-after-resume wait/wake.c \
    'atomic_set(&waiter->resumed, true, RELEASE);' \
    'atomic_set(&waiter->resumed, true, RELEASE); (void)waiter_claim(waiter, 0);'
fault pool-freed-under-spawner pool/life_cycle.c '!threads_spawn_into(pool)' true
fault cancel-seen-unevenly wait/scope.c 'cancel_confirm();' ';'
fault leaked-token wait/token.c \
    '(void)atomic_sub(&token->references, 1, RELEASE);' ';'
fault leaked-ancestor pending/lineage.c 'ancestor_release(task->ancestors);' ';'
fault writer-overtakes-reader pending/use_table.c 'if (predecessor != adder.user)' 'if (false)'
fault sweep-forgets-failure pending/use_table.c 'use_table_sweep(table, true);' \
    'use_table_sweep(table, false);'
fault successor-of-failure-runs pending/node.c 'node->task->is_doomed = true;' ';'
fault evicted-node-freed-early pending/node.c \
    'if (UNLIKELY(state & NODE_IS_EVICTED)) {' 'if (false) {'
fault failure-loses-race task/group.c 'group->winning_status = status;' ';'
fault backlog-of-none-holds-one pending/limiter.c 'MAXIMUM(options->backlog, 0)' \
    'MAXIMUM(options->backlog, 1)'

fault select-sleeps-past-a-partner sync/channel.c \
    'channel_has_partner(sends ? &channel->receivers : &channel->senders, wait->waiter)' false
fault select-forgets-its-case sync/select.c 'if (wait->is_chosen)' 'if (false)'
fault select-leaves-before-its-resume sync/select.c 'waiter_withdraw(&waiter, 0)' 0
fault select-misses-an-end task/handle.c 'return !has_ended;' \
    'if (has_ended) list_append(&task->watches, &wait->for_end.link); return true;'
fault mutex-stays-waking sync/mutex.c 'was_woken ? ~(unsigned)MUTEX_WAKING : ~0U' '~0U'
fault mutex-forgets-other-waiters sync/mutex.c '? 0 : MUTEX_HAS_WAITERS' '? 0 : 0'
fault mutex-handed-over-unlocked sync/mutex.c \
    'hands_over ? MUTEX_LOCKED : MUTEX_WAKING' 'hands_over ? 0 : MUTEX_WAKING'
fault semaphore-keeps-its-contender sync/semaphore.c '~(uint64_t)SEMAPHORE_HAS_CONTENDER' UINT64_MAX
fault semaphore-forgets-its-queue sync/semaphore.c '? 0 : SEMAPHORE_HAS_QUEUE' '? 0 : 0'
fault condition-forgets-other-waiters sync/condition.c '!list_is_empty(&queue->waiters)' false
fault condition-keeps-a-dead-waiter sync/condition.c '!waiter.is_passed' false
fault values-miss-a-task task/spawn.c 'UNLIKELY(context->values)' false
fault values-miss-a-thief forkjoin/theft.c 'context.theft = &theft;' \
    'context.theft = &theft, context.values = NULL;'
fault stage-out-of-order algorithm/stream.c 'stage->next_sequence != slot->sequence' false
fault stage-forgets-the-next-item algorithm/stream.c 'next && next->stage == call->stage' false
fault stage-above-limit algorithm/stream.c \
    'stream->numbers_made < stream->most_numbers' 'stream->numbers_made <= stream->most_numbers'
fault stage-leaves-an-idler algorithm/pipeline_lane.c \
    'stream_is_over(&pipeline->stream) && standby_has_idler(&pipeline->standby)' false


fault rule-1-every-task-shares task/spawn.c 'shares_thread = spec->share_threads ||' \
    'shares_thread = true ||'
fault rule-1-thread-inherits-nice workers/threads.c ' && own.nice == wanted.nice' ''
fault rule-1-blocking-thread-inherits-nice pool/blocking.c \
    '!threads_may_be_started_here(scheduler)' false
fault rule-2-join-only-waits pool/scheduler_setup.c 'options->spare_threads != WEIR_UNBOUNDED' false
fault rule-2-unbounded-runs-in-place pool/scheduler_setup.c \
    'options->spare_threads != WEIR_UNBOUNDED' true
fault rule-2-joiner-runs-any-task joining/members.c 'group == wanted->members && work' work
fault rule-2-joiner-runs-sharing-task joining/joining.c '*shares_thread != shares' false
fault rule-2-guest-skips-hooks pool/scheduler_setup.c '!has_hooks && !options' '!options'
fault rule-2-guest-exceeds-workers joining/guest.c 'scheduler->has_chosen_workers ||' ''
fault rule-3-task-starts-beside-shared workers/dispatch.h 'UNLIKELY(!stays)' false
fault rule-3-overtaker-keeps-shared-task workers/find.c '!find_shares_thread(find)' true
fault rule-4-thread-above-bound workers/threads.c 'scheduler_spare_threads(scheduler) >= atomic' \
    'scheduler_spare_threads(scheduler) > atomic'
fault rule-4-bound-never-doubles workers/threads.c 'threads_raise_bound(scheduler, 2 * bound);' ';'
fault rule-4-threads-exceed-ration base/ration.c 'held + taken_since <' 'taken_since <'

fault bound-outsider-goes-above pool/admission.c '                                     : -EAGAIN;' ': 0;'
fault bound-overdraft-is-too-large pool/overdraft.c '(references - 1);' '(references - 2);'
fault bound-valve-stays-shut pool/overdraft.c 'counter_add(overdrafts, 1);' ';'
fault bound-valve-opens-early pool/overdraft.c 'review->now + VALVE_PERIOD' \
    'review->now + VALVE_PERIOD / 3'
fault bound-valve-has-no-ceiling pool/overdraft.c \
    'if (atomic_get(overdrafts, RELAXED) == MOST_OVERDRAFTS)' 'if (false)'
fault bound-member-is-never-held pending/insider.c 'if (caller_holds_lock())' 'if (true)'
fault bound-members-deadlock-in-own-group pending/insider.c \
    'limiter->held_places < limiter->limit / 2' true

fault time-blocked-thread-keeps-worker monitor/lend.c \
    'has_lent |= lend_from_blocked(holder, index);' ';'
fault time-urgent-task-overtakes-nothing monitor/lend.c 'lend_overtake(scheduler, kept) ||' ''
fault time-no-thread-is-supplied monitor/lend.c \
    'atomic_get(&scheduler->idle.lacks_thread, RELAXED)' false
fault time-cancelled-task-stays-queued task/triage.c 'is_cancelled || kind' kind
fault time-urgency-does-not-flow task/triage.c 'is_needed ? WEIR_HIGH :' 'false ? WEIR_HIGH :'
fault held-member-outlasts-cancel task/triage.c 'node_evict(entry->node);' ';'

fault team-leaves-out-searchers workers/roll.c 'coming += holder && roll_is_heard_by(holder, round);' ';'
fault team-starts-before-its-size team/team.c 'if (rank < team->places)' 'if (false)'
fault team-loses-a-failure team/team.c 'if (UNLIKELY(status))' 'if (rank == 0 && status)'
fault team-barrier-opens-early team/barrier.c 'uint64_t releases = above > 1;' \
    'uint64_t releases = above = 1; releases = 0;'
fault team-break-wakes-nobody team/barrier.c \
    'atomic_set(&barrier->has_had_waiters, true, SEQ_CST);' ';'

fault graph-gate-opens-early graph/graph_lane.c 'count, ACQ_REL) != count' 'count, ACQ_REL) > count + 1'
fault graph-gate-stays-unwound graph/graph_run.c 'plan_wind_gates(&graph->plan);' ';'
fault graph-failure-reports-its-siblings graph/graph_lane.c \
    $'lane->siblings = 0;\n        return NO_RANK;' 'return NO_RANK;'
fault graph-step-taken-twice graph/ready_set.h 'return before & ready_bit(rank);' 'return true;'
fault graph-prune-hides-a-step graph/ready_set.h \
    'if (atomic_get(&set[shape->starts[level] + index], SEQ_CST))' 'if (false)'
fault graph-errand-moves-home graph/graph_lane.c ' && home != CALLERS_HOME)' ')'
fault graph-caller-sleeps-without-recheck graph/crew.c 'if (!has_news || !crew_end_sleep(crew))' \
    'if (true)'
fault graph-caller-sleeps-through-work graph/crew.c \
    $'helped with. */\n    crew_rouse_caller(crew);' 'helped with. */'
fault graph-helper-leaves-without-recheck graph/crew.c \
    'home != NO_HOME && crew_enter(crew)' false
fault graph-helper-above-limit graph/crew.c 'while (crew_count(word, CREW_HELPER) <' \
    'while (crew_count(word, CREW_HELPER) <='
fault graph-offer-withdrawn-twice helpers/helper_set.c \
    'set->board && set->limit == HELPERS_ON_DEMAND' false
fault graph-reader-overtakes-writer pending/use_table.c \
    $'use_entry_follow_writer(entry, adder);\n    struct edge' 'struct edge'
fault graph-solo-step-runs-again graph/graph_lane.c 'arc->rank > begun' 'arc->rank >= begun'
fault graph-solo-ends-unnoticed graph/graph_lane.c '1, ACQ_REL) & SOLO_IS_OVER' '1, ACQ_REL) & 0'
fault scratch-slot-taken-twice sync/scratch.c '!atomic_swap(&slot->is_held, true, ACQUIRE)' \
    '(atomic_swap(&slot->is_held, true, ACQUIRE), true)'
fault exact-team-starts-though-refused team/team.c 'UNLIKELY(team->refusal) ? 0' 'false ? 0'
fault exact-team-keeps-its-threads team/draft.c \
    'sleeper_deliver(&summons->thread->sleeper, status ? NULL : &summons->work);' \
    'if (!status) sleeper_deliver(&summons->thread->sleeper, &summons->work);'
fault wavefront-lane-starts-at-the-back loop/loop_share.c \
    $'lane->share->next = front;\n            lane->share->end = end;' \
    'lane->share->next = loop->total - end, lane->share->end = loop->total - front;'
