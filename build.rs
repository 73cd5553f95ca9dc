//! Rebuilds when an embedded file is added or removed, which `include_dir!` cannot see.

fn main() {
    for folder in ["adapters", "demo", "loops-catalog", "web"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
