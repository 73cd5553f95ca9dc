//! What a server is told about the webhook that it takes.

use std::sync::Arc;

use crate::base::code::Code;
use crate::base::error::Error;
use crate::remote::forge::App;
use crate::run::RunOptions;

pub struct Setup {
    pub secret: String,
    pub app: Option<Arc<App>>,
    pub remote: String,
    pub label: String,
    /// If any are named, nobody else's comments count.
    pub operators: Vec<String>,
    pub options: RunOptions,
}

pub fn no_forge(remote: &str) -> Error {
    Error::usage(Code::NoForge, format!("the remote {remote} is a folder, so it sends no webhook"))
        .hint("name another with `--remote`")
}
