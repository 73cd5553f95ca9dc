//! Lends an agent its own login and settings, in a private home.
//!
//! A [`Loan`] finds what there is to lend, and what cannot be lent. A [`BorrowedLogin`] puts that in place, and keeps
//! it current while the agent runs.

mod aws;
mod borrowed;
mod borrower;
mod cloud;
mod facts;
mod gather;
mod helper;
mod loan;
mod renewal;
mod settings;

pub use borrowed::BorrowedLogin;
pub use borrower::{Borrower, LoginQuirks};
pub use facts::Login;
pub use loan::{Loan, Obstacle, Terms};
