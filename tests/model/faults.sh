# shellcheck shell=bash
# faults.sh: the faults that `planted` plants. Each is a name, the check that must catch it, a file,
# the text to replace and its replacement.

fault deque-push-without-release deque.c lib/base/deque.h \
    'bottom + 1, RELEASE' 'bottom + 1, RELAXED'
fault deque-pop-without-fence deque.c lib/base/deque.h \
    'atomic_fence_after_update();' ''
fault deque-steal-without-fence deque.c lib/base/deque.h \
    $'RELAXED);\n        atomic_fence();' 'RELAXED);'

fault lock-sleeper-without-acquire lock.c lib/platform/lock.c \
    'LOCK_HAS_SLEEPERS, ACQUIRE' 'LOCK_HAS_SLEEPERS, RELAXED'
fault mutex-lock-without-acquire mutex.c lib/sync/mutex.c \
    '&state, MUTEX_LOCKED, ACQUIRE' '&state, MUTEX_LOCKED, RELAXED'
fault mutex-try-without-acquire mutex.c lib/sync/mutex.c \
    'MUTEX_LOCKED, ACQUIRE) &' 'MUTEX_LOCKED, RELAXED) &'
fault mutex-waiter-without-acquire mutex.c lib/sync/mutex.c \
    'next, ACQUIRE' 'next, RELAXED'
fault mutex-unlock-without-release mutex.c lib/sync/mutex.c \
    'MUTEX_LOCKED, RELEASE' 'MUTEX_LOCKED, RELAXED'
fault mutex-waker-without-release mutex.c lib/sync/mutex.c \
    'MUTEX_WAKING), RELEASE' 'MUTEX_WAKING), RELAXED'
fault parker-wake-without-release parker.c lib/platform/parker.c \
    'PARKER_WOKEN, SEQ_CST' 'PARKER_WOKEN, RELAXED'
fault parker-close-misses-a-writer parker.c lib/platform/parker.c \
    'atomic_get(&parker->writers, SEQ_CST)' 'atomic_get(&parker->writers, RELAXED)'

fault idle-producer-without-fence idle.c lib/sleep/idle.h \
    'atomic_fence(); /* pairs with the fences' '/*'
fault idle-sleeper-without-fence idle.c lib/sleep/idle.c \
    $'atomic_fence(); /* pairs with idle_observe() */\n    return parks;' 'return parks;'
fault idle-last-searcher-without-fence idle.c lib/sleep/idle.c \
    $'- IDLE_SEARCHING;\n    atomic_fence();' '- IDLE_SEARCHING;'
fault idle-slot-given-up-in-silence idle.c lib/sleep/concurrency_slots.c \
    'atomic_get(&slots->are_wanted, SEQ_CST))'$'\n        return false;' \
    'atomic_get(&slots->are_wanted, RELAXED))'$'\n        return false;'

fault rest-misses-deactivation rest.c lib/sleep/idle.c \
    'worker >= atomic_get(&idle->active, SEQ_CST)' 'worker >= atomic_get(&idle->active, RELAXED)'
fault rest-without-release rest.c lib/sleep/idle.c 'REST_RESTING, SEQ_CST' 'REST_RESTING, RELAXED'

fault board-tree-without-release board.c lib/helpers/board.c 'weight, ACQ_REL' 'weight, RELAXED'
fault board-audience-of-next-round board.c lib/helpers/board.c \
    '((packed ^ round) & RUN_FIELD_MASK) ||' ''
fault board-hold-without-release board.c lib/helpers/helper_set.c 'holds, ACQ_REL' 'holds, RELAXED'

fault injector-fill-without-release injector.c lib/base/cell.h \
    'word, (uintptr_t)work, RELEASE);'$'\n}\n\n/* NULL' 'word, (uintptr_t)work, RELAXED);'$'\n}\n\n/* NULL'
fault injector-refill-without-release injector.c lib/base/injector.c \
    'false, RELEASE' 'false, RELAXED'
fault permits-giver-misses-strict permits.c lib/pool/permits.h \
    '>= atomic_get(&permits->hand_in_at, SEQ_CST)' '>= atomic_get(&permits->hand_in_at, RELAXED)'

fault waiter-resume-without-release waiter.c lib/wait/wake.c \
    'true, RELEASE' 'true, RELAXED'
fault waiter-push-without-release waiter.c lib/wait/wake.c \
    '&head, waiter, SEQ_CST' '&head, waiter, RELAXED'
fault wait-group-subtract-without-release wait_group.c lib/wait/wait_group.c \
    'units, RELEASE' 'units, RELAXED'
fault wait-group-freed-during-its-spell wait_group.c lib/wait/wait_group.h \
    'atomic_get(&wait_group->spells, RELAXED) == 0' true

fault dependencies-count-without-release dependencies.c lib/pending/node.c \
    'amount, ACQ_REL' 'amount, RELAXED'
fault dependencies-linked-without-release dependencies.c lib/pending/node.c \
    '&first, edge, ACQ_REL' '&first, edge, RELAXED'
fault dependencies-end-without-release dependencies.c lib/pending/node.c \
    '&mark_of_success, ACQ_REL' '&mark_of_success, ACQUIRE'
fault limiter-place-without-acquire limiter.c lib/pending/limiter.c \
    'atomic_get(&limiter->running, SEQ_CST)' 'atomic_get(&limiter->running, RELAXED)'
fault limiter-leaver-misses-the-starter limiter.c lib/pending/limiter.c \
    'group->limiter.starter_is_out, SEQ_CST' 'group->limiter.starter_is_out, RELAXED'

fault select-enlists-beside-a-partner select.c lib/sync/channel.c \
    'waiter != own && atomic_get' 'false && own && atomic_get'
fault select-enlists-beside-an-item select.c lib/sync/channel.c \
    'channel->is_closed || channel_is_ready(channel, sends) ||' 'channel->is_closed ||'
fault select-claimed-twice select.c lib/sync/channel.c \
    $'0)) {\n            wait->is_chosen' $'0) || status == 0) {\n            wait->is_chosen'
fault select-resumed-without-release select.c lib/wait/wake.c 'true, RELEASE' 'true, RELAXED'

fault team-call-without-release team.c lib/workers/roll.c \
    'ROLL_PLACE, RELEASE' 'ROLL_PLACE, RELAXED'
fault team-arrival-without-release team.c lib/team/event_count.h \
    'EVENT_COUNT_STEP, ACQ_REL' 'EVENT_COUNT_STEP, RELAXED'
fault team-leaving-without-release team.c lib/team/barrier.h \
    '1, ACQ_REL' '1, RELAXED'

fault barrier-without-membarrier barrier.c lib/platform/barrier.c \
    'if (call_membarrier(false))' 'if (true)'
fault barrier-skipped-by-rescue barrier.c lib/forkjoin/fork_queue.c \
    'if (barrier_heavy())' 'if (true)'
fault barrier-skipped-by-split barrier.c lib/loop/loop_share.c \
    'barrier_heavy() ?' 'true ?'

fault rescue-without-membarrier rescue.pml tests/model/spin/memory.pml \
    'asymmetric -> fence(OWNER);' 'asymmetric ->'
fault rescue-fork-without-release rescue.pml tests/model/spin/rescue.pml \
    'NEWEST, job, RELEASE' 'NEWEST, job, RELAXED'
fault rescue-fork-without-compiler-fence rescue.pml tests/model/spin/rescue.pml \
    'store(OWNER, NEWEST, job, RELEASE); load(OWNER, OPEN, open)' \
    'load(OWNER, OPEN, open); store(OWNER, NEWEST, job, RELEASE)'
fault split-without-membarrier split.pml tests/model/spin/memory.pml \
    'asymmetric -> fence(OWNER);' 'asymmetric ->'
fault split-without-epoch split.pml tests/model/spin/split.pml 'position + 1, RELEASE' 'position, RELEASE'
fault split-moves-epoch-early split.pml tests/model/spin/split.pml \
    'position + 1, RELEASE' 'position + 1, RELAXED'
fault split-without-light-fence split.pml tests/model/spin/split.pml \
    'else -> fence(OWNER)' 'else'

fault cell-claim-without-acquire cell.c lib/base/cell.h '&word, 0, ACQUIRE' '&word, 0, RELAXED'
fault cell-given-back-without-release cell.c lib/base/cell.h \
    '&word, (uintptr_t)work, RELEASE' '&word, (uintptr_t)work, RELAXED'
fault cell-taken-while-borrowed cell.c lib/base/cell.h 'NULL : (struct work *)word' \
    '(struct work *)(word - 1) : (struct work *)word'
fault join-hands-over-a-worker-in-use join.c lib/workers/aside.c \
    $'carry_put_down(self);\n    (void)idle_hand_over' '(void)idle_hand_over'
fault join-parks-with-its-worker join.c lib/workers/aside.c \
    $'return;\n    aside_step_out(self);' 'return;'
