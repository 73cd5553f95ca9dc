//! Rebuilds when an embedded file is added or removed, which `include_dir!` cannot see.

fn main() {
    for folder in ["adapters", "demo", "loops-catalog", "web"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    // A debug binary has some 270,000 addresses to relocate at each start, and the tests start it all the time.
    let is = |name: &str, value: &str| std::env::var(name).is_ok_and(|found| found == value);
    if is("PROFILE", "debug") && is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
