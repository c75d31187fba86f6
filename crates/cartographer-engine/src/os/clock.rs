//! The time by which ages and expiries are judged, which a test can fix. Time limits use the real clock.

use jiff::Timestamp;

/// The present, or the time in `AUTOMAP_NOW`, which tests and previews of expiry set.
pub fn now() -> Timestamp {
    std::env::var("AUTOMAP_NOW").ok().and_then(|fixed| fixed.parse().ok()).unwrap_or_else(Timestamp::now)
}

pub(crate) fn modified(metadata: &std::fs::Metadata) -> Timestamp {
    metadata.modified().ok().and_then(|time| time.try_into().ok()).unwrap_or_default()
}
