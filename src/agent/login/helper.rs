//! A key helper: the user's own command that prints a key.
//!
//! It needs their keychain or their vault, so it runs outside the sandbox, and the agent reads what it printed. Only the
//! user's own settings and variables can name one, and never a repository.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::code::Code;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::host::process::{self, Abort, Ending, Job, Output};
use crate::host::stream::Tail;
use crate::host::{env, fs, mask};

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_KEY_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub(super) struct KeyHelper {
    pub command: Vec<String>,
    /// Where it runs. `None` is the user's home, so that no file of a project can take a program's place.
    pub folder: Option<PathBuf>,
    /// What it gets beside the user's variables.
    pub variables: BTreeMap<String, String>,
    pub key_file: PathBuf,
}

impl KeyHelper {
    pub fn renew(&self, abort: &Abort) -> Result<()> {
        fs::write(&self.key_file, self.run(abort)?)
    }

    /// Gives the key, which is masked from now on.
    pub fn run(&self, abort: &Abort) -> Result<String> {
        let folder = self.folder.clone().or_else(env::home).unwrap_or_else(|| "/".into());
        let mut job = Job::new(&self.command, &folder, TIME_LIMIT);
        job.env.clone_from(&self.variables);
        job.abort = abort.clone();
        let mut key = Tail::new(MAX_KEY_BYTES);
        let mut complaint = Tail::new(400);
        let ending = process::run(job, |output| {
            match &output {
                Output::Stderr(bytes) => complaint.push(bytes),
                printed => key.push(printed.bytes()),
            }
            ControlFlow::<Infallible>::Continue(())
        })?;
        let key = key.into_text();
        mask::learn(key.trim());
        mask::learn_from_file(&key);
        let fault = match ending {
            Ending::Exited(0) if !key.trim().is_empty() => return Ok(key),
            Ending::Exited(0) => "printed no key".to_owned(),
            Ending::Exited(code) => format!("ended with exit {code}"),
            Ending::TimedOut => format!("took more than {}", text::duration(TIME_LIMIT)),
        };
        let message = format!("its key helper {fault}. {}", text::one_line(&complaint.into_text()));
        Err(Error::failed(Code::Login, message.trim_end_matches([' ', '.']))
            .hint("mend it or sign in to what it reads; it runs in your home, with no terminal"))
    }
}
