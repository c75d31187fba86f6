//! The command line.

/// A command without the daemon spends a fifth of its time in the C library's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    auto_cartographer::automap()
}
