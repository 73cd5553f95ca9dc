//! A built-in agent, as far as its login goes.

use serde_json::Value;

use super::facts::Login;
use super::loan::{Loan, Terms};

#[derive(Clone, Copy)]
pub struct Borrower {
    pub login: &'static Login,
    pub quirks: Option<&'static dyn LoginQuirks>,
}

/// What an agent's `driver.yaml` has no key for.
pub trait LoginQuirks {
    fn extend_loan(&self, _loan: &mut Loan, _terms: &Terms<'_>) {}

    /// Changes the copy of one of its settings files.
    fn adapt_settings(&self, settings: &mut Value, loan: &mut Loan, terms: &Terms<'_>);
}
