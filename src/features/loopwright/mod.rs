//! Loopwright's documents. A taskpack or a contract becomes a spec and the steps of its run; a registry bounds any run.

mod app_config;
mod checks;
mod contract;
mod document;
mod registry;
mod roles;
mod taskpack;
mod taskpack_file;
mod work;

pub use app_config::AppConfig;
pub use checks::JsonDemands;
pub use contract::compile as compile_contract;
pub use registry::{Registry, read_decisions};
pub use taskpack::compile as compile_taskpack;
