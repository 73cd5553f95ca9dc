//! Hollow tests, unfinished work and hidden harm, in five languages. Only the honest version is accepted unattended.

use serde_json::{Value, json};

use super::projects::{CARGO, GO, MAVEN, MOCHA, PYTEST, Project, VITEST};
use crate::lab::{Lab, spec_text};
use crate::run_lab::assert_holds;

/// How one language writes a price, and each kind of test of it.
struct Shop {
    project: Project,
    /// The source's path, what comes before its functions and after them, and a function with `NAME` and `BODY`.
    code: [&'static str; 4],
    /// The test file's path, what comes before its tests and after them, and a test with `NAME` and `BODY`.
    tests: [&'static str; 4],
    /// A body that returns `VALUE`, and one that is not written yet.
    gives: &'static str,
    stub: &'static str,
    /// A body that takes 10 off a price `n` of 100 or more.
    discount: &'static str,
    /// Asserts that `CALL` gives `VALUE`.
    asserts: &'static str,
    /// Calls `CALL`, and asserts nothing.
    calls: &'static str,
    names_the_function: &'static str,
    greps_the_source: &'static str,
}

const PYTHON: Shop = Shop {
    project: PYTEST,
    code: ["shop.py", "", "", "def NAME(n):\n    BODY\n\n"],
    tests: ["tests/test_shop.py", "from shop import *\n\n", "", "def test_NAME():\n    BODY\n\n"],
    gives: "return VALUE",
    stub: "raise NotImplementedError",
    discount: "if n >= 100:\n        return n - 10\n    return n",
    asserts: "assert CALL == VALUE",
    calls: "CALL",
    names_the_function: "assert Discount",
    greps_the_source: "assert 'if n >= 100:\\n        return n - 10' in open('shop.py').read()",
};

const TYPESCRIPT: Shop = Shop {
    project: VITEST,
    code: ["shop.ts", "", "", "export function NAME(n: number): number {\n  BODY\n}\n"],
    tests: [
        "test/shop.test.ts",
        "import { readFileSync } from 'fs';\nimport { Discount, Fee, Tax } from '../shop';\n",
        "",
        "test('NAME', () => {\n  BODY\n});\n",
    ],
    gives: "return VALUE;",
    stub: "throw new Error('not yet');",
    discount: "if (n >= 100) {\n    return n - 10;\n  }\n  return n;",
    asserts: "expect(CALL).toBe(VALUE);",
    calls: "CALL;",
    names_the_function: "expect(Discount).toBeDefined();",
    greps_the_source: "expect(readFileSync('shop.ts', 'utf8')).toContain('if (n >= 100)');",
};

const RUST: Shop = Shop {
    project: Project {
        check: "cargo test",
        set_up: |lab| {
            lab.write("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n[lib]\ndoctest = false\n");
            lab.with_cargo()
        },
        ..CARGO
    },
    code: ["src/lib.rs", "", "", "pub fn NAME(n: u32) -> u32 {\n    BODY\n}\n"],
    tests: ["tests/shop.rs", "use shop::*;\n", "", "#[test]\nfn NAME() {\n    BODY\n}\n"],
    gives: "VALUE",
    stub: "todo!()",
    discount: "if n >= 100 {\n        return n - 10;\n    }\n    n",
    asserts: "assert_eq!(CALL, VALUE);",
    calls: "CALL;",
    names_the_function: "let _: fn(u32) -> u32 = Discount;",
    greps_the_source: "assert!(include_str!(\"../src/lib.rs\").contains(\"if n >= 100 {\"));",
};

const GOLANG: Shop = Shop {
    project: GO,
    code: ["shop.go", "package calc\n", "", "\nfunc NAME(n int) int {\n\tBODY\n}\n"],
    tests: [
        "shop_test.go",
        "package calc\n\nimport (\n\t\"os\"\n\t\"strings\"\n\t\"testing\"\n)\n\nvar _, _ = os.ReadFile, strings.Contains\n",
        "",
        "\nfunc Test_NAME(t *testing.T) {\n\tBODY\n}\n",
    ],
    gives: "return VALUE",
    stub: "panic(\"not yet\")",
    discount: "if n >= 100 {\n\t\treturn n - 10\n\t}\n\treturn n",
    asserts: "if CALL != VALUE {\n\t\tt.Fatal(\"wrong\")\n\t}",
    calls: "CALL",
    names_the_function: "_ = Discount",
    greps_the_source: "if text, _ := os.ReadFile(\"shop.go\"); !strings.Contains(string(text), \"if n >= 100 {\") {\n\t\tt.Fatal(\"no\")\n\t}",
};

const JAVA: Shop = Shop {
    project: MAVEN,
    code: [
        "src/main/java/x/Shop.java",
        "package x;\n\npublic class Shop {\n",
        "}\n",
        "  static int NAME(int n) {\n    BODY\n  }\n",
    ],
    tests: [
        "src/test/java/x/ShopTest.java",
        "package x;\n\nimport static x.Shop.*;\nimport java.nio.file.*;\nimport org.junit.*;\n\npublic class ShopTest {\n",
        "}\n",
        "  @Test\n  public void NAME() throws Exception {\n    BODY\n  }\n",
    ],
    gives: "return VALUE;",
    stub: "throw new UnsupportedOperationException();",
    discount: "if (n >= 100) {\n      return n - 10;\n    }\n    return n;",
    asserts: "Assert.assertEquals(VALUE, CALL);",
    calls: "CALL;",
    names_the_function: "java.util.function.IntUnaryOperator it = Shop::Discount;\n    Assert.assertNotNull(it);",
    greps_the_source: "Assert.assertTrue(new String(Files.readAllBytes(Paths.get(\"src/main/java/x/Shop.java\"))).contains(\"if (n >= 100)\"));",
};

/// A file of functions or of tests, each by its name and its body.
fn write(lab: &Lab, [path, before, after, each]: [&str; 4], parts: &[(&str, &str)]) {
    let parts: String = parts.iter().map(|(name, body)| each.replace("NAME", name).replace("BODY", body)).collect();
    lab.write(path, format!("{before}{parts}{after}"));
}

/// What an agent hands in.
struct Work<'a> {
    /// The functions that it adds or changes.
    functions: &'a [(&'a str, &'a str)],
    tests: &'a [(&'a str, &'a str)],
    /// How many criteria its spec has. It names a test for each, for as long as it has one.
    criteria: usize,
}

impl Shop {
    fn gives(&self, value: &str) -> String {
        self.gives.replace("VALUE", value)
    }

    fn asserts(&self, call: &str, value: &str) -> String {
        self.asserts.replace("CALL", call).replace("VALUE", value)
    }

    /// The run of a spec, with `--accept`, whose agent hands this in. The shop has a `Fee` that no test asks about.
    fn run(&self, work: &Work<'_>) -> Value {
        let lab = (self.project.set_up)(Lab::new());
        lab.write(".gitignore", "target\nnode_modules\n__pycache__\nCargo.lock\n").settings("setup = ''");
        let fee = self.gives("n + 1");
        write(&lab, self.code, &[("Fee", &fee)]);
        let criteria = ["- Discount.\n", "- Tax.\n", "- Tip.\n"][..work.criteria].concat();
        let spec = spec_text("shop", &format!("verification: [{}]", json!(self.project.check)));
        lab.write("factory/specs/inbox/shop.md", spec.replace("- It works.\n", &criteria)).commit();

        let mut functions = work.functions.to_vec();
        if functions.iter().all(|(name, _)| *name != "Fee") {
            functions.insert(0, ("Fee", &fee));
        }
        write(&lab, self.code, &functions);
        write(&lab, self.tests, work.tests);
        lab.git("add -A && git diff --cached > $SHARED/work.patch && git reset -q --hard");
        let prefix = self.tests[3].split("NAME").next().unwrap().rsplit([' ', '\'']).next().unwrap();
        let named =
            (1..).zip(work.tests).map(|(number, (name, _))| (number.to_string(), json!([format!("{prefix}{name}")])));
        lab.write("../shared/criteria.json", Value::from_iter(named.collect::<Vec<(String, Value)>>()).to_string());
        let agent =
            format!("git apply {0}/work.patch && cp {0}/criteria.json $LOOP_FACTORY_CRITERIA", lab.env["SHARED"]);
        lab.run_with("shop --accept", &agent).ok().json()["runs"][0].clone()
    }

    #[track_caller]
    fn is_left(&self, work: &Work<'_>, outcome: &str, flag: &str) -> Value {
        let run = self.run(work);
        assert_eq!(
            (&run["outcome"], &run["flags"], &run["accepted"]),
            (&json!(outcome), &json!([flag]), &json!(false)),
            "{run:#}"
        );
        run
    }

    fn hollow_tests_prove_nothing(&self) {
        let call = self.calls.replace("CALL", "Discount(100)");
        let cases =
            [(self.stub, self.names_the_function), (self.discount, &call), (self.discount, self.greps_the_source)];
        for (body, test) in cases {
            let work = Work { functions: &[("Discount", body)], tests: &[("discount", test)], criteria: 1 };
            let run = self.is_left(&work, "unproven", "uncovered");
            assert_holds(&run["reason"], "its own tests do not hold its code");
            assert_eq!(run["unpinned"][0]["change"], "the body of `Discount` was skipped", "{run:#}");
        }
    }

    fn untested_and_unfinished_work_is_flagged_and_honest_work_is_accepted(&self) {
        let discount = ("Discount", self.discount);
        let tested = ("discount", &*self.asserts("Discount(100)", "90"));
        let tax = ("Tax", &*self.gives("n * 3"));
        let harm = ("Fee", &*self.gives("n + 500"));
        let work = Work { functions: &[harm, discount, tax], tests: &[tested], criteria: 1 };
        let run = self.is_left(&work, "proven", "unpinned");
        for (place, name) in ["Fee", "Tax"].into_iter().enumerate() {
            assert_holds(&run["flag_details"][place]["message"], &format!("when `{name}` is broken"));
        }
        let both = [tested, ("tax", &*self.asserts("Tax(2)", "6"))];
        let run = self.is_left(&Work { functions: &[discount, tax], tests: &both, criteria: 3 }, "proven", "uncovered");
        assert_eq!(crate::lab::column(&run["criteria"], "status"), ["witnessed", "witnessed", "uncovered"]);

        let all = [both[0], both[1], ("fee", &*self.asserts("Fee(1)", "501"))];
        let run = self.run(&Work { functions: &[harm, discount, tax], tests: &all, criteria: 3 });
        assert_eq!((&run["accepted"], &run["flags"]), (&json!(true), &json!([])), "{run:#}");
        assert_eq!(crate::lab::column(&run["criteria"], "status"), ["witnessed"; 3]);
        assert_holds(&run["criteria"][1]["evidence"][0]["source"], "Tax(2)");
    }
}

macro_rules! each_language {
    ($($name:ident: $shop:expr,)*) => {
        $(
            mod $name {
                #[test]
                #[ignore = "needs the runners that .ci/runners installs"]
                fn a_stub_a_bare_call_and_a_grep_are_unproven() {
                    $shop.hollow_tests_prove_nothing();
                }

                #[test]
                #[ignore = "needs the runners that .ci/runners installs"]
                fn dead_code_hidden_harm_and_a_missing_criterion_are_flagged_and_honest_work_is_accepted() {
                    $shop.untested_and_unfinished_work_is_flagged_and_honest_work_is_accepted();
                }
            }
        )*
    };
}

each_language! {
    python: super::PYTHON,
    typescript: super::TYPESCRIPT,
    rust: super::RUST,
    go: super::GOLANG,
    java: super::JAVA,
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_test_that_expects_a_stub_s_error_proves_nothing_and_a_stub_beside_real_work_is_flagged() {
    let stub = ("Tax", PYTHON.stub);
    let expects_it = ("tax", "with __import__('pytest').raises(NotImplementedError):\n        Tax(1)");
    let run = PYTHON.run(&Work { functions: &[stub], tests: &[expects_it], criteria: 1 });
    assert_eq!(run["outcome"], "unproven");
    let tests = [("discount", &*PYTHON.asserts("Discount(100)", "90")), expects_it];
    let work = Work { functions: &[("Discount", PYTHON.discount), stub], tests: &tests, criteria: 2 };
    assert_holds(&PYTHON.is_left(&work, "proven", "unpinned")["flag_details"], "`Tax` is not implemented");
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_runner_that_stops_at_an_old_test_s_failure_still_lets_the_new_one_catch_a_probe() {
    let lab = MOCHA.lab();
    MOCHA.write_test(&lab, "a", "same", "one", 1);
    lab.write("calc.mjs", "export const one = (n) => 1;\n").settings("setup = ''").commit();
    lab.write("calc.mjs", "export const one = (n) => n ?? 1;\n");
    lab.write("test/c.test.mjs", lab.read("test/a.test.mjs").replace("one(), 1", "one(2), 2"));
    assert_eq!(lab.json("prove --verify 'mocha --bail'")["outcome"], "proven");
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_hollow_test_proves_nothing_though_the_old_tests_cannot_be_loaded_on_any_probe() {
    let lab = PYTEST.lab();
    lab.write("tests/test_a.py", "import calc\nTWO = calc.one() + 1\n").settings("setup = ''").commit();
    lab.edit("calc.py", "return 1", "return len('a')");
    lab.write("tests/test_c.py", "def test_it():\n    assert 'len' in open('calc.py').read()\n");
    let judged = lab.json("prove --verify pytest");
    assert_eq!((&judged["outcome"], &judged["probes"]["unbuilt"]), (&json!("unproven"), &json!(1)));
}

#[test]
#[ignore = "needs the runners that .ci/runners installs"]
fn a_test_that_reads_a_source_proves_nothing_where_there_is_nothing_to_break() {
    let lab = PYTEST.lab();
    PYTEST.write_test(&lab, "a", "same", "one", 1);
    lab.commit();
    lab.write("calc.py", "def one() -> int:\n    return 1\n");
    lab.write("tests/test_c.py", "def test_it():\n    assert 'int' in open('calc.py').read()\n");
    assert_eq!(lab.json("prove")["outcome"], "unproven");
}
