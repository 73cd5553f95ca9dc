//! Publishing: a branch on a remote, and its pull request. The intention is recorded first, and the result after.

mod claim;
mod publisher;
mod push;
mod reconcile;
mod remote_host;

pub use claim::{Claim, Claims, Terms};
pub use publisher::Publisher;
pub use reconcile::{PublicationStatus, Reconciled, reconcile, settle};
pub use remote_host::RemoteHost;
