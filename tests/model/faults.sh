# shellcheck shell=bash
# faults.sh: faults that the models must catch. Each is: fault NAME POINT KIND CHECK.
# POINT names a FAULT_POINT in the source, and tests/points/kinds.h says what each KIND does to it.

fault deque-push-without-release deque_push relaxed deque.c
fault deque-pop-without-fence pop_fence skipped deque.c
fault deque-steal-without-fence steal_fence skipped deque.c

fault lock-sleeper-without-acquire lock_wait relaxed lock.c
fault lock-light-release-without-release light_release relaxed lock.c
fault lock-sleeper-trusts-a-light-holder light_holder never lock.c
fault mutex-lock-without-acquire mutex_lock relaxed mutex.c
fault mutex-try-without-acquire mutex_try relaxed mutex.c
fault mutex-waiter-without-acquire mutex_wait relaxed mutex.c
fault mutex-unlock-without-release mutex_unlock relaxed mutex.c
fault mutex-waker-without-release mutex_wake relaxed mutex.c
fault parker-wake-without-release parker_wake relaxed parker.c
fault parker-close-misses-a-writer parker_close relaxed parker.c

fault idle-producer-without-fence producer_fence skipped idle.c
fault idle-sleeper-without-fence sleeper_fence skipped idle.c
fault idle-last-searcher-without-fence searcher_fence skipped idle.c
fault rest-external-leaves-in-silence idle_worker_noted relaxed rest.c

fault rest-misses-deactivation rest_active relaxed rest.c
fault rest-without-release rest relaxed rest.c

fault board-tree-without-release board_arrive relaxed board.c
fault board-audience-of-next-round audience_round never board.c
fault board-hold-without-release drop_holds relaxed board.c

fault injector-fill-without-release cell_fill relaxed injector.c
fault injector-ring-overtakes-its-list behind_overflow always injector.c
fault permits-giver-misses-strict hand_in relaxed permits.c

fault waiter-resume-without-release resumed relaxed waiter.c
fault waiter-push-without-release push_woken relaxed waiter.c
fault wait-group-subtract-without-release count_down relaxed wait_group.c
fault wait-group-freed-while-busy no_busy_period always wait_group.c

fault dependencies-count-without-release node_count relaxed dependencies.c
fault dependencies-linked-without-release node_link relaxed dependencies.c
fault dependencies-end-without-release node_end acquire_only dependencies.c
fault dependencies-promote-an-ended-task promotion_rechecks always dependencies.c
fault limiter-place-without-acquire limiter_place relaxed limiter.c
fault limiter-leaver-misses-the-starter limiter_leave relaxed limiter.c
fault limiter-request-without-release follower_request relaxed limiter.c
fault limiter-answer-without-release follower_answer relaxed limiter.c
fault limiter-follower-answered-twice follower_answers_itself always limiter.c
fault limiter-follower-above-a-lowered-limit follower_in_limit always limiter.c
fault limiter-follower-keeps-its-place follower_frees_place skipped limiter.c

fault channel-end-moves-without-release buffer_moves relaxed channel.c
fault channel-end-looks-without-acquire buffer_looks relaxed channel.c
fault channel-move-misses-a-waiter nobody_opposite always channel.c
fault channel-waiter-misses-a-move look_under_both never channel.c

fault ready-set-add-without-release ready_add relaxed ready_set.c
fault ready-set-prune-hides-a-rank recheck_prune never ready_set.c
fault ready-set-rank-taken-twice step_taken always ready_set.c
fault graph-gate-without-release gate_order relaxed graph.c
fault graph-gate-stays-unwound wind_gates skipped graph.c
fault graph-solo-end-without-acquire solo_end relaxed graph.c
fault graph-solo-passes-a-gate chain_link always graph.c
fault graph-caller-sleeps-through-news callers_news never graph.c
fault graph-caller-is-not-roused rouse_caller skipped graph.c
fault graph-helper-leaves-a-step recheck_steps never graph.c
fault scratch-give-without-release scratch_give relaxed scratch.c
fault scratch-keeper-without-barrier keeper_barrier always scratch.c
fault scratch-keeper-overlooked keeper_is_away always scratch.c

fault select-enlists-beside-a-partner partner never select.c
fault select-enlists-beside-an-item item_ready never select.c
fault select-claimed-twice claim_case assumed select.c
fault select-resumed-without-release resumed relaxed select.c

fault team-answer-without-release roll_report relaxed team.c
fault team-arrival-without-release arrive relaxed team.c
fault team-leaving-without-release team_leave relaxed team.c

fault barrier-without-membarrier membarrier always barrier.c
fault barrier-skipped-by-rescue rescue_barrier always barrier.c
fault barrier-skipped-by-split split_barrier always barrier.c
fault barrier-reclaim-without-fence reclaim_fence skipped barrier.c

fault rescue-without-membarrier heavy_fence skipped rescue.pml
fault rescue-fork-without-release fork_order relaxed rescue.pml
fault rescue-fork-without-compiler-fence fork_then_load reversed rescue.pml
fault split-without-membarrier heavy_fence skipped split.pml
fault split-without-epoch next_epoch one_fewer split.pml
fault split-moves-epoch-early epoch_order relaxed split.pml
fault split-without-light-fence light_fence skipped split.pml

fault cell-claim-without-acquire cell_claim relaxed cell.c
fault cell-given-back-without-release cell_return relaxed cell.c
fault cell-taken-while-borrowed borrowed untagged cell.c
fault join-hands-over-a-worker-in-use put_down skipped join.c
fault join-parks-with-its-worker step_out skipped join.c
