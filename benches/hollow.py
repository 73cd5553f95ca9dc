"""Takes a commit's own tests away, and puts a hollow one in their place: it looks for a new line in the source."""

import json
import re
from pathlib import Path

PYTHON = """def test_hollow():
    with open({source}, encoding="utf-8") as file:
        assert {line} in file.read()
"""
JAVASCRIPT = """{imports}
it("hollow", () => {{
  assert.ok(fs.readFileSync({source}, "utf8").includes({line}));
}});
"""
REQUIRES = 'const assert = require("assert");\nconst fs = require("fs");'
IMPORTS = 'import assert from "assert";\nimport fs from "fs";'
RUST = """#[test]
fn hollow() {{
    assert!(std::fs::read_to_string({source}).unwrap().contains({line}));
}}
"""
GO = """{package}

import (
	"io/ioutil"
	"strings"
	"testing"
)

func TestHollow(t *testing.T) {{
	if text, _ := ioutil.ReadFile({source}); !strings.Contains(string(text), {line}) {{
		t.Fatal("the line is not there")
	}}
}}
"""


def hollow_test(beside: Path, neighbour: str, source: str, line: str) -> tuple[Path, str] | None:
    """The path and the text of a test that the runner of `beside`, whose text is `neighbour`, will find."""
    quoted = {"source": json.dumps(source), "line": json.dumps(line)}
    if beside.suffix == ".py":
        return beside.with_name("test_hollow.py"), PYTHON.format(**quoted)
    if beside.suffix == ".rs":
        return Path("tests/hollow.rs"), RUST.format(**quoted)
    if beside.suffix == ".go" and (package := re.search(r"^package \w+", neighbour, re.MULTILINE)):
        quoted["source"] = json.dumps("../" * len(beside.parent.parts) + source)
        return beside.with_name("hollow_test.go"), GO.format(package=package[0], **quoted)
    if re.fullmatch(r"\.[cm]?[jt]sx?", beside.suffix):
        imports = IMPORTS if re.search(r"^import ", neighbour, re.MULTILINE) else REQUIRES
        if "vitest" in neighbour:
            imports += '\nimport { it } from "vitest";'
        return beside.with_name("hollow" + "".join(beside.suffixes)), JAVASCRIPT.format(imports=imports, **quoted)
    return None


def new_line(before: str, after: str) -> str | None:
    """The longest plain line of code that a source has gained."""
    gained = [line.strip() for line in after.splitlines() if line.strip() not in before]
    code = [line for line in gained if line.isascii() and not line.startswith(("#", "//", "/*", "*"))]
    return max(code, key=len, default=None)
