//! Gherkin in a code fence, where each scenario is a criterion.

use crate::base::text;

const LANGUAGES: [&str; 3] = ["gherkin", "feature", "cucumber"];
const SCENARIO: [&str; 4] = ["Scenario:", "Scenario Outline:", "Scenario Template:", "Example:"];
/// What opens lines that are about several scenarios.
const SHARED: [&str; 3] = ["Feature:", "Rule:", "Background:"];

/// Each scenario with its steps, as one line. `None` if the block is no fence of Gherkin.
pub fn in_fence(source: &str) -> Option<Vec<String>> {
    let mut lines = source.lines().map(str::trim);
    let opening = lines.next().filter(|line| is_fence(line))?;
    let language = opening.trim_start_matches(['`', '~']).trim().to_lowercase();
    let is_comment_or_tag = |line: &str| line.starts_with(['#', '@']);
    let mut lines: Vec<&str> = lines.filter(|line| !is_comment_or_tag(line)).collect();
    lines.pop_if(|last| is_fence(last));

    let first = lines.iter().find(|line| !line.is_empty())?;
    let looks_like_it = opens_with(first, &["Feature:", "Scenario", "Given "]);
    if !(LANGUAGES.contains(&language.as_str()) || (language.is_empty() && looks_like_it)) {
        return None;
    }
    let are_named = lines.iter().any(|line| opens_with(line, &SCENARIO));
    let scenarios = if are_named { by_keyword(&lines) } else { by_blank_line(&lines) };
    Some(scenarios.iter().map(|scenario| text::one_line(&scenario.join(" "))).collect())
}

fn by_keyword<'l>(lines: &'l [&'l str]) -> Vec<&'l [&'l str]> {
    let parts = lines.chunk_by(|_, next| !opens_with(next, &SCENARIO) && !opens_with(next, &SHARED));
    parts.filter(|part| part.first().is_some_and(|first| opens_with(first, &SCENARIO))).collect()
}

/// For steps with no name, and for keywords in another language.
fn by_blank_line<'l>(lines: &'l [&'l str]) -> Vec<&'l [&'l str]> {
    let parts = lines.split(|line| line.is_empty() || line.starts_with("Feature:"));
    parts.filter(|part| part.first().is_some_and(|first| !opens_with(first, &SHARED))).collect()
}

fn is_fence(line: &str) -> bool {
    opens_with(line, &["```", "~~~"])
}

fn opens_with(line: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| line.starts_with(opening))
}
