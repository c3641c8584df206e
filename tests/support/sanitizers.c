/* sanitizers.c: makes every sanitizer report fail its test, however the program is started. */

const char *__asan_default_options(void);
const char *__tsan_default_options(void);
const char *__ubsan_default_options(void);

const char *__asan_default_options(void)
{
    /* Criterion ignores the exit status that a leak gives, but not an abort. Tests ask for absurd
     * sizes, and expect NULL. */
    return "abort_on_error=1:allocator_may_return_null=1:detect_stack_use_after_return=1";
}

const char *__tsan_default_options(void)
{
    /* Tests fork and then start threads. The default pool would cost each test a second at exit. */
    return "halt_on_error=1:allocator_may_return_null=1:die_after_fork=0:atexit_sleep_ms=0";
}

const char *__ubsan_default_options(void)
{
    return "halt_on_error=1:abort_on_error=1:print_stacktrace=1";
}
