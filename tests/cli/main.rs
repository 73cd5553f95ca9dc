//! Every command, through the real binary, on real git repositories, with a cleared environment.
//!
//! Tests that need a program beyond Rust and git are ignored here, and run by `.ci/run`.

mod accept;
mod branches;
mod catalog;
mod check;
mod contract;
mod dispatch;
mod grill;
mod lab;
mod new;
mod real_files;
mod real_projects;
mod review;
mod verify;
