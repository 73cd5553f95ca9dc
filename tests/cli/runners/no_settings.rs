//! Each toolchain in each sandbox, with the set-up and the test command that the factory finds by itself.

use super::projects::{self, Project};
use crate::lab::Lab;
use crate::run_lab::SANDBOXES;

/// `furnish` adds what a project of this kind has besides its code.
fn proves_with_no_settings(project: &Project, furnish: fn(&Lab)) {
    for sandbox in SANDBOXES {
        let lab = (project.set_up)(Lab::bare()).with_runners().in_sandbox(sandbox);
        lab.write(".gitignore", "target\nbuild\nbin\nobj\n.gradle\n");
        furnish(&lab);
        project.write_code(&lab, &[("one", 1)]);
        project.write_test(&lab, "a", "same", "one", 1);
        lab.git("init -q");
        lab.commit();

        project.write_code(&lab, &[("one", 1), ("two", 2)]);
        project.write_test(&lab, "c", "adds", "two", 2);
        let judged = lab.json("prove --probes 0");
        let shown = (&judged["witnesses"][0]["test"], &judged["sandbox"]);
        assert_eq!(shown, (&(project.id)("c", "adds").into(), &sandbox.into()), "{judged:#}");
        // What was built from it is in the warm copy.
        lab.sh(&format!("rm {}", project.code[0])).ok();
        assert_eq!(lab.run("prove --json").exits(1).json()["outcome"], "failed");
    }
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn maven_reads_the_user_s_own_repository() {
    proves_with_no_settings(&projects::MAVEN, |lab| {
        let nowhere =
            "<mirrors><mirror><id>m</id><mirrorOf>central</mirrorOf><url>file:///absent</url></mirror></mirrors>";
        let settings =
            format!("<settings><localRepository>/usr/share/maven-repo</localRepository>{nowhere}</settings>");
        lab.write("../home/.m2/settings.xml", settings);
    });
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn gradle() {
    proves_with_no_settings(&projects::GRADLE, |_| {});
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn bundler() {
    proves_with_no_settings(&projects::RSPEC, |lab| _ = lab.tools("bundle").write("Gemfile", "gem 'rspec'\n"));
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn dotnet() {
    proves_with_no_settings(&projects::DOTNET, |_| {});
}

#[test]
#[ignore = "needs bubblewrap, Landlock and the runners that .ci/runners installs"]
fn go_reads_the_user_s_modules_and_reuses_no_result_of_the_base() {
    let lab = Lab::bare().in_sandbox("bubblewrap").with_runners().with_env("GOPROXY", "off").with_env("GOSUMDB", "off");
    let cached = "../home/go/pkg/mod/cache/download/example.com/dep/@v/v1.0.0";
    lab.write("../example.com/dep@v1.0.0/dep.go", "package dep\n")
        .write(&format!("{cached}.mod"), "module example.com/dep\n");
    lab.write(&format!("{cached}.info"), r#"{"Version": "v1.0.0"}"#);
    let pack =
        format!("import zipfile; zipfile.ZipFile('repo/{cached}.zip', 'w').write('example.com/dep@v1.0.0/dep.go')");
    lab.sh(&format!("cd .. && /usr/bin/python3 -c \"{pack}\"")).ok();
    let test = "package calc\n\nimport (\n\t_ \"example.com/dep\"\n\t\"os/exec\"\n\t\"testing\"\n)\n\n\
                func TestScript(t *testing.T) {\n\tif exec.Command(\"sh\", \"tool.sh\").Run() != nil {\n\t\tt.Fail()\n\t}\n}\n";
    lab.write("go.mod", "module example.com/calc\n\ngo 1.20\n\nrequire example.com/dep v1.0.0\n")
        .write("calc_test.go", test);
    lab.write("tool.sh", "true\n")
        .sh("GOFLAGS=-modcacherw GOPROXY=file://$HOME/go/pkg/mod/cache/download go mod tidy")
        .ok();
    lab.git("init -q");
    lab.commit().write("tool.sh", "false\n");
    let judged = lab.run("prove --json").exits(1).json();
    assert_eq!((&judged["outcome"], &judged["red_on_base"]), (&"failed".into(), &serde_json::json!([])), "{judged:#}");
}
