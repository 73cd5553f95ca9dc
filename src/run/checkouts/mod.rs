//! Where a run's commands work: private checkouts outside the repository, and what each may see.

mod environment;
mod home;
mod sandboxed;
mod variables;
mod view;

pub use environment::{Isolation, RunEnvironment, negotiate, workspaces_of};
pub use sandboxed::{Role, SandboxedCheckout};
