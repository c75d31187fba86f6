//! The progress bar of a long read. It shows only at a terminal.

use cartographer_engine::Waiting;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::ui::output::remark;

fn note(waiting: Waiting) -> String {
    let Waiting::ForDaemon(pid) = waiting else {
        return "note: waiting for another automap command to finish with the catalog".into();
    };
    let or_kill = pid.map(|pid| format!(", or end it with `kill -KILL {pid}`")).unwrap_or_default();
    format!(
        "note: waiting for the daemon, which has not answered yet\n  fix: if this lasts, run `systemctl --user restart automapd`{or_kill}"
    )
}

pub(crate) fn display() -> impl FnMut(Waiting) {
    let mut bar: Option<(&str, ProgressBar)> = None;
    let mut has_told = false;
    move |waiting| {
        let Waiting::ForReading(progress) = waiting else {
            if !std::mem::replace(&mut has_told, true) {
                remark(&note(waiting));
            }
            return;
        };
        let stages = [
            ("Reading commits", progress.commits),
            ("Reading transcripts", progress.transcripts),
            ("Indexing", progress.to_index),
        ];
        let stage = stages.into_iter().find(|(_, left)| *left > 0);
        bar.take_if(|(shown, _)| stage.is_none_or(|(name, _)| name != *shown));
        if let Some((name, left)) = stage {
            let style =
                ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} ({eta} left; Ctrl-C is safe)")
                    .unwrap_or_else(|_| ProgressStyle::default_bar());
            let (_, bar) = bar.get_or_insert_with(|| {
                (
                    name,
                    ProgressBar::new(0)
                        .with_style(style)
                        .with_message(name)
                        .with_finish(ProgressFinish::AndClear),
                )
            });
            let length = bar.length().unwrap_or(0).max(left as u64);
            bar.set_length(length);
            bar.set_position(length - left as u64);
        }
    }
}
