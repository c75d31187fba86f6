//! Has the readers work while the user watches.

use cartographer_core::base::Result;
use cartographer_core::base::preset::ReaderCommand;
use cartographer_core::base::text::count;
use cartographer_core::features::reader::{Receipt, Task};
use cartographer_engine::{Bounds, Client, Reading, StartedBy, sift};
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{Output, remark};

pub(crate) fn summary(receipt: &Receipt) -> String {
    let taken = receipt.accepted.len();
    match receipt.task.unwrap_or(Task::Notice) {
        Task::Notice => {
            format!("Read {}, and took {}.", count(receipt.prompts, "prompt"), count(taken, "signal"))
        }
        Task::Gather => format!("Gathered {} into rules.", count(receipt.items, "point")),
        Task::Guard => format!("Tried {} for {}.", count(taken, "guard"), count(receipt.items, "rule")),
        Task::Review => format!(
            "Reviewed the stops for {}, and kept {}.",
            count(receipt.items, "rule"),
            count(taken, "guard")
        ),
        Task::Roster => "Read the bylines; `automap roster` has what it proposes.".to_owned(),
        Task::Documents => {
            format!("Found {} in {}.", count(taken, "standing rule"), count(receipt.items, "passage"))
        }
    }
}

/// On a terminal there is a bar, and elsewhere a line for each batch.
pub(crate) fn read(client: &mut Client, bounds: Bounds<'_>, out: Output) -> Result<()> {
    let readers = ReaderCommand::all(&client.home().settings.reader);
    let is_any = readers.iter().any(|reader| reader.agents.is_empty());
    let agents = readers.into_iter().filter(|_| !is_any).flat_map(|reader| reader.agents).collect();
    let style = ProgressStyle::with_template("{bar:24} {pos} of {len} prompts  {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(client.backlog(agents)?.prompts as u64).with_style(style);
    let done = sift(client, StartedBy::User, bounds, |reading| match reading {
        Reading::Waiting => {
            remark("The reader is at work for the daemon or another command. Waiting for it.")
        }
        Reading::Starting(login) => bar.suspend(|| out.tell(login)),
        Reading::Answered(receipt) if bar.is_hidden() => {
            out.tell(&summary(receipt));
            receipt.refused.iter().for_each(|reason| remark(&format!("Refused {reason}.")));
        }
        Reading::Answered(receipt) => {
            bar.inc(receipt.prompts as u64);
            bar.set_message(summary(receipt));
        }
        Reading::Failed(cause) => bar.suspend(|| remark(&format!("A batch goes to the back: {cause}."))),
    });
    bar.finish_and_clear();
    done
}
