//! The parts of a package manifest that set how tests run. Dependencies are not among them.

use serde_json::Value;

use super::{Doubt, Edit, FlagKind};
use crate::base::text::file_name;

const CARGO: &str = "lib/test lib/doctest lib/harness lib/path test package/autotests package/build package/workspace \
    profile patch replace features/default lints workspace/lints workspace/default-members workspace/exclude";
const NODE: &str = "jest mocha ava vitest tap c8 nyc babel eslintConfig config overrides resolutions pnpm packageManager \
    scripts/preinstall scripts/install scripts/postinstall scripts/prepare";
const PYTHON: &str = "tool/pytest tool/coverage tool/tox tool/mypy tool/ruff tool/pyright project/entry-points/pytest11 \
    project/scripts/pytest tool/poetry/plugins";

pub(super) fn judge(edit: &Edit<'_>) -> Option<Doubt> {
    let from_toml = |text: &str| toml::from_str::<Value>(text).unwrap_or_default();
    let from_json = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
    let (keys, parse): (&str, &dyn Fn(&str) -> Value) = match file_name(edit.change.path.as_str()) {
        "Cargo.toml" if edit.change.before.is_some() => (CARGO, &from_toml),
        "package.json" => (NODE, &from_json),
        "pyproject.toml" => (PYTHON, &from_toml),
        _ => return None,
    };
    let (before, after) = (parse(&edit.before), parse(&edit.after));
    let sides = |key: &str| (before.pointer(&format!("/{key}")), after.pointer(&format!("/{key}")));
    let shrinks = |key: &&str| {
        let (before, after) = sides(key);
        items(before).iter().any(|member| !items(after).contains(member))
    };
    let differs = |key: &&str| match sides(key) {
        // A new test target is an added test, if it keeps the usual harness.
        (before, after) if *key == "test" => {
            let is_plain = |target: &Value| {
                target.get("harness").is_none()
                    && target.get("test").is_none()
                    && target.get("required-features").is_none()
            };
            shrinks(key) || items(after).iter().any(|target| !items(before).contains(target) && !is_plain(target))
        }
        (before, after) => before != after,
    };
    let key = keys
        .split_whitespace()
        .find(differs)
        .or_else(|| ["workspace/members", "workspaces"].into_iter().find(shrinks))?;
    Some((FlagKind::RunnerSettings, format!("its `{}` changed", key.replace('/', "."))))
}

fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
