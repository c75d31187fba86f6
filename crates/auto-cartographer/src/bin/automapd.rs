//! The daemon.

fn main() -> std::process::ExitCode {
    auto_cartographer::automapd()
}
