//! Takes requests from the socket to the owner, and its answers back.

use std::time::Duration;

use cartographer_engine::service::protocol::{MAX_REQUEST_BYTES, TEST_FETCH, encode, too_large};
use cartographer_engine::{Contact, Home, fetch};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::{Inbox, Message};

/// A client that stalls must not keep its buffer for ever.
const CLIENT_LIMIT: Duration = Duration::from_secs(30);

pub(super) async fn serve(socket: UnixListener, inbox: Inbox, home: watch::Receiver<Home>) {
    loop {
        match socket.accept().await {
            Ok((stream, _)) => drop(tokio::spawn(converse(stream, inbox.clone(), home.clone()))),
            Err(error) => {
                tracing::warn!("cannot accept a connection: {error}");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

async fn converse(mut stream: UnixStream, inbox: Inbox, home: watch::Receiver<Home>) -> Option<()> {
    let mut request = Vec::new();
    timeout(
        CLIENT_LIMIT,
        BufReader::new((&mut stream).take(MAX_REQUEST_BYTES as u64 + 2)).read_until(b'\n', &mut request),
    )
    .await
    .ok()?
    .ok()?;
    let response = match request.strip_suffix(b"\n") {
        None if request.len() > MAX_REQUEST_BYTES => encode::<()>(Err(too_large())),
        None => return None,
        Some(line) if line == TEST_FETCH.as_bytes() => {
            let home = home.borrow().clone();
            encode::<Contact>(Ok(tokio::task::spawn_blocking(move || fetch(&home)).await.ok()?))
        }
        Some(_) => {
            let (reply, answer) = oneshot::channel();
            inbox.send(Message::Request(request, reply)).ok()?;
            answer.await.ok()?
        }
    };
    timeout(CLIENT_LIMIT, stream.write_all(&response)).await.ok()?.ok()
}
