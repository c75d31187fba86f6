//! The daemon.

fn main() -> std::process::ExitCode {
    auto_cartographer::automapd()
}

/// The C library's allocator keeps what a first scan has freed, which doubles the daemon's size.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
