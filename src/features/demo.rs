//! Demo: a scripted agent's false "done" and a hollow test are caught, in a temporary repository, by this same binary.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::code::Code;
use crate::base::embedded::DEMO;
use crate::base::error::{Error, Result};
use crate::base::yaml;
use crate::host::git::Repository;
use crate::host::process::{Ending, Job};
use crate::host::stream::Lines;
use crate::host::{env, fs, process, supervisor};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub say: String,
    pub run: String,
    #[serde(default)]
    pub exit: u32,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Played {
    pub ok: bool,
    pub agent: &'static str,
    pub steps: Vec<Step>,
    /// The repository, if it was kept.
    pub path: Option<PathBuf>,
}

pub enum DemoProgress<'a> {
    Step(&'a Step),
    Output(&'a str),
}

/// Plays every step, and fails at the first that does not exit as it should.
pub fn play(keep: bool, observe: &mut dyn FnMut(DemoProgress<'_>)) -> Result<Played> {
    let steps: Vec<Step> = yaml::parse(DEMO.text("steps.yaml"), 1)?.read()?;
    let mut scratch = fs::temp_dir("loop-factory-demo-")?;
    scratch.disable_cleanup(keep);
    let root = fs::canonical(scratch.path())?;
    let project = set_up(&root)?;
    for step in &steps {
        observe(DemoProgress::Step(step));
        let ending = run(step, &root, &mut |line| observe(DemoProgress::Output(line)))?;
        if ending != Ending::Exited(step.exit as i32) {
            let message = format!("`{}` should exit {}, but: {ending:?}", step.run, step.exit);
            return Err(Error::failed(Code::Demo, message).hint("run `loop-factory doctor`"));
        }
    }
    Ok(Played { ok: true, agent: "scripted", steps, path: keep.then_some(project) })
}

/// Fills a folder with a home, a link to this binary and a repository, and gives the repository's path.
fn set_up(root: &Path) -> Result<PathBuf> {
    let project = root.join("project");
    for name in DEMO.names().filter(|name| name.ends_with(".sh")) {
        fs::write(&project.join(name), DEMO.text(name))?;
    }
    fs::write(&root.join("home/.gitconfig"), DEMO.text("gitconfig"))?;
    fs::write(&root.join("home/.config/loop-factory/policy.toml"), DEMO.text("policy.toml"))?;
    fs::link(&supervisor::own_file()?, &root.join("bin/loop-factory"))?;
    Repository::init(&project)?;
    Ok(project)
}

/// Runs a step with a home of its own, so that the demo neither reads nor changes anything of the user's.
fn run(step: &Step, root: &Path, show: &mut dyn FnMut(&str)) -> Result<Ending<Infallible>> {
    let line = format!("exec 2>&1\n{}", step.run);
    let mut job = Job::new(process::shell(&line), &root.join("project"), Duration::from_secs(120));
    let path = format!("{}/bin:{}", root.display(), env::var("PATH").unwrap_or("/usr/bin:/bin".into()));
    job.env = [("HOME".into(), format!("{}/home", root.display())), ("PATH".into(), path)].into();
    job.inherit_env = false;
    let mut lines = Lines::default();
    let ending = process::run(job, |output| {
        lines.push(output.bytes(), &mut *show);
        ControlFlow::Continue(())
    });
    lines.finish(show);
    ending
}
