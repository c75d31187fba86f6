//! Gives freed memory back to the system.

/// glibc keeps what a first scan freed, several times what the daemon needs, until it is asked.
pub(super) fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "there is no safe wrapper")]
    // SAFETY: they take no pointer, and may be called from any thread at any time.
    unsafe {
        // A fixed threshold also trims the heaps of threads that have ended.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
        libc::malloc_trim(0);
    }
}
