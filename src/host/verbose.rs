//! `--verbose`: prints what the host does to stderr.

/// Prints this process's diagnostics from now on.
pub fn enable() {
    tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_writer(std::io::stderr).init();
}
