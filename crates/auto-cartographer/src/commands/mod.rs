//! The commands. Each has one file or folder, with its help, its arguments and its handler.

mod ack;
mod add;
mod alerts;
mod allow;
mod check;
mod completions;
mod cycle;
mod daemon;
mod demo;
mod doctor;
mod documents;
mod export;
mod extract;
mod guards;
mod help;
pub(crate) mod hook;
mod identity;
mod import;
mod init;
mod keep;
mod lace;
mod list;
mod log;
mod man;
mod map;
mod mcp;
mod memory;
mod once;
pub(crate) mod overview;
mod promote;
mod propose;
mod reject;
mod repeats;
mod review;
mod roster;
mod rotations;
mod rules;
mod scan;
mod search;
mod settings;
mod setup;
mod sheet;
mod show;
mod sift;
mod skip;
mod snooze;
mod status;
mod story;
mod sync;
mod undo;
mod verify;

use cartographer_core::base::Result;
use clap::Subcommand;

use crate::ui::connect::Context;
use crate::ui::output::Exit;

/// Where a command stands in the help.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
pub(crate) enum Group {
    #[strum(to_string = "Commands")]
    Everyday,
    #[strum(to_string = "Cards and facts")]
    Cards,
    #[strum(to_string = "This machine")]
    Station,
    #[strum(to_string = "A fleet of agents")]
    Fleet,
    #[strum(to_string = "When something is wrong")]
    Trouble,
}

trait Run {
    const GROUP: Group;

    fn run(self, context: &mut Context) -> Result<Exit>;
}

macro_rules! commands {
    ($($name:ident($arguments:ty),)*) => {
        #[derive(Subcommand)]
        #[expect(clippy::large_enum_variant, reason = "a process has one")]
        pub(crate) enum Command { $($name($arguments),)* }

        impl Command {
            /// In the order of the variants.
            pub(crate) const GROUPS: &[Group] = &[$(<$arguments>::GROUP),*];

            pub(crate) fn run(self, context: &mut Context) -> Result<Exit> {
                match self { $(Self::$name(arguments) => arguments.run(context),)* }
            }
        }
    };
}

commands! {
    Setup(setup::SetupArgs),
    Review(review::ReviewArgs),
    Keep(keep::KeepArgs),
    Allow(allow::AllowArgs),
    Guards(guards::GuardsArgs),
    Import(import::ImportArgs),
    Repeats(repeats::RepeatsArgs),
    Search(search::SearchArgs),
    Undo(undo::UndoArgs),
    Doctor(doctor::DoctorArgs),
    Help(help::HelpArgs),
    List(list::ListArgs),
    Show(show::ShowArgs),
    Add(add::AddArgs),
    Promote(promote::PromoteArgs),
    Reject(reject::RejectArgs),
    Skip(skip::SkipArgs),
    Memory(memory::MemoryArgs),
    Sift(sift::SiftArgs),
    Propose(propose::ProposeArgs),
    Check(check::CheckArgs),
    Export(export::ExportArgs),
    Status(status::StatusArgs),
    Alerts(alerts::AlertsArgs),
    Ack(ack::AckArgs),
    Snooze(snooze::SnoozeArgs),
    Log(log::LogArgs),
    Scan(scan::ScanArgs),
    Settings(settings::SettingsArgs),
    Hook(hook::HookArgs),
    Mcp(mcp::McpArgs),
    Daemon(daemon::DaemonArgs),
    Completions(completions::CompletionsArgs),
    Man(man::ManArgs),
    Demo(demo::DemoArgs),
    Init(init::InitArgs),
    Map(map::MapArgs),
    Sync(sync::SyncArgs),
    Story(story::StoryArgs),
    Lace(lace::LaceArgs),
    Sheet(sheet::SheetArgs),
    Identity(identity::IdentityArgs),
    Rotations(rotations::RotationsArgs),
    Roster(roster::RosterArgs),
    Once(once::OnceArgs),
    Cycle(cycle::CycleArgs),
    Verify(verify::VerifyArgs),
    Documents(documents::DocumentsArgs),
    Extract(extract::ExtractArgs),
    Rules(rules::RulesArgs),
}
