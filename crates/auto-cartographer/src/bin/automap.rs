//! The command line.

fn main() -> std::process::ExitCode {
    auto_cartographer::automap()
}
