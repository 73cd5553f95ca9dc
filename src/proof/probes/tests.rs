//! Which probes a change gets, and the text that each makes.

use proptest::prelude::*;

use super::Plan;
use crate::proof::code::parse_raw;
use crate::proof::rules::in_memory::with_review;
use crate::proof::rules::reader_of;

const PYTHON: &str = "import logging\n\nLIMIT = 3\n\n\ndef total(items):\n    \"\"\"Sums them.\"\"\"\n    logging.info('summing')\n    if not items:\n        raise ValueError('none' + '!')\n    found = sum(items)\n    found += LIMIT\n    items.clear()\n    return found\n\n\ndef half(n): return n / 2\n";
const TYPESCRIPT: &str = "export function total(items: number[]): number {\n  if (items.length === 0) throw new Error('none');\n  let found = 0;\n  for (let i = 0; i < items.length; i++) {\n    found += items[i];\n  }\n  items.pop();\n  return found;\n}\n\nexport const half = (n: number) => n / 2;\n";
const RUST: &str = "pub fn total(items: &mut Vec<u8>) -> Result<u8, String> {\n    if items.is_empty() {\n        return Err(\"none\".into());\n    }\n    let found = items[0] + 1;\n    items.clear();\n    Ok(found)\n}\n\npub fn make() -> Thing {\n    Thing\n}\n\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn sums() {\n        assert_eq!(1, 1);\n    }\n}\n";
const GO: &str = "package a\n\nfunc Total(items []int) (Sum, error) {\n\tfound, err := sum(items)\n\tif err != nil {\n\t\treturn Sum{}, err\n\t}\n\tif found > 9 {\n\t\tfound = 9\n\t}\n\tlog.Printf(\"done\")\n\treturn Sum{found}, nil\n}\n";
const JAVA: &str = "class A {\n  A(int n) {\n    this.n = n;\n  }\n\n  boolean isBig(int m) {\n    seen.add(m);\n    return m > n;\n  }\n\n  void nothing() {}\n}\n";
const CSHARP: &str = "class A\n{\n    public int Half(int n) => n / 2;\n\n    public void Add(int n)\n    {\n        if (n > 0)\n        {\n            Seen.Add(n);\n        }\n    }\n}\n";
const RUBY: &str =
    "class A\n  def add(n)\n    return 0 if n.nil?\n    @seen << n\n    save(n)\n  end\n\n  def half(n) = n / 2\nend\n";
const SHELL: &str =
    "set -e\nslug() {\n  if [ -z \"$1\" ]; then\n    exit 2\n  fi\n  echo \"$1\" | tr A-Z a-z\n}\nslug \"$1\"\n";
const SOURCES: [(&str, &str); 8] = [
    ("a.py", PYTHON),
    ("a.ts", TYPESCRIPT),
    ("src/a.rs", RUST),
    ("a.go", GO),
    ("A.java", JAVA),
    ("A.cs", CSHARP),
    ("lib/a.rb", RUBY),
    ("a.sh", SHELL),
];

fn plan(path: &str, before: &str, after: &str) -> Plan {
    let old = [(path, before)];
    with_review("true", if before.is_empty() { &[] } else { &old }, &[(path, after)], &[], Plan::of)
}

fn changes(plan: &Plan) -> Vec<String> {
    plan.probes.iter().map(|probe| format!("{}: {}", probe.line, probe.change)).collect()
}

fn is_well_formed(path: &str, text: &str) -> bool {
    let code = reader_of(path).unwrap();
    !parse_raw(code.dialect(path, text).unwrap_or(code), text).unwrap().root_node().has_error()
}

#[test]
fn every_function_is_emptied_before_any_line_gets_its_one_fault() {
    let listed = SOURCES.map(|(path, text)| format!("{path}\n  {}", changes(&plan(path, "", text)).join("\n  ")));
    insta::assert_snapshot!(listed.join("\n"), @r#"
    a.py
      6: the body of `total` was skipped
      17: the body of `half` was skipped
      9: `not items` was made false
      17: `/` became `*` in `n / 2`
      12: `found += LIMIT` was dropped
      13: `items.clear()` was dropped
      14: `return found` lost its value
    a.ts
      1: the body of `total` was skipped
      11: the body of `half` was skipped
      2: `items.length === 0` was made false
      11: `/` became `*` in `n / 2`
      5: `found += items[i]` was dropped
      7: `items.pop()` was dropped
      4: `<` became `<=` in `i < items.length`
      8: `return found` lost its value
      3: `0` became `1` in `found = 0`
    src/a.rs
      1: the body of `total` was skipped
      10: `make` was made to fail when it is called
      2: `items.is_empty()` was made false
      6: `items.clear()` was dropped
      5: `+` became `-` in `items[0] + 1`
    a.go
      3: the body of `Total` was skipped
      8: `found > 9` was made false
      12: `return Sum{found}, nil` lost its value
    A.java
      3: `this.n = n` was dropped
      6: the body of `isBig` was skipped
      11: `nothing` was made to fail when it is called
      7: `seen.add(m)` was dropped
      8: `>` became `<=` in `m > n`
    A.cs
      3: the body of `Half` was skipped
      5: the body of `Add` was skipped
      3: `/` became `*` in `n / 2`
      7: `n > 0` was made false
    lib/a.rb
      2: the body of `add` was skipped
      8: the body of `half` was skipped
      3: `n.nil?` was made false
      8: `/` became `*` in `n / 2`
      5: `save(n)` was dropped
    a.sh
      8: `slug "$1"` was dropped
      2: the body of `slug` was skipped
      3: `[ -z "$1" ]` was made false
      4: `exit 2` was dropped
      6: `echo "$1" | tr A-Z a-z` was dropped
    "#);
}

#[test]
fn a_probe_keeps_every_line_of_its_file_and_is_well_formed_however_the_file_was_saved() {
    for (path, text) in SOURCES {
        let saved = [
            text.to_owned(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.trim_end().to_owned(),
            text.replace('\n', "\r"),
        ];
        // To a shell, those are other words.
        for saved in saved.iter().filter(|saved| !(path.ends_with(".sh") && saved.contains('\r'))) {
            let plan = plan(path, "", saved);
            assert_eq!(changes(&plan), changes(&self::plan(path, "", text)), "{saved:?}");
            let probed = plan.probes.iter().map(|probe| plan.file_with(probe));
            for (_, broken) in probed.chain(plan.inert_files(100)) {
                assert_ne!(broken, *saved);
                assert!(is_well_formed(path, &broken), "{broken}");
                assert!(text.lines().all(|line| broken.contains(line.trim())), "{broken}");
            }
        }
    }
}

#[test]
fn only_what_has_changed_in_meaning_is_probed() {
    let edited = |from: &str, to: &str| changes(&plan("a.py", PYTHON, &PYTHON.replace(from, to)));
    let emptied = "6: the body of `total` was skipped";
    assert_eq!(edited("items.clear()", "items.pop()"), [emptied, "13: `items.pop()` was dropped"]);
    assert_eq!(edited("    items.clear()\n", ""), [emptied]);
    assert_eq!(edited("LIMIT = 3", "LIMIT = 4"), ["3: `LIMIT` got its old value back"]);
    let harmless = [
        ("Sums them.", "Adds them."),
        ("'summing'", "'adding %d', len(items)"),
        ("total(items):", "total(items: list[int]) -> int:"),
        ("sum(items)", "sum(  # all of them\n        items,\n    )"),
        ("'none'", "\"none\""),
        ("import logging", "import logging\nimport os"),
        ("import logging", "import logging\n__version__ = '2'"),
    ];
    for (from, to) in harmless {
        assert_eq!(edited(from, to), [""; 0], "{to}");
    }
    let (first, second) = PYTHON.split_at(PYTHON.find("def half").unwrap());
    let moved = with_review("true", &[("a.py", PYTHON)], &[("a.py", first), ("b.py", second)], &[], Plan::of);
    assert_eq!(changes(&moved), [""; 0]);
}

#[test]
fn a_default_a_named_lambda_and_a_lone_constant_are_probed_too() {
    let before = "def read(path, errors='strict'):\n    return open(path, errors=errors)\n";
    let restored = plan("a.py", before, &before.replace("strict", "ignore"));
    assert_eq!(changes(&restored), ["1: the body of `read` was skipped", "1: `errors` got its old value back"]);
    assert!(restored.file_with(&restored.probes[1]).1.ends_with(before));
    assert_eq!(changes(&plan("a.py", before, &before.replace("errors='", "errors: str = '"))), [""; 0]);
    assert_eq!(changes(&plan("a.py", "", "wipe = lambda path: remove(path)\n")), ["1: the body of `wipe` was skipped"]);
    let pattern = plan("a.js", "", "exports.WORD = /^a+$/;\n");
    assert!(pattern.file_with(&pattern.probes[0]).1.ends_with("\nexports.WORD = /x^a+$/;\n"));
}

#[test]
fn after_one_function_that_a_test_names_come_those_that_none_does_and_a_stub_is_known() {
    let code = "def a():\n    return 1\n\ndef c():\n    return 1\n\ndef b():\n    raise NotImplementedError\n";
    let after = [("a.py", code), ("test_a.py", "def test_it():\n    assert a() == c()\n")];
    let plan = with_review("true", &[], &after, &[], Plan::of);
    let units = plan.probes.iter().map(|probe| (probe.unit.function.as_deref(), probe.unit.is_stub));
    assert_eq!(units.take(3).collect::<Vec<_>>(), [(Some("a"), false), (Some("b"), true), (Some("c"), false)]);
}

#[test]
fn a_line_that_only_quotes_the_name_that_it_makes_is_not_dropped() {
    let source = "def make(n):\n    T = TypeVar(\"T\")\n    n = wrap(n, T)\n    return n\n";
    let dropped =
        Vec::from_iter(changes(&plan("a.py", "", source)).into_iter().filter(|change| change.contains("dropped")));
    assert!(dropped.len() == 1 && dropped[0].contains("wrap(n, T)"), "{dropped:?}");
}

#[test]
fn tests_examples_and_generated_files_get_no_probe() {
    for path in ["tests/test_a.py", "examples/a.py", "docs/conf.py", "setup.py"] {
        assert_eq!(changes(&plan(path, "", PYTHON)), [""; 0], "{path}");
    }
    assert_eq!(changes(&plan("a.py", "", &format!("# @generated\n{PYTHON}"))), [""; 0]);
    assert!(!plan("src/com/example/A.java", "", JAVA).probes.is_empty());
}

#[test]
fn a_file_that_could_not_be_written_back_is_named_and_not_probed() {
    let plan = plan("a.py", "", &PYTHON.replace("Sums", "\u{fffd}"));
    assert_eq!((plan.probes.len(), plan.unread.len()), (0, 1));
}

#[test]
fn where_there_is_no_grammar_each_hunk_is_undone() {
    let before = "int a() {\n  return 1;\n}\n\nint b() {\n  return 2;\n}\n";
    let plan = plan("a.c", before, &before.replace("1", "3").replace("int b", "// Two.\nint b"));
    assert_eq!(changes(&plan), ["2: the change of 1 line was undone"]);
    assert_eq!(plan.file_with(&plan.probes[0]).1, before.replace("int b", "// Two.\nint b"));
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn no_damage_to_a_source_makes_its_probes_panic(
        which in 0..SOURCES.len(),
        cuts in prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize, "[(){}é\"\n\r\\\\ #]{0,3}"), 1..4),
    ) {
        let (path, text) = SOURCES[which];
        let mut letters: Vec<char> = text.chars().collect();
        for (place, length, inserted) in cuts {
            let start = place.index(letters.len());
            letters.splice(start..letters.len().min(start + length), inserted.chars());
        }
        let damaged = String::from_iter(letters);
        let plan = plan(path, text, &damaged);
        for probe in &plan.probes {
            prop_assert!(probe.line <= damaged.split('\n').count());
            prop_assert_ne!(&plan.file_with(probe).1, &damaged);
        }
    }
}
