//! Rayon. Work starts on a thread of the pool or, in variant "outside", on the main thread.
//! Variant "scope" spawns a row of nqueens in a scope, in place of splitting it with `join`.
//! Variant "unstable" uses the sort that is not stable.
//! Variant "grain" gives loops a least length to split into.

use peers::*;
use rayon::prelude::*;
use std::ffi::c_int;

/// For the deep UTS trees.
const DEEP_STACK: usize = 256 << 20;

extern "C" fn fib(n: c_int) -> i64 {
    if n < 2 {
        return n.into();
    }
    let (first, second) = rayon::join(|| fib(n - 1), || fib(n - 2));
    first + second
}

#[derive(Clone, Copy)]
struct Board {
    size: i8,
    rows: i8,
    columns: [i8; 14],
}

impl Board {
    fn new(size: c_int) -> Self {
        Board { size: size as i8, rows: 0, columns: [0; 14] }
    }

    fn is_safe(&self, column: i8) -> bool {
        let rows = i32::from(self.rows);
        self.columns[..rows as usize].iter().zip(0..).all(|(&other, row)| {
            let (across, down) = (i32::from(other) - i32::from(column), rows - row);
            across != 0 && across != down && across != -down
        })
    }

    fn with_queen(mut self, column: i8) -> Self {
        self.columns[self.rows as usize] = column;
        self.rows += 1;
        self
    }

    fn solve_by_join(&self, from: i8) -> i64 {
        if self.rows == self.size {
            return 1;
        }
        let Some(column) = (from..self.size).find(|&column| self.is_safe(column)) else {
            return 0;
        };
        let (beside, below) = rayon::join(
            || self.solve_by_join(column + 1),
            || self.with_queen(column).solve_by_join(0),
        );
        beside + below
    }

    fn solve_by_scope(&self) -> i64 {
        if self.rows == self.size {
            return 1;
        }
        let mut parts = [0; 14];
        rayon::scope(|scope| {
            for (column, part) in (0..self.size).zip(&mut parts) {
                if self.is_safe(column) {
                    scope.spawn(move |_| *part = self.with_queen(column).solve_by_scope());
                }
            }
        });
        parts.iter().sum()
    }
}

extern "C" fn count_solutions(size: c_int) -> i64 {
    if variant_is(c"scope") {
        Board::new(size).solve_by_scope()
    } else {
        Board::new(size).solve_by_join(0)
    }
}

extern "C" fn count_nodes(parent: &UtsNode, first: c_int, end: c_int) -> i64 {
    if end - first == 1 {
        let mut child = UtsNode::default();
        uts_child(parent, first, &mut child);
        return match child.children {
            0 => 1,
            children => 1 + count_nodes(&child, 0, children),
        };
    }
    let middle = (first + end) / 2;
    let (lower, upper) =
        rayon::join(|| count_nodes(parent, first, middle), || count_nodes(parent, middle, end));
    lower + upper
}

/// Sums `count` sibling trees of `share` leaves each. Every tree gets a job of its own: a parallel
/// iterator would run most of them as a plain loop, which is another workload.
fn sum_siblings(first: i64, count: i64, share: i64) -> i64 {
    if count == 1 {
        return skynet(first, share);
    }
    let half = count / 2;
    let (lower, upper) = rayon::join(
        || sum_siblings(first, half, share),
        || sum_siblings(first + half * share, count - half, share),
    );
    lower + upper
}

extern "C" fn skynet(first: i64, leaves: i64) -> i64 {
    if leaves == 1 {
        return first;
    }
    sum_siblings(first, SKYNET_FANOUT, leaves / SKYNET_FANOUT)
}

extern "C" fn both(job: Job, left: Arg, right: Arg) {
    rayon::join(|| job(left), || job(right));
}

unsafe extern "C" fn increment(cells: *mut i32, count: c_int) {
    // SAFETY: the harness lends `count` cells for this call.
    let cells = unsafe { std::slice::from_raw_parts_mut(cells, count as usize) };
    cells.par_iter_mut().for_each(|cell| *cell += 1);
}

extern "C" fn for_each(count: i64, item: Item, arg: Arg) {
    (0..count as usize).into_par_iter().for_each(move |index| {
        item(index as i64, arg);
    });
}

unsafe extern "C" fn increment_with_grain(cells: *mut i32, count: c_int) {
    // SAFETY: the harness lends `count` cells for this call.
    let cells = unsafe { std::slice::from_raw_parts_mut(cells, count as usize) };
    cells.par_iter_mut().with_min_len(TUNED_GRAIN).for_each(|cell| *cell += 1);
}

extern "C" fn for_each_with_grain(count: i64, item: Item, arg: Arg) {
    (0..count as usize).into_par_iter().with_min_len(TUNED_GRAIN).for_each(move |index| {
        item(index as i64, arg);
    });
}

unsafe extern "C" fn sort(keys: *mut u64, count: usize, compare: Compare) {
    // SAFETY: the harness lends `count` keys for this call.
    let keys = unsafe { std::slice::from_raw_parts_mut(keys, count) };
    let order = |a: &u64, b: &u64| compare(a, b, Arg(std::ptr::null())).cmp(&0);
    if variant_is(c"unstable") {
        keys.par_sort_unstable_by(order);
    } else {
        keys.par_sort_by(order);
    }
}

extern "C" fn submit(count: i64) {
    submit_batch(count, |task| rayon::spawn(move || task.run()));
}

/// From outside the pool, `scope` hands its closure to a worker and waits, as `install` does.
extern "C" fn roundtrip() {
    rayon::scope(|_| count_task());
}

extern "C" fn start() {
    let mut builder = rayon::ThreadPoolBuilder::new().num_threads(workers());
    if workload_is(c"uts_t3") || workload_is(c"uts_t3l") {
        builder = builder.stack_size(DEEP_STACK);
    }
    builder.build_global().unwrap();
    roundtrip();
}

fn offer_forks_and_loops() {
    offer_fib(fib);
    offer_nqueens(count_solutions);
    offer_uts(count_nodes);
    offer_skynet(skynet);
    offer_matmul(both);
    let tuned = variant_is(c"grain");
    offer_increments(if tuned { increment_with_grain } else { increment });
    offer_loops(if tuned { for_each_with_grain } else { for_each });
    offer_nested(for_each);
    offer_sort(sort, !variant_is(c"unstable"));
}

fn main() {
    begin(c"outside scope unstable grain");
    offer_startup(start);
    offer_submit(submit);
    offer_roundtrip(roundtrip);
    // A worker that waits for the application threads would be lost to them.
    if variant_is(c"outside") || workload_is(c"shared_pool") {
        offer_forks_and_loops();
    } else {
        rayon::scope(|_| offer_forks_and_loops());
    }
    end()
}
