//! The C harness as Rust sees it. `harness.h` and `kernels.h` describe each item.

use std::ffi::{c_char, c_int, c_void, CStr, CString};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::OnceLock;
use std::thread::Thread;

pub const SKYNET_FANOUT: i64 = 10;
pub const TUNED_GRAIN: usize = 1024;
pub const SLEEPER_SECONDS: u64 = 600;

/// An argument that the harness lends to callbacks on any thread.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Arg(pub *const c_void);
// SAFETY: only the harness follows the pointer, and its callbacks are made to run in parallel.
unsafe impl Send for Arg {}
// SAFETY: as above.
unsafe impl Sync for Arg {}

#[repr(C)]
#[derive(Default)]
pub struct UtsNode {
    digest: [u32; 5],
    depth: c_int,
    pub children: c_int,
}

pub type Job = extern "C" fn(Arg) -> c_int;
pub type Item = extern "C" fn(i64, Arg) -> c_int;
pub type Compare = extern "C" fn(&u64, &u64, Arg) -> c_int;

#[link(name = "harness", kind = "static")]
unsafe extern "C" {
    safe static tasks_counted: AtomicI64;

    fn harness_begin(argc: c_int, argv: *const *mut c_char, variants: *const c_char) -> c_int;
    fn harness_workload_is(name: *const c_char) -> bool;
    fn harness_variant_is(name: *const c_char) -> bool;
    safe fn harness_end() -> c_int;

    pub safe fn uts_child(parent: &UtsNode, index: c_int, child: &mut UtsNode);

    pub safe fn offer_fib(fib: extern "C" fn(c_int) -> i64);
    pub safe fn offer_nqueens(count_solutions: extern "C" fn(c_int) -> i64);
    pub safe fn offer_uts(count_nodes: extern "C" fn(&UtsNode, c_int, c_int) -> i64);
    pub safe fn offer_skynet(sum_leaves: extern "C" fn(i64, i64) -> i64);
    pub safe fn offer_matmul(both: extern "C" fn(Job, Arg, Arg));
    pub safe fn offer_increments(increment: unsafe extern "C" fn(*mut i32, c_int));
    pub safe fn offer_loops(for_each: extern "C" fn(i64, Item, Arg));
    pub safe fn offer_nested(for_each: extern "C" fn(i64, Item, Arg));
    pub safe fn offer_sort(sort: unsafe extern "C" fn(*mut u64, usize, Compare), stable: bool);
    pub safe fn offer_startup(start: extern "C" fn());
    pub safe fn offer_submit(submit: extern "C" fn(i64));
    pub safe fn offer_roundtrip(spawn_and_join: extern "C" fn());
    pub safe fn offer_governor(run: extern "C" fn(i64, c_int));
    pub safe fn offer_yield(run: extern "C" fn(i64, c_int));
    pub safe fn offer_sleepers(start_sleepers: extern "C" fn(i64));
    pub safe fn offer_pingpong(play: extern "C" fn(i64) -> i64);
}

static WORKERS: OnceLock<usize> = OnceLock::new();

/// Reads the command line.
pub fn begin(variants: &CStr) {
    let arguments: Vec<_> =
        std::env::args().map(|argument| CString::new(argument).unwrap().into_raw()).collect();
    // SAFETY: the strings are leaked, so they last as long as the harness keeps them.
    let workers =
        unsafe { harness_begin(arguments.len() as c_int, arguments.as_ptr(), variants.as_ptr()) };
    WORKERS.set(workers as usize).unwrap();
}

pub fn end() -> ! {
    std::process::exit(harness_end())
}

pub fn workers() -> usize {
    *WORKERS.get().unwrap()
}

pub fn workload_is(name: &CStr) -> bool {
    // SAFETY: the harness only compares the string.
    unsafe { harness_workload_is(name.as_ptr()) }
}

pub fn variant_is(name: &CStr) -> bool {
    // SAFETY: the harness only compares the string.
    unsafe { harness_variant_is(name.as_ptr()) }
}

#[inline]
pub fn count_task() -> i64 {
    tasks_counted.fetch_add(1, Ordering::Relaxed) + 1
}

/// One of a batch of detached tasks. The last to run wakes the thread that made the batch.
#[derive(Clone, Copy)]
pub struct Submission {
    batch: i64,
    submitter: &'static Thread,
}

impl Submission {
    #[inline]
    pub fn run(self) {
        if count_task() == self.batch {
            self.submitter.unpark();
        }
    }
}

/// Spawns `count` tasks, and waits until all have run.
pub fn submit_batch(count: i64, spawn: impl Fn(Submission)) {
    let submitter = Box::leak(Box::new(std::thread::current()));
    for _ in 0..count {
        spawn(Submission { batch: count, submitter });
    }
    while tasks_counted.load(Ordering::Relaxed) < count {
        std::thread::park();
    }
}
