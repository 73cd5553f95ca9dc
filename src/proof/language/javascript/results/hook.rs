//! Has Node.js load the hook that notes the results of Jest, Vitest, Mocha and `node --test`, and what their readers share.

use crate::base::error::Result;
use crate::base::shell::Command;
use crate::base::text::file_name;
use crate::proof::results::{Focus, Joined, Request, Status};

/// Jest and Vitest then run only these files, and Mocha goes on past a failure.
pub fn focus(request: &mut Request<'_>, focus: &Focus<'_>) {
    request.suggest("LOOP_FACTORY_TEST_FILES", &focus.files.join(" "));
}

pub fn ask(request: &mut Request<'_>) -> Result<()> {
    request.provide("node/vitest.mjs", include_str!("vitest.mjs"))?;
    request.provide("node/jest.cjs", r#"module.exports = require("./hook.cjs").noteJest;"#)?;
    let hook = request.provide("node/hook.cjs", include_str!("hook.cjs"))?;
    let quoted = serde_json::Value::from(hook.to_string_lossy());
    request.add("NODE_OPTIONS", &format!("--require={quoted}"), Joined::Options);
    Ok(())
}

/// Whether a command runs a package's program, by itself or as in `pnpm exec jest` and `c8 mocha`.
pub fn runs_program(command: &Command, program: &str) -> bool {
    let launchers = ["npm", "pnpm", "yarn", "bun", "bunx", "node", "nyc", "c8", "cross-env"];
    let is_it = |word: &String| file_name(word).trim_end_matches(".js").trim_end_matches(".mjs") == program;
    command.program() == program || (launchers.contains(&command.program()) && command.words.iter().any(is_it))
}

/// How a test was red, by the first line of what it threw.
pub fn red_of(message: &str) -> Status {
    let asserts = ["expect", "Expect", "assert", "Assert"].iter().any(|word| message.contains(word));
    if asserts && !message.contains("nexpected") { Status::ASSERTION } else { Status::ERROR }
}

/// The groups around a test, in a list that shows them by indenting.
#[derive(Default)]
pub struct Groups(Vec<(usize, String)>);

impl Groups {
    pub fn open(&mut self, indent: usize, name: &str) {
        self.close(indent);
        if self.0.len() < 64 {
            self.0.push((indent, name.to_owned()));
        }
    }

    pub fn is_open_at(&self, indent: usize) -> bool {
        self.0.iter().any(|(outer, _)| *outer == indent)
    }

    /// The whole name of a test. Past a length that no real one has, its outer groups are left out.
    pub fn name_of(&mut self, indent: usize, test: &str) -> String {
        self.close(indent);
        let mut name = test.to_owned();
        for (_, group) in self.0.iter().rev() {
            if name.len() + group.len() > 1000 {
                break;
            }
            name = format!("{group} > {name}");
        }
        name
    }

    fn close(&mut self, indent: usize) {
        self.0.retain(|(outer, _)| *outer < indent);
    }
}
