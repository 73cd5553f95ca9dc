//! What a person has set: the project's folder, its settings, and host policy.

pub mod copied_secrets;
pub mod policy;
pub mod project;
pub mod publish_rules;
pub mod settings;
