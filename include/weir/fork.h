/* weir/fork.h: the inline paths of weir_fork, weir_reclaim and weir_both. Include <weir.h>.
 * Names that end in an underscore are private. */
#ifndef WEIR_FORK_H
#define WEIR_FORK_H

/* A thread's newest forked jobs, which no other thread can see yet. */
struct weir_forks_ {
    weir_job *newest; /* linked through older_, which is NULL once a job is public */
    void *context;    /* of them all; a job learns it as it becomes public */
    uintptr_t open;   /* all ones; 1 if a reclaim must call the library; 0 if a fork must too */
};

/* Without optimisation, inlining would add hundreds of bytes to each frame of a recursion. */
#ifdef __OPTIMIZE__
#define WEIR_INLINE_ static inline __attribute__((__always_inline__))
#else
#define WEIR_INLINE_ static inline
#endif

/* The quick model makes glibc put all the thread-locals of the file that defines them in a small
 * reserve. So code that may be part of a plugin takes it only if weir is a library of its own. */
#if defined(__GLIBC__) && (defined(WEIR_SHARED) || defined(__PIE__) || !defined(__PIC__))
#define WEIR_TLS_MODEL_ __attribute__((__tls_model__("initial-exec")))
#else
#define WEIR_TLS_MODEL_
#endif
/* The name changes with the layout, so that a stale program fails to link. */
extern __thread struct weir_forks_ weir_forks_v1_ WEIR_TLS_MODEL_;

__attribute__((__cold__)) void weir_fork_slowly_(weir_job *job);
/* Not cold: with this call moved out of line, fib takes up to 1.7 times as long at some addresses.
 * Without membarrier, each reclaim makes it. */
bool weir_reclaim_slowly_(weir_job *job);
__attribute__((__cold__)) bool weir_reclaim_second_slowly_(weir_job *job);
__attribute__((__cold__, __noreturn__)) void weir_exception_escaped_(void);

/* The thread's list does point into the caller's frame, but only until the reclaim. */
#if !defined(__clang__) && __GNUC__ >= 12
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdangling-pointer"
#endif

WEIR_INLINE_ bool weir_forks_closed_(uintptr_t mask)
{
    /* Keeps the store to `newest` before this load: pairs with a thief's membarrier. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return __builtin_expect(!(mask & __atomic_load_n(&weir_forks_v1_.open, __ATOMIC_RELAXED)), 0);
}

WEIR_INLINE_ void weir_fork_(weir_job *job, weir_fn *fn, void *arg)
{
    job->fn_ = fn;
    job->arg_ = arg;
    job->older_ = weir_forks_v1_.newest;
    /* Release: pairs with the thief that makes this thread's jobs public. */
    __atomic_store_n(&weir_forks_v1_.newest, job, __ATOMIC_RELEASE);
    if (weir_forks_closed_(UINTPTR_MAX))
        weir_fork_slowly_(job);
}

/* False if the library must finish the reclaim. */
WEIR_INLINE_ bool weir_reclaim_quickly_(weir_job *job)
{
    weir_job *older = __atomic_load_n(&job->older_, __ATOMIC_RELAXED);
    __atomic_store_n(&weir_forks_v1_.newest, older, __ATOMIC_RELEASE);
    return !weir_forks_closed_((uintptr_t)older);
}

WEIR_INLINE_ bool weir_reclaim_(weir_job *job)
{
    return weir_reclaim_quickly_(job) || weir_reclaim_slowly_(job);
}

#ifdef __EXCEPTIONS
/* Optimised away, except on the path that an exception takes. */
WEIR_INLINE_ void weir_check_returned_(const bool *has_returned)
{
    if (!*has_returned)
        weir_exception_escaped_();
}
#define WEIR_MUST_RETURN_ __attribute__((__cleanup__(weir_check_returned_), __unused__))
#else
#define WEIR_MUST_RETURN_ __attribute__((__unused__))
#endif

WEIR_INLINE_ int weir_both_(weir_fn *a, void *a_arg, weir_fn *b, void *b_arg)
{
    weir_job job;
    if (__builtin_expect(!a || !b, 0))
        return -EINVAL;
    bool has_returned WEIR_MUST_RETURN_ = false;
    weir_fork_(&job, b, b_arg);
    int first = a(a_arg);
    bool is_ours = weir_reclaim_quickly_(&job) || weir_reclaim_second_slowly_(&job);
    int second = is_ours ? b(b_arg) : job.status;
    has_returned = true;
    return first ? first : second;
}

#if !defined(__clang__) && __GNUC__ >= 12
#pragma GCC diagnostic pop
#endif

/* The library exports the same three as functions: take their address, or write (weir_fork)(). */
#define weir_fork(...) weir_fork_(__VA_ARGS__)
#define weir_reclaim(...) weir_reclaim_(__VA_ARGS__)
#define weir_both(...) weir_both_(__VA_ARGS__)

#endif
