//! Tokio's multi-thread runtime.

mod server;

use peers::*;
use std::ffi::c_int;
use std::future::Future;
use std::pin::Pin;
use std::sync::OnceLock;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{mpsc, Semaphore};
use tokio::time::sleep;

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

fn runtime() -> &'static Runtime {
    RUNTIME.get().unwrap()
}

/// Runs the future on a worker, where spawning is cheapest, and waits for it.
fn on_worker<T: Send + 'static>(future: impl Future<Output = T> + Send + 'static) -> T {
    runtime().block_on(runtime().spawn(future)).unwrap()
}

extern "C" fn roundtrip() {
    on_worker(async { count_task() });
}

extern "C" fn start() {
    let built = Builder::new_multi_thread().worker_threads(workers()).enable_time().build();
    RUNTIME.set(built.unwrap()).unwrap();
    roundtrip();
}

extern "C" fn submit(count: i64) {
    submit_batch(count, |task| drop(runtime().spawn(async move { task.run() })));
}

/// Takes each permit before the spawn, so that no more than `limit` tasks ever exist.
async fn govern<F: Future<Output = ()> + Send + 'static>(
    count: i64,
    limit: c_int,
    body: fn() -> F,
) {
    let permits: &'static Semaphore = Box::leak(Box::new(Semaphore::new(limit as usize)));
    for _ in 0..count {
        let permit = permits.acquire().await.unwrap();
        tokio::spawn(async move {
            body().await;
            count_task();
            drop(permit);
        });
    }
    let _all = permits.acquire_many(limit as u32).await.unwrap();
}

extern "C" fn govern_waits(count: i64, limit: c_int) {
    on_worker(govern(count, limit, || sleep(Duration::from_millis(1))));
}

extern "C" fn govern_yields(count: i64, limit: c_int) {
    on_worker(govern(count, limit, tokio::task::yield_now));
}

extern "C" fn start_sleepers(count: i64) {
    for _ in 0..count {
        runtime().spawn(async {
            count_task();
            sleep(Duration::from_secs(SLEEPER_SECONDS)).await;
            count_task();
        });
    }
}

fn sum_children(first: i64, leaves: i64) -> Pin<Box<dyn Future<Output = i64> + Send>> {
    Box::pin(async move {
        let share = leaves / SKYNET_FANOUT;
        let children: [_; SKYNET_FANOUT as usize] = std::array::from_fn(|child| {
            let first = first + child as i64 * share;
            tokio::spawn(async move {
                match share {
                    1 => first,
                    _ => sum_children(first, share).await,
                }
            })
        });
        let mut sum = 0;
        for child in children {
            sum += child.await.unwrap();
        }
        sum
    })
}

extern "C" fn skynet(first: i64, leaves: i64) -> i64 {
    on_worker(sum_children(first, leaves))
}

extern "C" fn play(rounds: i64) -> i64 {
    on_worker(async move {
        let (serve, mut served) = mpsc::channel(1);
        let (answer, mut answered) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(ball) = served.recv().await {
                answer.send(ball + 1).await.unwrap();
            }
        });
        let mut ball = 0;
        for _ in 0..rounds {
            serve.send(ball).await.unwrap();
            ball = answered.recv().await.unwrap();
        }
        ball
    })
}

fn main() {
    begin(c"");
    offer_startup(start);
    offer_submit(submit);
    offer_roundtrip(roundtrip);
    offer_governor(govern_waits);
    offer_yield(govern_yields);
    offer_sleepers(start_sleepers);
    offer_skynet(skynet);
    offer_pingpong(play);
    server::offer_server(server::serve);
    end()
}
