//! What the test runners of JavaScript report. A test's id is `FILE::GROUP > NAME`.

mod bun;
mod hook;
mod jest;
mod mocha;
mod node;
mod vitest;

use crate::proof::results::TestRunner;

pub const RUNNERS: &[&dyn TestRunner] = &[&jest::Jest, &vitest::Vitest, &mocha::Mocha, &node::Node, &bun::Bun];
