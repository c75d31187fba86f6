//! How full a session's context is.

use serde::{Deserialize, Serialize};

use crate::base::Settings;

const USUAL_WINDOW: u64 = 200_000;
pub(super) const LARGE_WINDOW: u64 = 1_000_000;

/// How full a context window is. All is 0 for a transcript that has given no token count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Fill {
    /// The tokens in the context.
    pub used: u64,
    /// The most that it can hold.
    pub window: u64,
    /// The first as a share of the second.
    pub percent: f64,
    /// Neither the transcript nor the settings state the window.
    pub estimated: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Gauge {
    used: u64,
    peak: u64,
    pub(super) stated_window: Option<u64>,
    pub(super) likely_window: Option<u64>,
    has_crossed: bool,
}

impl Gauge {
    pub(super) fn fill(&self, model: Option<&str>, settings: &Settings) -> Fill {
        if self.peak == 0 {
            return Fill::default();
        }
        let model = model.unwrap_or("").to_lowercase();
        let windows = &settings.sessions.windows;
        let by_model = windows
            .iter()
            .filter(|(name, _)| model.contains(&name.to_lowercase()))
            .max_by_key(|(name, _)| name.len());
        let is_possible = |size: &u64| self.peak <= *size;
        let configured = by_model.map(|(_, size)| size).or(windows.get("*")).copied().filter(is_possible);
        let known = self.stated_window.or(configured);
        let guessed = self.likely_window.into_iter().chain([USUAL_WINDOW, LARGE_WINDOW]).find(is_possible);
        let window = known.or(guessed).unwrap_or(self.peak);
        let percent = (1000.0 * self.used as f64 / window as f64).round() / 10.0;
        Fill { used: self.used, window, percent, estimated: known.is_none() }
    }

    /// Takes a count. Gives the fill if it has just crossed the threshold.
    pub(super) fn take(
        &mut self,
        tokens: u64,
        window: Option<u64>,
        model: Option<&str>,
        settings: &Settings,
    ) -> Option<Fill> {
        self.used = tokens;
        self.peak = self.peak.max(tokens);
        self.stated_window = window.or(self.stated_window);
        let fill = self.fill(model, settings);
        let is_full = fill.percent >= settings.sessions.threshold;
        // A guessed window that has just proved larger was never crossed.
        self.has_crossed &= is_full || !fill.estimated || self.used <= USUAL_WINDOW;
        (is_full && !std::mem::replace(&mut self.has_crossed, true)).then_some(fill)
    }

    pub(super) fn empty(&mut self) {
        self.used = 0;
        self.has_crossed = false;
    }
}
