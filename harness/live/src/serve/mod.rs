//! An AWS endpoint that enforces IAM in front of an emulator, for any client.

mod answer;
mod decode;
mod journal;
mod record;
mod upstream;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use seatrial_provision::guard::{Guard, GuardSettings};
use seatrial_provision::port::{Call, Location, PortError};
use tokio::net::TcpListener;

use crate::{BackendError, Endpoint};
use answer::Fault;
use decode::Protocol;
pub use journal::Journal;
use record::{Entry, Outcome};

/// Far more than any call to these services carries.
const LARGEST_BODY: usize = 4 << 20;

/// Serves until Ctrl-C or SIGTERM. It checks no signature, so it listens on loopback only.
pub fn until_stopped(
    address: SocketAddr,
    upstream: Endpoint,
    settings: GuardSettings,
    journal: Journal,
) -> Result<(), BackendError> {
    if !address.ip().is_loopback() {
        return Err(BackendError::new(format!("{} is not a loopback address", address.ip())));
    }
    let cannot_listen = |error| BackendError::new(format!("cannot listen on {address}: {error}"));
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_listen)?.block_on(async {
        let account = upstream.account().await.map_err(BackendError::doing("ask the emulator for its account"))?;
        let stop = stop_signal().map_err(cannot_listen)?;
        let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        journal.say(&format!("listening on http://{address} for account {account}, in front of {}", upstream.url()));
        let gate = Arc::new(Gate { upstream, account, settings, guards: Mutex::default(), journal });
        let ended = tokio::select! {
            never = accept(&listener, &gate) => match never {},
            () = stop => Ok(()),
            why = gate.journal.broken() => Err(BackendError::new(why)),
        };
        gate.journal.say(&gate.journal.summary());
        ended
    })
}

/// The signals are caught from the call on, not only once it is awaited.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

async fn accept(listener: &TcpListener, gate: &Arc<Gate>) -> Infallible {
    loop {
        // It fails for one client's reset, or until a descriptor is free again.
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let gate = gate.clone();
        let service = service_fn(move |request| {
            // A task of its own, so that a call is recorded even if its client hangs up.
            let gate = gate.clone();
            tokio::spawn(async move { gate.serve(request).await.map(Full::new) })
        });
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

struct Gate {
    upstream: Endpoint,
    account: String,
    settings: GuardSettings,
    /// By region.
    guards: Mutex<BTreeMap<String, Arc<Guard>>>,
    journal: Journal,
}

impl Gate {
    async fn serve(&self, request: Request<Incoming>) -> Response<Bytes> {
        let protocol = Protocol::of(request.headers());
        let mut entry = Entry::default();
        let answer = self.pass(request, &mut entry).await.unwrap_or_else(|fault| {
            let answer = fault.answer(protocol);
            entry.message = Some(fault.message);
            answer
        });
        entry.status = answer.status().as_u16();
        self.journal.add(&entry);
        answer
    }

    /// Fills in the entry as far as the call gets.
    async fn pass(&self, request: Request<Incoming>, entry: &mut Entry) -> Result<Response<Bytes>, Fault> {
        let (head, body) = request.into_parts();
        let body = Limited::new(body, LARGEST_BODY).collect().await;
        let body = body.map_err(|error| Fault::unjudged(format!("cannot read the request: {error}")))?.to_bytes();
        let decoded = decode::decode(&head, &body).map_err(Fault::unjudged)?;

        let params = || decoded.params.clone();
        let call = Call::new(decoded.service, &decoded.operation, &params);
        let (recorded, answer) = self.guard(&decoded.region).examine(&call).await;
        entry.judged(&decoded.region, recorded, &answer);
        answer?;

        let request = upstream::request(self.upstream.url(), &self.account, &head, &decoded, body);
        let answer =
            self.upstream.send(decoded.service, request.map_err(|error| Fault::unjudged(error.to_string()))?).await;
        Ok(upstream::answer(answer.inspect_err(|_| entry.outcome = Outcome::Failed).map_err(PortError::Transport)?))
    }

    fn guard(&self, region: &str) -> Arc<Guard> {
        let new = || {
            let location = Location { account: self.account.clone(), region: region.to_owned() };
            Guard::new(self.settings.clone(), self.upstream.ports(&location))
        };
        self.guards.lock().entry(region.to_owned()).or_insert_with(new).clone()
    }
}
