//! Loopwright's documents. A taskpack or a contract becomes a spec and the steps of its run; a registry bounds any run.

mod app_config;
mod checks;
mod contract;
mod contract_file;
mod decisions;
mod document;
mod json_demands;
mod registry;
mod registry_file;
mod roles;
mod taskpack;
mod taskpack_file;
mod work;

pub use app_config::AppConfig;
pub use contract::compile as compile_contract;
pub use decisions::read_decisions;
pub use json_demands::JsonDemands;
pub use registry::Registry;
pub use taskpack::compile as compile_taskpack;
