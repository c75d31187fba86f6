//! Logs to standard error, in the journal's own way when that is where it leads.

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

struct Line {
    /// The journal adds the time, and reads `<4>` as a priority.
    is_journal: bool,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N>
    for Line
{
    fn format_event(
        &self,
        context: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> std::fmt::Result {
        let mut fields = String::new();
        context.format_fields(Writer::new(&mut fields), event)?;
        let level = *event.metadata().level();
        let text = cartographer_core::base::text::clean_line(&fields);
        let priority = match level {
            Level::ERROR => 3,
            Level::WARN => 4,
            Level::INFO => 6,
            _ => 7,
        };
        if self.is_journal {
            writeln!(writer, "<{priority}>{text}")
        } else {
            writeln!(writer, "{:.0} {level:<5} {text}", jiff::Timestamp::now())
        }
    }
}

pub(super) fn start() {
    let level =
        std::env::var("AUTOMAP_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    let own =
        Targets::new().with_target("auto_cartographer", level).with_target("cartographer_engine", level);
    let format = Line { is_journal: std::env::var_os("JOURNAL_STREAM").is_some() };
    let layer = tracing_subscriber::fmt::layer()
        .event_format(format)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    let _ = tracing_subscriber::registry().with(layer).with(own).try_init();
}
