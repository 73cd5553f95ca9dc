//! The SSH program that git calls: kept from asking questions, and asked what an alias stands for.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::call::Call;
use crate::base::text;
use crate::host::process::{Job, Output};
use crate::host::{env, process};

const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone)]
pub struct Ssh {
    /// The shell line that starts it.
    line: String,
    directory: PathBuf,
}

impl Ssh {
    /// Chooses as git does. `configured` is the setting `core.sshCommand`.
    pub(super) fn chosen(configured: Option<String>, directory: &Path) -> Self {
        let program = || env::var("GIT_SSH").map(|program| text::shell_word(&program).into_owned());
        let line = env::var("GIT_SSH_COMMAND").or(configured).or_else(program).unwrap_or_else(|| "ssh".into());
        Self { line, directory: directory.to_owned() }
    }

    fn program(&self) -> String {
        let first = shlex::Shlex::new(&self.line).next().unwrap_or_default();
        Path::new(&first).file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// Makes a passphrase or an unknown host fail at once. Git is not in the foreground, so a prompt would hang.
    pub(super) fn without_prompts(&self, call: Call) -> Call {
        // These reach the SSH that a wrapper or a jump host starts, from OpenSSH 8.4 on.
        let call = call.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false");
        if self.program() == "ssh" {
            call.env("GIT_SSH_COMMAND", format!("{} -o BatchMode=yes", self.line))
        } else {
            call
        }
    }

    /// The host that SSH would call for this name, by its own settings. It makes no connection.
    pub fn real_host(&self, name: &str) -> Option<String> {
        if name.starts_with('-') || self.program().contains("plink") {
            return None;
        }
        let line = format!("{} -G {}", self.line, text::shell_word(name));
        let mut settings = Vec::new();
        let asked = process::run(Job::new(process::shell(&line), &self.directory, TIME_LIMIT), |output| {
            if matches!(output, Output::Stdout(_)) {
                settings.extend_from_slice(output.bytes());
            }
            ControlFlow::<()>::Continue(())
        });
        asked.ok()?;
        let settings = String::from_utf8_lossy(&settings);
        settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(|host| host.trim().to_lowercase())
    }
}
