//! The requests that the service takes, and their form on the socket: one JSON line each way.

use cartographer_core::base::{Error, Explain, Id, Result};
use cartographer_core::catalog::Use;
use cartographer_core::features::authors::DocumentView;
use cartographer_core::features::cards::{CardDetail, CardView, Filter, RepeatView};
use cartographer_core::features::facts::{FactView, Skip};
use cartographer_core::features::intake::WrittenRule;
use cartographer_core::features::portrait::Identity;
use cartographer_core::features::reader::{Answer, Backlog, Batch, Finding, Receipt, Wanted};
use cartographer_core::features::rotations::Rotations;
use cartographer_core::model::alert::Alert;
use cartographer_core::model::cycle::{CycleView, Move};
use cartographer_core::model::ledger::{Intent, Plan, Via};
use cartographer_core::model::project::Project;
use cartographer_core::views::briefing::{Check, Story};
use cartographer_core::views::imported::Imported;
use cartographer_core::views::map::FleetMap;
use cartographer_core::views::overview::Overview;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::os::progress::Progress;
use crate::parts::commit::Proposed;
use crate::parts::memory_folder::{Breach, Compaction};
use crate::parts::queries::{NewCard, Selection};
use crate::parts::remote::Contact;
use crate::parts::search::{Hit, Query};

const VERSION: u32 = 1;
pub(crate) const VERSION_REMEDY: &str = "restart the daemon, so that it is the same version as the CLI";
/// A longer request is refused.
pub const MAX_REQUEST_BYTES: usize = 4 << 20;
/// The daemon answers this one itself, off the service's thread, since a fetch may take long.
pub const TEST_FETCH: &str = r#"{"version":1,"request":"test_fetch"}"#;

/// Gives the list of requests to the macro `$declare`, so that both ends are made from the one list.
macro_rules! with_requests {
    ($declare:ident) => {
        $declare! {
            /// `true` starts a pass over all sources; `false` goes on with it.
            pub(crate) fn scan(is_start: bool) -> Progress;
            /// Redraws the map, and gives it.
            pub fn map() -> FleetMap;
            /// The first `limit` cards that `filter` picks.
            pub fn list(filter: Filter, limit: Option<usize>) -> Selection;
            /// One card, with the lines around its quote.
            pub fn show(id: String) -> CardDetail;
            /// Stages a card that no source holds.
            pub fn add(card: NewCard, station: String) -> CardView;
            /// Gives a verdict. Once this returns, the operation is in the outbox and cannot be lost.
            pub fn record(intent: Intent, station: String, via: Via, dry_run: bool) -> Plan;
            /// What the CLI should commit.
            pub(crate) fn propose_commit() -> Proposed;
            /// The CLI says how its commit went, and the renders catch up.
            pub(crate) fn committed(refusal: Option<String>) -> ();
            /// The CLI says how its push went.
            pub(crate) fn pushed(refusal: Option<String>) -> ();
            /// The CLI says how its fetch or heartbeat went.
            pub(crate) fn contacted(contact: Contact) -> ();
            /// Acknowledges alerts, or with `until` snoozes them.
            pub fn silence(ids: Vec<String>, until: Option<Timestamp>) -> Vec<Alert>;
            /// Every fact that was ever promoted, those in force first.
            pub fn facts() -> Vec<FactView>;
            /// A fact with the text of its file. With `how`, an agent is using it, so it must be in force.
            pub fn fact(id: String, how: Option<Use>) -> (FactView, String);
            /// What the operator has decided against for now.
            pub fn skips() -> Vec<Skip>;
            /// Ranks the memory index by use, and shortens its lines.
            pub fn compact() -> Compaction;
            /// The ledger and memory files that changed without an operation.
            pub fn verify() -> Vec<Breach>;
            /// Ends the breaches that `names` pick, or all, by accepting or by restoring each.
            pub fn repair(names: Vec<String>, accept: bool, station: String, via: Via) -> Vec<Breach>;
            /// The current documents.
            pub fn documents() -> Vec<DocumentView>;
            /// Searches facts, documents and cards.
            pub fn search(query: Query) -> Vec<Hit>;
            /// A crew member's briefing, or with `since` what has changed since the one with that stamp.
            pub fn story(crew: String, project: Option<String>, budget: usize, since: Option<String>) -> Story;
            /// A crew member's fifteen checks.
            pub(crate) fn checks(crew: String) -> Vec<Check>;
            /// Takes answers to those, and gives the yield that they make.
            pub(crate) fn answer_checks(crew: String, given: cartographer_core::views::briefing::Answers) -> cartographer_core::model::progress::Progress;
            /// What a reader has proposed.
            pub fn proposed_roster() -> Option<cartographer_core::catalog::ProposedRoster>;
            /// This station's verdicts that the upstream lacks, each with its path.
            pub(crate) fn unpushed() -> Proposed;
            /// The stem of a file name for a draft handoff, and its text.
            pub fn sheet(crew: String) -> (String, String);
            /// What has been said in more than one session or document, most often first.
            pub fn repeats() -> Vec<RepeatView>;
            /// The next question for a reader. It changes nothing.
            pub fn next_batch(wanted: Wanted) -> Batch;
            /// The unread prompts, of these agents if any are named.
            pub fn backlog(agents: Vec<String>) -> Backlog;
            /// Takes all the written rules of a project, or the user's own.
            pub fn import(project: Option<Project>, rules: Vec<WrittenRule>) -> ();
            /// What has come of the written rules of a project and the user's own, or of all.
            pub fn imported(project: Option<Project>) -> Imported;
            /// The projects that prompts were typed in.
            pub fn projects() -> Vec<Project>;
            /// Whether it is paying off.
            pub fn overview() -> Overview;
            /// Takes a reader's answer to a batch.
            pub fn take_answer(answer: Answer) -> Receipt;
            /// Takes what an agent heard the operator say in a live session.
            pub fn propose(finding: Finding, project: Project, station: String) -> CardView;
            /// The reader's command has been run.
            pub(crate) fn reader_ran(attempt: cartographer_core::catalog::Attempt, failed_on: Option<String>) -> ();
            /// Whether the daemon may now give this reader this batch.
            pub(crate) fn is_batch_due(reader: String, batch: String) -> bool;
            /// Has the prompts that readers failed on tried as if they were new.
            pub fn retry_prompts() -> ();

            /// Brings the files that hooks read up to date, with a story for this crew member.
            pub(crate) fn prepare_hooks(crew: String) -> ();
            /// How close a model finds each fact to a prompt, in a daemon that has one.
            pub fn closeness(prompt: String) -> Vec<(cartographer_core::base::Id, f32)>;
            /// Scores the compactions and handoffs of one crew member, or of all.
            pub fn rotations(crew: Option<String>) -> Rotations;
            /// Makes a move in a cycle, and says where that leaves it.
            pub(crate) fn step(name: String, crew: String, wanted: Move) -> (CycleView, Option<cartographer_core::model::progress::Progress>);
            /// Who a crew member is now.
            pub fn identity(crew: String) -> Identity;
            /// What the operator might want to change in memory.
            pub fn audit() -> Vec<cartographer_core::features::audit::Finding>;
        }
    };
}
pub(crate) use with_requests;

macro_rules! declare_requests {
    ($($(#[$doc:meta])* $visibility:vis fn $name:ident($($argument:ident: $type:ty),*) -> $reply:ty;)*) => {
        #[derive(Serialize, Deserialize)]
        #[expect(non_camel_case_types, reason = "each is named after its method")]
        pub(crate) enum Request {
            $($name { $($argument: $type),* },)*
        }

        /// What answers the requests.
        pub(crate) trait Handler {
            fn circumstances(&self) -> Circumstances;
            $($(#[$doc])* fn $name(&mut self, $($argument: $type),*) -> Result<$reply>;)*
        }

        fn dispatch(handler: &mut impl Handler, request: Request) -> Vec<u8> {
            match request {
                $(Request::$name { $($argument),* } => respond(handler.$name($($argument),*), handler.circumstances()),)*
            }
        }
    };
}
with_requests!(declare_requests);

impl Request {
    /// Whether it may put an operation into the outbox, which its sender then has to commit.
    pub(crate) fn may_give_verdict(&self) -> bool {
        matches!(self, Self::record { dry_run: false, .. } | Self::repair { .. })
    }

    pub(crate) fn line(&self) -> Result<String> {
        let line = serde_json::to_string(&Envelope { version: VERSION, request: self })
            .explain("cannot send the request", "use paths that are valid UTF-8")?;
        if line.len() > MAX_REQUEST_BYTES { Err(too_large()) } else { Ok(line) }
    }

    /// Whether it may be sent again when its answer was lost. A second undo would go further back.
    pub(crate) fn is_repeatable(&self) -> bool {
        !matches!(
            self,
            Self::record { intent: Intent::Undo { .. }, .. } | Self::step { wanted: Move::Done { .. }, .. }
        )
    }
}

/// The error for a request above [`MAX_REQUEST_BYTES`].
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

/// Answers one request line.
pub(crate) fn answer(handler: &mut impl Handler, line: &[u8]) -> Vec<u8> {
    let refuse = |message: String| encode::<()>(Err(Error::new(message, VERSION_REMEDY)));
    match serde_json::from_slice::<Envelope<serde::de::IgnoredAny>>(line) {
        Ok(Envelope { version, .. }) if version != VERSION => {
            refuse(format!("the daemon speaks protocol {VERSION}, and the request {version}"))
        }
        _ => match serde_json::from_slice::<Envelope<Request>>(line) {
            Ok(envelope) => dispatch(handler, envelope.request),
            Err(cause) => refuse(cartographer_core::base::text::shorten(
                &cartographer_core::base::text::clean_line(&format!(
                    "the request is not understood: {cause}"
                )),
                200,
            )),
        },
    }
}
