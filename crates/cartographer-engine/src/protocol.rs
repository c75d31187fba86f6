//! The requests that the service takes, and their form on the socket: one JSON line each way.

use cartographer_core::alert::Alert;
use cartographer_core::atlas::Use;
use cartographer_core::briefing::{Check, Skip, Story};
use cartographer_core::cards::{CardDetail, CardView, Filter};
use cartographer_core::fleet::FleetMap;
use cartographer_core::ledger::{Intent, Plan, Via};
use cartographer_core::memory::FactView;
use cartographer_core::{DocumentView, Error, Explain, Id, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::repo::{Contact, Proposed};
use crate::{Breach, Client, Compaction, Hit, HookCall, NewCard, Progress, Query, Selection, Service};

const VERSION: u32 = 1;
pub(crate) const VERSION_REMEDY: &str = "restart the daemon, so that it is the same version as the CLI";
pub const MAX_REQUEST_BYTES: usize = 4 << 20;
/// The daemon answers this one itself, off the service's thread, since a fetch may take long.
pub const TEST_FETCH: &str = r#"{"version":1,"request":"test_fetch"}"#;

/// Each line declares a request, the service's method that answers it, and the client's that sends it.
macro_rules! requests {
    ($($visibility:vis fn $name:ident($($argument:ident: $type:ty),*) -> $reply:ty;)*) => {
        #[derive(Serialize, Deserialize)]
        #[expect(non_camel_case_types, reason = "each is named after its method")]
        pub(crate) enum Request { $($name { $($argument: $type),* },)* }

        impl Service {
            fn dispatch(&mut self, request: Request) -> Vec<u8> {
                match request { $(Request::$name { $($argument),* } => {
                    let result: Result<$reply> = self.$name($($argument),*);
                    respond(result, Circumstances { unread: self.progress(), settings: Some(self.home().settings_digest), fault: self.grave_fault() })
                })* }
            }
        }

        impl Client {$(
            $visibility fn $name(&mut self, $($argument: $type),*) -> Result<$reply> {
                self.exchange(&Request::$name { $($argument),* })
            }
        )*}
    };
}

requests! {
    pub(crate) fn scan(is_start: bool) -> Progress;
    pub fn map() -> FleetMap;
    pub fn list(filter: Filter, limit: Option<usize>) -> Selection;
    pub fn show(id: String) -> CardDetail;
    pub fn add(card: NewCard, station: String) -> CardView;
    pub fn record(intent: Intent, station: String, via: Via, dry_run: bool) -> Plan;
    pub(crate) fn propose_commit() -> Proposed;
    pub(crate) fn committed(refusal: Option<String>) -> ();
    pub(crate) fn contacted(contact: Contact) -> ();
    pub fn silence(ids: Vec<String>, until: Option<Timestamp>) -> Vec<Alert>;
    pub fn facts() -> Vec<FactView>;
    pub fn fact(id: String, how: Option<Use>) -> (FactView, String);
    pub fn skips() -> Vec<Skip>;
    pub fn compact() -> Compaction;
    pub fn verify() -> Vec<Breach>;
    pub fn repair(names: Vec<String>, accept: bool, station: String, via: Via) -> Vec<Breach>;
    pub fn documents() -> Vec<DocumentView>;
    pub fn search(query: Query) -> Vec<Hit>;
    pub fn story(crew: String, project: Option<String>, budget: usize, since: Option<String>) -> Story;
    pub fn lace(crew: String) -> Vec<Check>;
    pub fn sheet(crew: String) -> (String, String);
    pub fn hook(call: HookCall) -> Option<String>;
}

impl Request {
    pub(crate) fn line(&self) -> Result<String> {
        let line = serde_json::to_string(&Envelope { version: VERSION, request: self })
            .explain("cannot send the request", "use paths that are valid UTF-8")?;
        if line.len() > MAX_REQUEST_BYTES { Err(too_large()) } else { Ok(line) }
    }

    /// Whether it may be sent again when its answer was lost. A second undo would go further back.
    pub(crate) fn is_repeatable(&self) -> bool {
        !matches!(self, Self::record { intent: Intent::Undo { .. }, .. })
    }
}

pub fn too_large() -> Error {
    Error::new("the request is larger than the limit of 4 MiB", "give fewer cards or less text at a time")
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: u32,
    request: T,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Response<T> {
    version: u32,
    pub(crate) circumstances: Circumstances,
    pub(crate) result: Result<T>,
}

/// What may make an answer less than the whole truth.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Circumstances {
    pub(crate) unread: Progress,
    /// A digest of the settings that it was given under.
    pub(crate) settings: Option<Id>,
    pub(crate) fault: Option<Alert>,
}

/// A response that the service has no part in.
pub fn encode<T: Serialize>(result: Result<T>) -> Vec<u8> {
    respond(result, Circumstances::default())
}

fn respond<T: Serialize>(result: Result<T>, circumstances: Circumstances) -> Vec<u8> {
    let mut line =
        serde_json::to_vec(&Response { version: VERSION, circumstances, result }).unwrap_or_default();
    line.push(b'\n');
    line
}

impl Service {
    /// Answers one request line.
    pub fn answer(&mut self, line: &[u8]) -> Vec<u8> {
        let refuse = |message: String| encode::<()>(Err(Error::new(message, VERSION_REMEDY)));
        match serde_json::from_slice::<Envelope<serde::de::IgnoredAny>>(line) {
            Ok(Envelope { version, .. }) if version != VERSION => {
                refuse(format!("the daemon speaks protocol {VERSION}, and the request {version}"))
            }
            _ => match serde_json::from_slice::<Envelope<Request>>(line) {
                Ok(envelope) => self.dispatch(envelope.request),
                Err(cause) => refuse(cartographer_core::text::shorten(
                    &cartographer_core::text::clean_line(&format!("the request is not understood: {cause}")),
                    200,
                )),
            },
        }
    }
}
