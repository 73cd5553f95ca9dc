//! What is built on the line and on runs. Each returns values, and prints nothing.

pub mod adapters;
pub mod architecture;
pub mod backprop;
pub mod board;

pub mod definition_file;
pub mod demo;
pub mod diff;
pub mod doctor;
pub mod drift;
pub mod housekeeping;
pub mod import;
pub mod loops;
pub mod loopwright;
pub mod mermaid;
pub mod plan;
pub mod replay;
pub mod run_documents;
pub mod scan;
pub mod stats;
pub mod verify_since;
pub mod watch;
pub mod watched_runs;
pub mod webhook;
