//! The parts of Maven's files that can change a check's verdict.

use roxmltree::Node;

use crate::base::text::is_among;
use crate::proof::language::manifest::{Counts, Setting, xml};

const TEST_PROPERTIES: &str = "skipTests skipITs skipExec test it.test groups excludedGroups testFailureIgnore \
    failIfNoTests argLine maven.main.skip";
const TEST_PLUGINS: &str = "maven-surefire-plugin maven-failsafe-plugin";
/// What changes only how fast tests run, or how they are reported.
const HARMLESS: &str = "forkCount reuseForks parallel threadCount trimStackTrace redirectTestOutputToFile reportFormat \
    reportsDirectory printSummary useFile runOrder";
/// Plugins that fail a build for what they find.
const JUDGING_PLUGINS: &str = "maven-checkstyle-plugin maven-pmd-plugin spotbugs-maven-plugin spotless-maven-plugin \
    jacoco-maven-plugin maven-enforcer-plugin maven-compiler-plugin";
const SWITCHES: &str = "skip testExcludes testIncludes failOnError failOnViolation failsOnError haltOnFailure";

pub fn pom(text: &str) -> Option<Vec<Setting>> {
    let document = xml::parse(text)?;
    let is_property = |node: &Node<'_, '_>| node.parent().is_some_and(|parent| xml::name(parent) == "properties");
    let properties: Vec<_> = document.descendants().filter(Node::is_element).filter(is_property).collect();
    let mut settings = Vec::new();
    for element in document.descendants().filter(Node::is_element) {
        let line = xml::line(element, text);
        if xml::name(element) == "dependency" {
            let source = Some(xml::text_of(element, "systemPath")).filter(|path| !path.is_empty());
            settings.push(Setting::new(Counts::WhenRedirected, xml::text_of(element, "artifactId"), source, line));
        } else if let Some(counts) = counts(element) {
            // A value may be set through a property, and a profile's holds only when that is active.
            let own = xml::outline(element);
            let is_used = |property: &&Node<'_, '_>| own.contains(&format!("${{{}}}", xml::name(**property)));
            let mut value = vec![own.clone(), plugin_of(element)];
            if own.contains("${") {
                value.extend(properties.iter().filter(is_used).map(|property| xml::outline(*property)));
            }
            if let Some(profile) = element.ancestors().find(|above| xml::name(*above) == "profile") {
                value.push(xml::text_of(profile, "id"));
                value.extend(profile.children().filter(|child| xml::name(*child) == "activation").map(xml::outline));
            }
            settings.push(Setting::new(counts, xml::name(element), value, line));
        }
    }
    Some(settings)
}

fn counts(element: Node<'_, '_>) -> Option<Counts> {
    let name = xml::name(element);
    let parent = element.parent().map_or("", xml::name);
    let plugin = plugin_of(element);
    let leaves_out = name.starts_with("skip") || name.ends_with(".skip") || name.starts_with("exclude");
    let setting = if leaves_out { Counts::WhenAdded } else { Counts::Always };
    if leaves_out && xml::text(element) == "false" {
        return None;
    }
    match parent {
        "modules" => Some(Counts::WhenLost),
        "project" if name == "packaging" && xml::text(element) == "pom" => Some(Counts::WhenAdded),
        "build" if name == "testSourceDirectory" => Some(Counts::Always),
        "properties" if plugin.is_empty() => steers_tests(name).then_some(setting),
        "configuration" if is_among(TEST_PLUGINS, &plugin) => (!is_among(HARMLESS, name)).then_some(setting),
        "configuration" if is_among(JUDGING_PLUGINS, &plugin) => is_among(SWITCHES, name).then_some(setting),
        "goals" if is_among(TEST_PLUGINS, &plugin) => Some(Counts::WhenLost),
        // The id of one of Maven's own runs, with another phase, switches that run off.
        "execution" if name == "phase" && xml::text_of(element.parent()?, "id").starts_with("default-test") => {
            Some(Counts::WhenAdded)
        }
        _ => None,
    }
}

fn steers_tests(property: &str) -> bool {
    is_among(TEST_PROPERTIES, property)
        || ["maven.test.", "surefire.", "failsafe."].iter().any(|start| property.starts_with(start))
            && !property.ends_with("version")
        || is_among("checkstyle.skip pmd.skip spotbugs.skip spotless.check.skip jacoco.skip enforcer.skip", property)
}

/// The name of the plugin that an element is in. It is empty if there is none.
fn plugin_of(element: Node<'_, '_>) -> String {
    let plugin = element.ancestors().find(|above| xml::name(*above) == "plugin");
    plugin.map(|plugin| xml::text_of(plugin, "artifactId")).unwrap_or_default()
}

/// Reads the options in `.mvn/maven.config` or `.mvn/jvm.config`.
pub fn options(text: &str) -> Option<Vec<Setting>> {
    const STEERING: &str = "-fn --fail-never -pl --projects -N --non-recursive -f --file -P --activate-profiles -rf";
    let mut settings = Vec::new();
    for (line, number) in text.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with('#')) {
        for word in line.split_whitespace() {
            let name =
                word.trim_start_matches("--define=").trim_start_matches("-D").split('=').next()?.trim_matches('"');
            if steers_tests(name) || is_among(STEERING, name) || word.starts_with("-P") {
                settings.push(Setting::new(Counts::WhenAdded, name, line.trim(), Some(number)));
            }
        }
    }
    Some(settings)
}
