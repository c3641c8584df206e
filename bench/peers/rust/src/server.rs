//! Tokio on the server workloads, with a task for each connection. A job never runs on a thread
//! that polls tasks: it goes to `block_in_place`, to `spawn_blocking`, or to Rayon for a loop.
//! `server.h` describes the protocol.

use peers::{workers, workload_is};
use rayon::prelude::*;
use std::io::ErrorKind;
use std::os::fd::FromRawFd;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::{block_in_place, spawn_blocking};

const LISTENER: i32 = 3;
const JOB_REQUEST: u64 = 0;
const JOB_SLICES: i64 = 500;

unsafe extern "C" {
    safe fn job_slice(index: i64) -> u64;
    safe fn job_serially() -> u64;
    pub safe fn offer_server(serve: extern "C" fn());
}

async fn job() -> u64 {
    if workload_is(c"server_inline") {
        return block_in_place(|| job_serially());
    }
    if workload_is(c"server_task") {
        return spawn_blocking(|| job_serially()).await.unwrap();
    }
    let (sender, sum) = oneshot::channel();
    rayon::spawn(move || {
        let slices = (0..JOB_SLICES).into_par_iter().map(|index| job_slice(index));
        sender.send(slices.reduce(|| 0, u64::wrapping_add)).unwrap();
    });
    sum.await.unwrap()
}

async fn converse(mut client: TcpStream) {
    let mut bytes = [0; 8];
    while client.read_exact(&mut bytes).await.is_ok() {
        let answer = match u64::from_ne_bytes(bytes) {
            JOB_REQUEST => job().await,
            word => !word,
        };
        client.write_all(&answer.to_ne_bytes()).await.unwrap();
    }
}

async fn accept_clients() {
    // SAFETY: the process inherits this socket, and nothing else in it uses the descriptor.
    let inherited = unsafe { std::net::TcpListener::from_raw_fd(LISTENER) };
    inherited.set_nonblocking(true).unwrap();
    let listener = TcpListener::from_std(inherited).unwrap();
    loop {
        match listener.accept().await {
            Err(error) if error.kind() == ErrorKind::InvalidInput => return,
            accepted => tokio::spawn(converse(accepted.unwrap().0)),
        };
    }
}

/// The runtime is its own, so that the other workloads do not pay for the I/O driver.
pub extern "C" fn serve() {
    if workload_is(c"server_loop") {
        rayon::ThreadPoolBuilder::new().num_threads(workers()).build_global().unwrap();
    }
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(workers()).enable_io().build().unwrap().block_on(accept_clients());
}
