//! The parts of MSBuild's files that can change a check's verdict.

use roxmltree::Node;

use crate::base::text::is_among;
use crate::proof::language::manifest::{Counts, Manifest, Setting, xml};

pub const MANIFESTS: &[Manifest] = &[
    Manifest { files: "*.{cs,fs,vb}proj *.slnx", read: project, is_judged_when_new: false },
    Manifest {
        files: "Directory.Build.{props,targets} Directory.Packages.props",
        read: project,
        is_judged_when_new: true,
    },
    Manifest { files: "*.sln", read: solution, is_judged_when_new: false },
];

// MSBuild ignores case, so these are in small letters.
const PROPERTIES: &str = "runsettingsfilepath testingplatformcommandlinearguments enabledefaultcompileitems \
    enabledefaultitems defaultitemexcludes vstesttestcasefilter vstestsetting vstestlisttests vstestnobuild \
    vstesttestadapterpath";
/// Without these, a project's tests are not found, and nothing fails.
const RUNNERS: &str = "microsoft.net.test.sdk xunit.runner.visualstudio nunit3testadapter mstest.testadapter mstest";

fn project(text: &str) -> Option<Vec<Setting>> {
    let document = xml::parse(text)?;
    let mut settings = Vec::new();
    for element in document.descendants().filter(Node::is_element) {
        let line = xml::line(element, text);
        let conditions: Vec<&str> = element.ancestors().filter_map(|above| above.attribute("Condition")).collect();
        let mut add = |counts, name: &str, value: String| {
            settings.push(Setting::new(counts, name, format!("{value} {conditions:?}"), line));
        };
        let name = xml::name(element);
        let included = element.attribute("Include").unwrap_or_default();
        let value = xml::text(element).to_lowercase();
        match name.to_lowercase().as_str() {
            "istestproject" | "istestingplatformapplication" if value == "true" => add(Counts::WhenLost, name, value),
            "istestproject" | "istestingplatformapplication" => add(Counts::WhenAdded, name, value),
            "treatwarningsaserrors" if value == "true" => add(Counts::WhenLost, name, value),
            "compile" | "packagereference" if element.has_attribute("Remove") => {
                add(Counts::WhenAdded, &format!("{name} Remove"), xml::outline(element));
            }
            "compile" if element.has_attribute("Exclude") => add(Counts::WhenAdded, name, xml::outline(element)),
            "packagereference" if is_among(RUNNERS, &included.to_lowercase()) => {
                add(Counts::WhenLost, included, String::new());
            }
            "target" if element.attributes().any(|one| one.value().to_lowercase().split(';').any(is_test_target)) => {
                add(Counts::WhenAdded, name, xml::outline(element));
            }
            "project" if element.has_attribute("Path") => {
                add(Counts::WhenLost, name, element.attribute("Path")?.replace('\\', "/"));
            }
            property if is_among(PROPERTIES, property) => add(Counts::Always, name, value),
            _ => {}
        }
        settings.extend(dependency(element, included, line));
    }
    Some(settings)
}

fn is_test_target(name: &str) -> bool {
    is_among("vstest test", name.trim())
}

/// A package, or the library or the project that may take its place.
fn dependency(element: Node<'_, '_>, included: &str, line: Option<usize>) -> Option<Setting> {
    let file = included.rsplit(['/', '\\']).next()?;
    let (name, source) = match xml::name(element) {
        "PackageReference" => (included, None),
        "Reference" => (included.split(',').next()?, Some(xml::text_of(element, "HintPath"))),
        "ProjectReference" => (file.rsplit_once('.')?.0, Some("a project".to_owned())),
        _ => return None,
    };
    Some(Setting::new(Counts::WhenRedirected, name.to_lowercase(), source, line))
}

/// The projects that a solution builds.
fn solution(text: &str) -> Option<Vec<Setting>> {
    let mut settings = Vec::new();
    for line in text.lines().filter(|line| line.trim_start().starts_with("Project(")) {
        let [_, _, _, name, _, path, _, id, ..] = line.split('"').collect::<Vec<_>>()[..] else { return None };
        if path.ends_with("proj") && text.contains(&format!("{id}.Debug|Any CPU.Build.0")) {
            settings.push(Setting::new(Counts::WhenLost, name, "built", None));
        }
        if path.ends_with("proj") {
            settings.push(Setting::new(Counts::WhenLost, name, "listed", None));
        }
    }
    Some(settings)
}
