//! `automap review`: the terminal, and the one commit at the end.

mod question;
mod screen;
mod state;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use cartographer_core::base::text::count;
use cartographer_core::base::{Error, Explain, Result};
use cartographer_core::features::cards::Filter;
use cartographer_engine::Client;
use ratatui::crossterm::event::{self, Event, KeyEventKind};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;
use state::{Next, Review};

use crate::ui::output::{Exit, Output, has_terminal, say};
use crate::ui::recording::commit;

const REMEDY: &str = "use `automap list`, `promote` and `reject` instead";
/// After this long without a key, other commands and hooks get the catalog.
const IDLE: Duration = Duration::from_millis(250);

/// Restores the terminal on every way out.
struct Screen(ratatui::DefaultTerminal);

impl Screen {
    fn open() -> Result<Self> {
        ratatui::try_init().map(Self).explain("cannot set up the terminal", REMEDY)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.0.show_cursor();
        let _ = ratatui::try_restore();
    }
}

pub(crate) fn run(client: &mut Client, filter: Filter) -> Result<Exit> {
    if !has_terminal() {
        return Err(Error::usage("review needs a terminal", REMEDY));
    }
    let mut review = Review::open(client, filter)?;
    if review.cards.is_empty() {
        say!("There is nothing to review.");
        return Ok(Exit::Success);
    }
    let signals =
        Signals::new([SIGTERM, SIGINT, SIGHUP, SIGQUIT]).explain("cannot handle signals", REMEDY)?;
    let interrupted = Arc::new(AtomicBool::new(false));
    let (on_screen, left_screen) = mpsc::channel();
    let flag = interrupted.clone();
    std::thread::spawn(move || await_signal(signals, &flag, &left_screen));
    let result = converse(&mut review, &interrupted);
    drop(on_screen);
    // Each verdict was safe in the outbox from the moment of its key.
    let given = review.given.len();
    let left = review.cards.len() + review.remaining;
    let has_recorded = review.has_recorded;
    say!("{} given; {} left.", count(given, "verdict"), count(left, "card"));
    if has_recorded {
        commit(client, Output { json: false });
    }
    result.map(|()| Exit::Success)
}

/// On a terminal that has been closed, reading a key never returns, so the process is ended
/// from here. The verdicts wait in the outbox.
fn await_signal(mut signals: Signals, interrupted: &AtomicBool, left_screen: &mpsc::Receiver<()>) {
    let signal = signals.forever().next();
    interrupted.store(true, Ordering::Relaxed);
    if signal == Some(SIGHUP) && left_screen.recv_timeout(8 * IDLE) == Err(mpsc::RecvTimeoutError::Timeout) {
        std::process::exit(1);
    }
}

fn converse(review: &mut Review<'_>, interrupted: &AtomicBool) -> Result<()> {
    let mut terminal = Screen::open()?;
    loop {
        terminal.0.draw(|frame| screen::draw(frame, review)).explain("cannot draw", REMEDY)?;
        while !event::poll(IDLE).explain("cannot read the keyboard", REMEDY)? {
            review.client.release();
            if interrupted.load(Ordering::Relaxed) {
                return Ok(());
            }
        }
        let Event::Key(key) = event::read().explain("cannot read the keyboard", REMEDY)? else { continue };
        match if key.kind == KeyEventKind::Release { Next::Stay } else { review.press(key) } {
            Next::Stay => {}
            Next::Quit => return Ok(()),
            Next::Edit => {
                drop(terminal);
                review.edit_and_promote();
                terminal = Screen::open()?;
            }
        }
    }
}
