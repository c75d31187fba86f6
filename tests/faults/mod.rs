//! Crashes, damage, hostile input and stored data from earlier releases.

mod crashes;
mod delivery;
mod formats;
mod hooks;
mod hostile;
mod integrity;
mod machine;
