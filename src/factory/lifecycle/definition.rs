//! The built-in definition of a spec's life, its acts, and who may come to do them.

use std::sync::LazyLock;

use crate::base::embedded;
use crate::engine::{Actor, Definition};
use crate::store::record::Signal;

pub const FILE: &str = "spec-lifecycle.yaml";

pub static DEFINITION: LazyLock<Definition> =
    LazyLock::new(|| Definition::parse(embedded::CATALOG.text(FILE)).expect("the built-in definition is valid"));

/// Something that is done to a spec, if the lifecycle allows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Dispatch,
    Review,
    Reject,
    Archive,
    Withdraw,
    Amend,
    Drop,
}

impl Act {
    pub fn signal(self) -> Signal {
        match self {
            Self::Dispatch => Signal::Dispatch,
            Self::Review => Signal::Review,
            Self::Reject => Signal::Reject,
            Self::Archive => Signal::Archive,
            Self::Withdraw => Signal::Withdraw,
            Self::Amend => Signal::Amend,
            Self::Drop => Signal::Drop,
        }
    }
}

/// Who acts, and whether from inside an agent that the factory itself started.
#[derive(Debug, Clone, Copy)]
pub struct Caller {
    pub actor: Actor,
    pub inside_a_run: bool,
}
