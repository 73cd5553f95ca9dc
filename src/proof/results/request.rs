//! What a check is given so that its runners report every test: variables, and files in its scratch folder.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::site::Site;
use crate::base::error::Result;
use crate::base::shell::Command;
use crate::host::fs;

/// How a value joins what a variable already holds.
#[derive(Clone, Copy)]
pub enum Joined {
    /// As the first of a list of options, so that the user's own win.
    Options,
    /// As the first of a list of folders.
    Folders,
}

pub struct Request<'a> {
    pub site: &'a Site,
    /// Those of the check's own line.
    pub commands: &'a [Command],
    /// Whether the line itself reads what it prints, as `go test | grep ok` does. That must then stay as it is.
    pub output_is_read: bool,
    inherited: &'a dyn Fn(&str) -> Option<String>,
    variables: BTreeMap<String, String>,
}

impl<'a> Request<'a> {
    /// `inherited` gives the variables that the check would have anyway.
    pub fn new(
        site: &'a Site,
        commands: &'a [Command],
        output_is_read: bool,
        inherited: &'a dyn Fn(&str) -> Option<String>,
    ) -> Self {
        Self { site, commands, output_is_read, inherited, variables: BTreeMap::new() }
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).cloned().or_else(|| (self.inherited)(name)).filter(|value| !value.is_empty())
    }

    /// Sets a variable, unless the user has.
    pub fn suggest(&mut self, name: &str, value: &str) {
        if self.variable(name).is_none() {
            self.variables.insert(name.to_owned(), value.to_owned());
        }
    }

    /// Adds to a variable, unless it has that value in it.
    pub fn add(&mut self, name: &str, value: &str, joined: Joined) {
        let separator = match joined {
            Joined::Options => ' ',
            Joined::Folders if cfg!(windows) => ';',
            Joined::Folders => ':',
        };
        let whole = match self.variable(name) {
            Some(present) if present.contains(value) => present,
            Some(present) => format!("{value}{separator}{present}"),
            None => value.to_owned(),
        };
        self.variables.insert(name.to_owned(), whole);
    }

    /// Writes a file in the scratch folder, unless another runner has, and gives its path.
    pub fn provide(&self, path: &str, content: &str) -> Result<PathBuf> {
        let whole = self.site.scratch.join(path);
        if !whole.exists() {
            fs::write_nofollow(&self.site.scratch, path, content)?;
        }
        Ok(whole)
    }

    /// Puts a script before a program on `PATH`. The script takes its own folder off again.
    pub fn wrap(&mut self, program: &str, script: &str) -> Result<()> {
        let Some(search_path) = self.variable("PATH") else { return Ok(()) };
        let found =
            std::env::split_paths(&search_path).map(|folder| folder.join(program)).find(|file| fs::is_runnable(file));
        if found.is_none_or(|file| is_own_script(&file)) {
            return Ok(());
        }
        let folder = self.site.scratch.join(program);
        fs::create_with_mode(&folder.join(program), script.as_bytes(), 0o700)?;
        self.add("PATH", &folder.to_string_lossy(), Joined::Folders);
        Ok(())
    }

    pub fn into_variables(self) -> BTreeMap<String, String> {
        self.variables
    }
}

/// Whether a program is someone's own script, and not a version manager's. Nobody can say what options that takes.
fn is_own_script(program: &Path) -> bool {
    let mut opening = [0; 2];
    let is_script =
        std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut opening)).is_ok() && opening == *b"#!";
    is_script && !program.parent().is_some_and(|folder| folder.ends_with("shims"))
}
