//! What a forge's webhook sets off. A delivery is stored before it is answered, and acted on at most once.

mod command;
mod comments;
mod ledger;
mod receiver;
mod setup;
mod task;

pub use command::{COMMENT_PREFIXES, Verb};
pub use receiver::{Receiver, Reception};
pub use setup::Setup;
