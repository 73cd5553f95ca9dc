"""Holds each JSON document that the tests saw against its schema. Usage: schemas.py SCHEMA-FOLDER LOG"""

import json
import sys
from pathlib import Path

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

schemas = {path.name.split(".")[0]: json.loads(path.read_text()) for path in Path(sys.argv[1]).iterdir()}
for schema in schemas.values():
    Draft202012Validator.check_schema(schema)
seen: dict[str, int] = {}
faults = set()
for line in Path(sys.argv[2]).read_text().splitlines():
    command, document = json.loads(line)
    words = command.split()
    words = words[next((place for place, word in enumerate(words) if any(name.split("-")[0] == word for name in schemas)), len(words)) :]
    name = next((name for name in ["-".join(words[:2]), "-".join(words[:1])] if name in schemas), "glance")
    name = "error" if isinstance(document, dict) and list(document) == ["error"] else name
    if "schema" in command.split()[:1]:
        continue
    seen[name] = seen.get(name, 0) + 1
    fault = best_match(Draft202012Validator(schemas[name]).iter_errors(document))
    if fault:
        faults.add(f"{name}: {list(fault.absolute_path)}: {fault.message[-200:]}")
print(f"{sum(seen.values())} documents met {len(seen)} of {len(schemas)} schemas; not seen: {' '.join(sorted(schemas.keys() - seen.keys()))}")
assert len(seen) > len(schemas) / 2, "too few documents were logged"
sys.exit("\n".join(sorted(faults)) or None)
