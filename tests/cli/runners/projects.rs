//! One tiny project for each runner: functions that return a number, and a file or package for each test of one.

use crate::lab::Lab;

pub struct Project {
    pub check: &'static str,
    /// Gives a lab the programs and the files that are neither code nor tests.
    pub set_up: fn(Lab) -> Lab,
    /// The source's path, what comes before and after its functions, and one of them, with `NAME` and `VALUE`.
    pub code: [&'static str; 4],
    /// A test's path and its text, with `UNIT`, `NAME`, `CALLED` and `VALUE`.
    pub test: [&'static str; 2],
    pub id: fn(&str, &str) -> String,
    /// How a test is red that calls a function which is not there.
    pub red: &'static str,
}

impl Project {
    /// A commit in which the test `same` fails in `a` and passes in `b`, with the check as its regression check.
    pub fn lab(&self) -> Lab {
        let lab = (self.set_up)(Lab::new());
        lab.write(".gitignore", "target\nbuild\nbin\nobj\n.gradle\nnode_modules\n__pycache__\nCargo.lock\n");
        self.write_code(&lab, &[("one", 1)]);
        self.write_test(&lab, "a", "same", "one", 0);
        self.write_test(&lab, "b", "same", "one", 1);
        lab.settings(&format!("setup = 'true'\nregression = ['{}']", self.check)).commit();
        lab
    }

    pub fn write_code(&self, lab: &Lab, functions: &[(&str, u8)]) {
        let [path, before, function, after] = self.code;
        let written = |(name, value): &(&str, u8)| function.replace("NAME", name).replace("VALUE", &value.to_string());
        lab.write(path, format!("{before}{}{after}", functions.iter().map(written).collect::<String>()));
    }

    pub fn write_test(&self, lab: &Lab, unit: &str, name: &str, called: &str, expected: u8) {
        let [path, text] = self.test.map(|text| {
            let named = text.replace("UNIT", unit).replace("NAME", name);
            named.replace("CALLED", called).replace("VALUE", &expected.to_string())
        });
        lab.write(&path, text);
    }
}

pub const PYTEST: Project = Project {
    check: "pytest -q",
    set_up: |lab| {
        lab.tools("make").write("Makefile", "test:\n\tpytest -qq\n").write("tests/__init__.py", "");
        lab.with_runners()
    },
    code: ["calc.py", "", "def NAME():\n    return VALUE\n", ""],
    test: ["tests/test_UNIT.py", "import calc\n\ndef test_NAME():\n    assert calc.CALLED() == VALUE\n"],
    id: |unit, name| format!("tests/test_{unit}.py::test_{name}"),
    red: "error",
};

pub const UNITTEST: Project = Project {
    check: "python -m unittest",
    test: [
        "tests/test_UNIT.py",
        "import unittest\nfrom calc import CALLED\n\nclass Calc(unittest.TestCase):\n    \
         def test_NAME(self):\n        self.assertEqual(CALLED(), VALUE)\n",
    ],
    id: |unit, name| format!("tests.test_{unit}::Calc.test_{name}"),
    red: "build",
    ..PYTEST
};

fn with_node(lab: Lab) -> Lab {
    lab.tools("node npm").write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    lab.write(".npmrc", "update-notifier=false\n");
    lab.with_runners()
}

pub const JEST: Project = Project {
    check: "npm test",
    set_up: with_node,
    code: ["calc.js", "", "exports.NAME = () => VALUE;\n", ""],
    test: ["test/UNIT.test.js", "test('NAME', () => {\n  expect(require('../calc').CALLED()).toBe(VALUE);\n});\n"],
    id: |unit, name| format!("test/{unit}.test.js::{name}"),
    red: "error",
};

pub const VITEST: Project = Project { check: "vitest run --globals", ..JEST };

pub const VITEST_PROJECTS: Project = Project {
    check: "vitest run",
    set_up: |lab| {
        lab.write(
            "vitest.config.mjs",
            "export default { test: { projects: [{ test: { name: 'unit', globals: true } }] } };",
        );
        with_node(lab)
    },
    id: |unit, name| format!("test/{unit}.test.js::[unit] > {name}"),
    ..JEST
};

pub const BUN: Project = Project { check: "bun test", ..JEST };

pub const MOCHA: Project = Project {
    check: "mocha --reporter dot",
    code: ["calc.mjs", "", "export const NAME = () => VALUE;\n", ""],
    test: [
        "test/UNIT.test.mjs",
        "import assert from 'assert';\nimport { CALLED } from '../calc.mjs';\n\
         describe('calc', () => {\n  it('NAME', () => assert.equal(CALLED(), VALUE));\n});\n",
    ],
    id: |unit, name| format!("test/{unit}.test.mjs::calc > {name}"),
    red: "build",
    ..JEST
};

pub const NODE: Project = Project {
    check: "node --test --test-reporter=spec",
    test: [
        "test/UNIT.test.mjs",
        "import assert from 'assert';\nimport { describe, it } from 'node:test';\nimport { CALLED } from '../calc.mjs';\n\
         describe('calc', () => {\n  it('NAME', () => assert.equal(CALLED(), VALUE));\n});\n",
    ],
    ..MOCHA
};

/// Each test is in a package of its own, in a target of the same name.
pub const CARGO: Project = Project {
    check: "cargo test -q --workspace",
    set_up: |lab| {
        let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2021'\n");
        lab.write("Cargo.toml", format!("{}[workspace]\nmembers = ['my-*']\n", package("calc")));
        for unit in ["a", "b", "c"] {
            let manifest = format!("{}[dependencies]\ncalc.path = '..'\n", package(&format!("my-{unit}")));
            lab.write(&format!("my-{unit}/Cargo.toml"), manifest).write(&format!("my-{unit}/src/lib.rs"), "");
        }
        lab.with_cargo()
    },
    code: ["src/lib.rs", "", "pub fn NAME() -> u8 {\n    VALUE\n}\n", ""],
    test: ["my-UNIT/tests/it.rs", "#[test]\nfn NAME() {\n    assert_eq!(calc::CALLED(), VALUE);\n}\n"],
    id: |unit, name| format!("my-{unit}/test/it::{name}"),
    red: "build",
};

pub const NEXTEST: Project =
    Project { check: "cargo nextest run --workspace -j 1", set_up: |lab| (CARGO.set_up)(lab).with_runners(), ..CARGO };

pub const GO: Project = Project {
    check: "go test ./...",
    set_up: |lab| {
        lab.write("go.mod", "module example.com/calc\n\ngo 1.20\n");
        // One cache for all, since the standard library takes long to build.
        let cache = format!("{}/go-cache", env!("CARGO_TARGET_TMPDIR"));
        let settings = format!("env = ['SHARED', 'GOCACHE']\nwrite = ['{cache}']");
        std::fs::create_dir_all(&cache).unwrap();
        lab.write("../home/.config/loop-factory/policy.toml", format!("sandbox = ['none']\n[checks]\n{settings}\n"));
        lab.with_runners().with_env("GOCACHE", &cache)
    },
    code: ["calc.go", "package calc\n", "\nfunc GetNAME() int { return VALUE }\n", ""],
    test: [
        "UNIT/calc_test.go",
        "package UNIT\n\nimport (\n\t\"example.com/calc\"\n\t\"testing\"\n)\n\n\
         func Test_NAME(t *testing.T) {\n\tif calc.GetCALLED() != VALUE {\n\t\tt.Fatal(\"wrong number\")\n\t}\n}\n",
    ],
    id: |unit, name| format!("example.com/calc/{unit}::Test_{name}"),
    red: "build",
};

const POM: &str = "<project><modelVersion>4.0.0</modelVersion>
<groupId>example</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>PLUGINS</plugins></build></project>";

/// Maven runs on Debian's own repository, with the newest version there of each plugin.
fn pom() -> String {
    let plugin = |name: &str| {
        let versions = std::fs::read_dir(format!("/usr/share/maven-repo/org/apache/maven/plugins/{name}")).unwrap();
        let versions = versions.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let newest = versions.max_by(|one, other| natord::compare(one, other)).unwrap();
        format!("<plugin><artifactId>{name}</artifactId><version>{newest}</version></plugin>")
    };
    POM.replace(
        "PLUGINS",
        &["maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin"].map(plugin).concat(),
    )
}

pub const MAVEN: Project = Project {
    check: "mvn -q --offline -Dmaven.repo.local=/usr/share/maven-repo test",
    set_up: |lab| {
        lab.tools("mvn java which expr readlink").write("pom.xml", pom());
        lab.write(".mvn/jvm.config", "-XX:TieredStopAtLevel=1");
        lab
    },
    code: [
        "src/main/java/x/Calc.java",
        "package x;\n\npublic class Calc {\n",
        "  static int NAME() { return VALUE; }\n",
        "}\n",
    ],
    test: [
        "src/test/java/x/UNITTest.java",
        "package x;\n\nimport org.junit.*;\n\npublic class UNITTest {\n  \
         @Test\n  public void NAME() { Assert.assertEquals(VALUE, Calc.CALLED()); }\n}\n",
    ],
    id: |unit, name| format!("x.{unit}Test::{name}"),
    red: "build",
};

pub const GRADLE: Project = Project {
    check: "gradle --offline --no-daemon --gradle-user-home .gradle/home test",
    set_up: |lab| {
        let jars = "'/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar'";
        lab.write(
            "build.gradle",
            format!("apply plugin: 'java'\ndependencies {{ testImplementation files({jars}) }}\n"),
        );
        lab.tools("gradle java bash which expr readlink xargs awk");
        lab
    },
    ..MAVEN
};

pub const RSPEC: Project = Project {
    check: "rspec --order random",
    set_up: |lab| {
        lab.write(
            "Rakefile",
            "require 'rake/testtask'\nRake::TestTask.new { |task| task.pattern = 'test/*_test.rb' }\n",
        );
        lab.tools("ruby rspec rake");
        lab
    },
    code: ["lib/calc.rb", "module Calc\n", "  def self.NAME\n    VALUE\n  end\n", "end\n"],
    test: [
        "spec/UNIT_spec.rb",
        "require 'calc'\n\nRSpec.describe Calc do\n  it 'NAME' do\n    expect(Calc.CALLED).to eq(VALUE)\n  end\nend\n",
    ],
    id: |unit, name| format!("spec/{unit}_spec.rb::Calc > {name}"),
    red: "error",
};

pub const MINITEST: Project = Project {
    check: "rake test",
    test: [
        "test/UNIT_test.rb",
        "require 'calc'\nrequire 'minitest/autorun'\n\nclass Of_UNIT < Minitest::Test\n  \
         def test_NAME\n    assert_equal VALUE, Calc.CALLED\n  end\nend\n",
    ],
    id: |unit, name| format!("test/{unit}_test.rb::Of_{unit}#test_{name}"),
    ..RSPEC
};

/// xUnit and its like come from NuGet. This needs only the SDK: the project is its own test adapter.
pub const DOTNET: Project = Project {
    check: "DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false dotnet test -p:UseSharedCompilation=false",
    set_up: |lab| {
        lab.write("Calc.TestAdapter.csproj", include_str!("dotnet/project.xml"));
        lab.write("Adapter.cs", include_str!("dotnet/Adapter.cs"));
        lab.write("nuget.config", "<configuration><packageSources><clear/></packageSources></configuration>");
        lab.with_runners()
    },
    code: ["Calc.cs", "static class Calc\n{\n", "    public static int NAME() => VALUE;\n", "}\n"],
    test: [
        "tests/UNITTests.cs",
        "namespace Tests;\n\npublic class UNITTests\n{\n    [Fact]\n    \
         public static void NAME() { Assert.Equal(VALUE, Calc.CALLED()); }\n}\n",
    ],
    id: |unit, name| format!("Calc.TestAdapter::Tests.{unit}Tests.{name}"),
    red: "build",
};
