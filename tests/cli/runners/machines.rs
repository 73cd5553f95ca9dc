//! Private registries and version managers, with the real programs.

use base64::prelude::*;
use serde_json::json;
use sha2::{Digest, Sha512};

use crate::lab::Lab;
use crate::loopback::{self, Response};
use crate::real_projects::initialised;
use crate::run_lab::{NEEDS_DONE, SANDBOXES, assert_holds};

const TOKEN: &str = "a-token-for-the-private-registry";

/// Serves the package `private` to those who have the token.
fn registry() -> u16 {
    let packer = Lab::bare();
    packer.write("package/package.json", r#"{"name": "private", "version": "1.0.0"}"#).write("package/index.js", "");
    let archive = packer.tools("tar").sh("tar --format=ustar -cf - package").ok().stdout;
    let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&archive)));
    loopback::serve(move |request| {
        if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return Response::json(401, json!({"error": "log in"}));
        }
        if request.path.ends_with(".tgz") {
            return Response::new(200, &archive);
        }
        let tarball = format!("http://{}/private/-/private-1.0.0.tgz", request.headers["host"]);
        let version =
            json!({"name": "private", "version": "1.0.0", "dist": {"tarball": tarball, "integrity": integrity}});
        Response::json(
            200,
            json!({"name": "private", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}),
        )
    })
}

fn needing_a_private_package(lab: Lab, port: u16, token: &str) -> Lab {
    let address = format!("//127.0.0.1:{port}/");
    lab.write("../home/.npmrc", format!("registry=http:{address}\r\naudit=false\r\n{address}:_authToken={token}\r\n"));
    let manifest = r#"{"dependencies": {"private": "1.0.0"}, "scripts": {"test": "node -e \"require('private')\""}}"#;
    lab.tools("node npm").write("package.json", manifest).write(".gitignore", "node_modules\n");
    initialised(lab)
}

#[test]
#[ignore = "needs bubblewrap, Landlock and npm"]
fn a_private_registry_works_by_one_grant_which_only_set_up_gets() {
    let port = registry();
    for (sandbox, token) in SANDBOXES.into_iter().zip([TOKEN, "${REGISTRY_PASS}"]) {
        let lab = Lab::bare().in_sandbox(sandbox).with_env("REGISTRY_PASS", TOKEN);
        let lab = needing_a_private_package(lab, port, token);
        let looks = format!("! grep -r {TOKEN} $HOME $PWD/node_modules && ! env | grep {TOKEN}");
        lab.write("looks.sh", looks).commit().spec("a", "verification: sh looks.sh && test -f done");
        let rehearsal = lab.run("doctor --rehearse").exits(1).says("registry_logins = true").says(".npmrc");
        assert!(!rehearsal.stdout.contains("baseline"));
        assert_holds(&lab.run_with("a", "").ends("error", 1)["hint"], "registry_logins = true");

        lab.policy("registry_logins = true", "").run_with("a", "sh looks.sh && touch done").ends("proven", 0);
        assert_eq!(lab.sh(&format!("grep -rl {TOKEN} ../home/.local/state | grep -v looks.sh")).stdout, "");
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn yarn_works_below_a_settings_file_that_it_may_not_open() {
    for sandbox in SANDBOXES {
        let lab = Lab::bare().in_sandbox(sandbox).with_runners();
        lab.write("../home/.npmrc", format!("//registry.invalid/:_authToken={TOKEN}\n")).write("../home/.yarnrc", "");
        lab.tools("node").write("package.json", r#"{"scripts": {"test": "true"}}"#).write("yarn.lock", "");
        let lab = initialised(lab);
        lab.spec("a", NEEDS_DONE).run_with("a", "yarn test && touch done").ends("proven", 0);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn mise_s_shims_run_the_version_that_the_user_s_shell_gets() {
    let pin = "[tools]\nnode = '1.2.3'\n";
    for sandbox in SANDBOXES {
        for file in ["mise.toml", "../mise.toml", "../home/.config/mise/config.toml"] {
            let lab = Lab::bare().in_sandbox(sandbox).with_runners();
            let search_path = format!("{}/home/.local/share/mise/shims:{}", lab.root.display(), lab.env["PATH"]);
            let lab = lab.with_env("PATH", &search_path).with_env("MISE_OFFLINE", "1");
            lab.script("../bin/node", "echo system").write(file, pin);
            lab.script("../home/.local/share/mise/installs/node/1.2.3/bin/node", "echo pinned");
            lab.sh("mise trust -q --all && mise reshim && node | grep pinned").ok();
            let lab = initialised(lab);
            lab.spec("a", "verification: node | grep pinned && test -f done")
                .run_with("a", "touch done")
                .ends("proven", 0);
        }
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn pnpm_12_keeps_its_locks_where_it_may_write() {
    for sandbox in SANDBOXES {
        let lab = Lab::bare().in_sandbox(sandbox);
        lab.sh(&format!("ln -s {}/node_modules/@pnpm/exe.*/pnpm ../bin", super::installed().display())).ok();
        let manifest = r#"{"dependencies": {"own": "file:own"}, "scripts": {"test": "test -d node_modules/own"}}"#;
        lab.write("package.json", manifest).write("own/package.json", r#"{"name": "own", "version": "1.0.0"}"#);
        lab.write(".gitignore", "node_modules\n").sh("XDG_RUNTIME_DIR=$HOME pnpm install --offline").ok();
        let lab = initialised(lab);
        lab.spec("a", NEEDS_DONE).run_with("a", "pnpm install --offline && touch done").ends("proven", 0);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and rbenv"]
fn rbenv_s_shims_run_the_version_that_the_user_s_shell_gets() {
    for sandbox in SANDBOXES {
        for file in [".ruby-version", "../home/.rbenv/version"] {
            let lab = Lab::bare().in_sandbox(sandbox);
            let search_path = format!("{}/home/.rbenv/shims:{}", lab.root.display(), lab.env["PATH"]);
            let lab = lab.with_env("PATH", &search_path);
            lab.tools("rbenv bash readlink sort awk").script("../bin/ruby", "echo system").write(file, "1.2.3\n");
            lab.script("../home/.rbenv/versions/1.2.3/bin/ruby", "echo pinned");
            lab.sh("rbenv rehash && ruby | grep pinned").ok();
            let lab = initialised(lab);
            lab.spec("a", "verification: ruby | grep pinned && test -f done");
            lab.run_with("a", "touch done").ends("proven", 0);
        }
    }
}

#[test]
#[ignore = "needs bubblewrap and Landlock"]
fn a_link_on_the_path_brings_the_toolchain_that_it_leads_into() {
    for sandbox in SANDBOXES {
        let lab = Lab::new().in_sandbox(sandbox);
        let toolchain = format!("{}/home/sdk/go1", lab.root.display());
        lab.write(&format!("{toolchain}/VERSION"), "go1").write(&format!("{toolchain}/bin/gofmt"), "");
        lab.script(&format!("{toolchain}/bin/go"), &format!("cat {toolchain}/VERSION"));
        lab.sh(&format!("ln -s {toolchain}/bin/go ../bin")).ok();
        lab.spec("a", "verification: go && test -f done").run_with("a", "touch done").ends("proven", 0);
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and rustup"]
fn the_toolchain_that_rustup_override_names_is_the_one_that_checks_get() {
    for sandbox in SANDBOXES {
        let lab = Lab::bare().in_sandbox(sandbox);
        lab.tools("rustup").write("../home/.rustup/toolchains/ours/lib/.keep", "");
        lab.script("../home/.rustup/toolchains/ours/bin/rustc", "echo ours");
        lab.sh("ln -s rustup ../bin/rustc && rustup override set ours && rustc | grep ours").ok();
        let lab = initialised(lab);
        lab.spec("a", "verification: rustc | grep ours && test -f done");
        lab.run_with("a", "touch done").ends("proven", 0);
    }
}
