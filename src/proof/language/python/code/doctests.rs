//! Rewrites the `>>>` examples in docstrings as tests, so that they are compared as any other.

/// Each docstring's examples become one test, with an assertion for each that shows its output.
pub fn as_tests(text: &str) -> Option<String> {
    let lines: Vec<&str> = text.lines().map(str::trim).collect();
    let mut written = vec![String::new(); lines.len()];
    // The line and the name of the definition whose docstring is being read.
    let mut owner = (0, "module");
    for (number, line) in lines.iter().enumerate() {
        let definition = ["def ", "async def ", "class "].iter().find_map(|keyword| line.strip_prefix(keyword));
        if let Some(rest) = definition {
            owner = (number, rest.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?);
        }
        let Some(source) = line.strip_prefix(">>> ") else {
            continue;
        };
        let is_output =
            |line: &&&str| !line.is_empty() && ![">>>", "\"\"\"", "'''", "```"].iter().any(|end| line.starts_with(end));
        let output: Vec<&str> = lines[number + 1..].iter().take_while(is_output).copied().collect();
        if output.iter().all(|line| line.starts_with("...")) || number == owner.0 {
            continue;
        }
        written[owner.0] = format!("def test_doc_of_{}():", owner.1);
        written[number] = format!("    assert {:?} == {:?}", source, output.join(" "));
    }
    written.iter().any(|line| !line.is_empty()).then(|| written.join("\n"))
}
