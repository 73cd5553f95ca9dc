//! Publishing: a branch on a remote, and its pull request. The intention is recorded first, and the result after.

mod branches;
mod claim;
mod publisher;
mod push;
mod reconcile;
mod refusals;
mod remote_host;
mod target;

pub use branches::is_factory_branch;
pub use claim::{Claim, Claims, Terms};
pub use publisher::Publisher;
pub use reconcile::{PublicationStatus, Reconciled, reconcile, settle};
pub use remote_host::RemoteHost;
