//! Where a run's commands work: private checkouts outside the repository, and what each may see.

mod environment;
mod home;
mod inventory;
mod kept;
mod left_out;
mod logins;
pub mod missing_grants;
mod output;
mod pins;
mod records;
mod role;
mod sandboxed;
mod set_up_note;
pub mod spares;
mod variables;
mod view;
pub mod warm;

pub use environment::{Isolation, RunEnvironment, negotiate, state_dir, workspaces_of};
pub use inventory::copy_tree;
pub use kept::KeptWork;
pub use left_out::LeftOut;
pub use output::is_tool_folder;
pub use records::unwritten_records;
pub use role::Role;
pub use sandboxed::{Account, SandboxedCheckout};
