//! What tests of `run` add to the lab: a host policy, scripted agents, and a folder that both can see.

use std::process::Child;

use serde_json::Value;

use crate::lab::{Lab, Ran};

/// Those that can be tried on Linux.
pub const SANDBOXES: [&str; 2] = ["bubblewrap", "landlock"];
/// The check of a spec that an agent meets with `touch done`.
pub const NEEDS_DONE: &str = "verification: test -f done";
/// No Java process of a test lives long enough to gain from the optimising compiler or a parallel collector.
const QUICK_JAVA: &str = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Xms128m";

impl Lab {
    /// With no sandbox, unless `LOOP_FACTORY_TEST_SANDBOX` names one.
    pub fn with_default_policy(self) -> Self {
        self.write("../shared/.keep", "");
        let shared = self.root.join("shared").display().to_string();
        self.with_env("SHARED", &shared)
            .with_env("_JAVA_OPTIONS", QUICK_JAVA)
            .in_sandbox(&std::env::var("LOOP_FACTORY_TEST_SANDBOX").unwrap_or("none".into()))
    }

    pub fn in_sandbox(mut self, sandbox: &str) -> Self {
        match sandbox {
            "bubblewrap" => _ = self.tools("bwrap"),
            "seatbelt" => _ = self.tools("sandbox-exec"),
            "docker" => _ = self.tools("docker"),
            _ => {}
        }
        self.sandbox = sandbox.into();
        self.policy("", "");
        self
    }

    /// Every command may write to `$SHARED`. The arguments are more lines for the top, and for `[checks]`.
    pub fn policy(&self, top: &str, checks: &str) -> &Self {
        let grants = format!("env = ['SHARED', '_JAVA_OPTIONS']\nwrite = ['{}']\n", self.env["SHARED"]);
        let text = format!(
            "sandbox = ['{}']\ndocker_image = 'rust:bookworm'\n{top}\n[agent]\n{grants}[setup]\n{grants}[checks]\n{grants}{checks}\n",
            self.sandbox
        );
        self.write("../home/.config/loop-factory/policy.toml", text)
    }

    pub fn settings(&self, text: &str) -> &Self {
        self.write("factory/factory.toml", text)
    }

    /// The flag for an agent that saves each prompt as `$SHARED/<spec>.<iteration>`, counts its calls, and runs the script.
    pub fn agent(&self, script: &str) -> String {
        let opening =
            "N=$LOOP_FACTORY_ITERATION; S=$LOOP_FACTORY_SPEC; cat > \"$SHARED/$S.$N\"; echo $S >> \"$SHARED/calls\"";
        self.write(&format!("{}/agents/agent.sh", self.root.display()), format!("{opening}\n{script}\n"));
        format!("--agent-command 'sh {}/agents/agent.sh'", self.root.display())
    }

    pub fn start_run(&self, flags: &str, script: &str) -> Child {
        self.start(&format!("run --json {flags} {}", self.agent(script)))
    }

    pub fn run_with(&self, flags: &str, script: &str) -> Ran {
        Ran::of(self.start_run(flags, script)).noted_as("run --json")
    }

    pub fn shared(&self, name: &str) -> String {
        std::fs::read_to_string(self.root.join("shared").join(name)).unwrap_or_default()
    }

    /// The spec of each call of the agent, in order.
    pub fn calls(&self) -> Vec<String> {
        self.shared("calls").lines().map(str::to_owned).collect()
    }

    pub fn head(&self) -> String {
        self.git("rev-parse HEAD")
    }

    pub fn on_branch(&self, run: &Value, path: &str) -> String {
        self.git(&format!("show '{}:{path}'", run["branch"].as_str().unwrap()))
    }

    pub fn signal(&self, child: &Child, name: &str) {
        self.sh(&format!("kill -{name} {}", child.id())).ok();
    }

    /// A bare remote, `origin`, that has all of this repository.
    pub fn with_remote(&self) -> &Self {
        self.commit().git(&format!(
            "init -q --bare ../remote.git && git remote add origin {}/remote.git && git push -qu origin main",
            self.root.display()
        ));
        self
    }

    pub fn on_remote(&self, line: &str) -> String {
        self.git(&format!("-C ../remote.git {line}"))
    }

    /// Merges branches into the remote's main, as a forge would.
    pub fn merge_on_remote(&self, pattern: &str) {
        let merge = format!(
            "for branch in $(git for-each-ref --format='%(refname)' 'refs/remotes/origin/{pattern}'); do git merge -q --no-edit $branch || exit 1; done"
        );
        self.sh(&format!(
            "rm -rf ../forge && git clone -q ../remote.git ../forge && cd ../forge && {merge} && git push -q"
        ))
        .ok();
    }

    pub fn workspaces(&self) -> String {
        self.sh("ls -d ../home/.local/state/loop-factory/workspaces/*/*").stdout
    }
}

impl Ran {
    /// The only run, which must have ended so.
    #[track_caller]
    pub fn ends(self, outcome: &str, exit: i32) -> Value {
        let runs = self.outcomes(&[outcome], exit);
        runs[0].clone()
    }

    #[track_caller]
    pub fn outcomes(self, outcomes: &[&str], exit: i32) -> Value {
        let runs = self.json()["runs"].clone();
        assert!(runs.is_array(), "{}{}", self.stdout, self.stderr);
        assert_eq!(crate::lab::column(&runs, "outcome"), outcomes, "\n{runs:#}\n{}", self.stderr);
        self.exits(exit);
        runs
    }
}

#[track_caller]
pub fn assert_holds(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
