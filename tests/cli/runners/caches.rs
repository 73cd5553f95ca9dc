//! What the user's own package manager has fetched is not fetched again: each run here starts with its registry gone.

use std::io::{BufRead, BufReader};
use std::process::Child;

use base64::prelude::*;
use serde_json::json;
use sha2::{Digest, Sha512};

use super::{installed, python};
use crate::lab::Lab;
use crate::real_projects::initialised;
use crate::run_lab::{NEEDS_DONE, SANDBOXES, assert_holds};

/// Serves the lab's folder `registry`, until it is dropped.
struct Registry {
    server: Child,
    address: String,
}

impl Registry {
    fn start(lab: &Lab) -> Self {
        lab.write("../registry/.keep", "");
        let options = "-u -m http.server 0 --bind 127.0.0.1 --directory ../registry";
        let mut server = lab.command("/usr/bin/python3").args(options.split(' ')).spawn().unwrap();
        let mut greeting = String::new();
        BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut greeting).unwrap();
        Self { address: greeting.split(['(', ')']).nth(1).unwrap().to_owned(), server }
    }

    /// Publishes `@ours/tool`, whose program prints nothing.
    fn publish(&self, lab: &Lab) {
        let mut manifest = json!({"name": "@ours/tool", "version": "1.0.0-beta.1", "bin": {"tool": "tool.js"}});
        lab.write("../package/package.json", manifest.to_string()).write("../package/tool.js", "#!/usr/bin/env node\n");
        let path = "@ours/tool/-/tool-1.0.0-beta.1.tgz";
        let pack = "chmod +x ../package/tool.js && tar -C .. -czf ../registry/tool.tgz package";
        let sha1 = lab.tools("tar gzip sha1sum").sh(&format!("{pack} && sha1sum ../registry/tool.tgz")).ok().stdout;
        let archive = std::fs::read(lab.root.join("registry/tool.tgz")).unwrap();
        let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&archive)));
        manifest["dist"] =
            json!({"tarball": self.address.clone() + path, "integrity": integrity, "shasum": sha1[..40]});
        let versions = json!({"name": "@ours/tool", "dist-tags": {}, "versions": {"1.0.0-beta.1": manifest}});
        lab.write(&format!("../registry/{path}"), archive)
            .write("../registry/@ours/tool/index.html", versions.to_string());
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

fn runs_from_the_cache(lab: Lab, cache: &str, set_up: &str) {
    let lab = initialised(lab);
    assert_holds(lab.read("factory/factory.toml"), set_up);
    let listing = format!("ls -lR --full-time ../home/{cache}");
    let before = lab.sh(&listing).ok().stdout;
    lab.spec("a", NEEDS_DONE).run_with("a", "touch done").ends("proven", 0);
    assert_eq!(lab.sh(&listing).stdout, before);
}

/// `program` is below the runners' folder, and `install` is the user's own first command.
fn node_project(program: Option<&str>, install: &str, cache: &str, set_up: &str) {
    for sandbox in SANDBOXES {
        let lab = Lab::bare().in_sandbox(sandbox);
        let name = set_up.split(' ').next().unwrap();
        match program {
            Some(program) => _ = lab.sh(&format!("ln -s {} ../bin/{name}", installed().join(program).display())).ok(),
            None => _ = lab.tools(name),
        }
        let registry = Registry::start(&lab);
        registry.publish(&lab);
        let address = &registry.address;
        let no_retries = "fetch-retries=0\naudit=false\nupdate-notifier=false";
        lab.write("../home/.npmrc", format!("registry={address}\n{no_retries}\n"));
        lab.write("../home/.yarnrc", format!("registry \"{address}\"\ndisable-self-update-check true\n"));
        let modern = "unsafeHttpWhitelist: [127.0.0.1]\nenableTelemetry: false\nnpmMinimalAgeGate: 0";
        lab.write("../home/.yarnrc.yml", format!("npmRegistryServer: {address}\n{modern}\n"));
        let manifest = json!({"dependencies": {"@ours/tool": "1.0.0-beta.1"}, "scripts": {"test": "tool"}});
        lab.write("package.json", manifest.to_string()).write(".gitignore", "node_modules\n.yarn\n.pnp.*\n");
        lab.tools("node").sh(install).ok();
        drop(registry);
        runs_from_the_cache(lab, cache, set_up);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and npm"]
fn npm() {
    node_project(None, "npm install", ".npm", "npm ci");
}

#[test]
#[ignore = "needs bubblewrap, Landlock and pnpm"]
fn pnpm() {
    node_project(None, "pnpm install", ".local/share/pnpm", "pnpm install");
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn yarn_1() {
    let install = "yarn install --cache-folder ~/.cache/yarn";
    node_project(Some("bin/yarn"), install, ".cache/yarn", "yarn install --frozen-lockfile");
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn yarn_4() {
    node_project(
        Some("node_modules/@yarnpkg/cli-dist/bin/yarn.js"),
        "yarn install",
        ".yarn",
        "yarn install --immutable",
    );
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn bun() {
    node_project(Some("bin/bun"), "bun install", ".bun", "bun install");
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn uv() {
    for sandbox in SANDBOXES {
        let lab = python::machine(sandbox);
        let registry = Registry::start(&lab);
        let index = format!("[[tool.uv.index]]\nurl = '{}'\ndefault = true\n", registry.address);
        let project = "[project]\nname = 'calc'\nversion = '1'\nrequires-python = '>=3.8'\ndependencies = ['helper']\n";
        lab.write("pyproject.toml", format!("{project}{index}")).write("test_a.py", python::USES_HELPER);
        lab.sh("mkdir ../registry/helper && cp ../home/wheels/helper* ../registry/helper").ok();
        lab.tools("uv").sh("uv sync").ok();
        drop(registry);
        runs_from_the_cache(lab, ".cache/uv", "uv sync");
    }
}
