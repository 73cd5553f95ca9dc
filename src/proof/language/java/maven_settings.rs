//! Has the Maven of a private home fetch from the user's local repository first, which it only reads.

use std::ops::Range;
use std::path::{Path, PathBuf};

use roxmltree::Document;

use crate::host::{env, fs};

pub const NAME: &str = ".m2/settings.xml";

pub fn users_repository() -> Option<PathBuf> {
    let home = env::home()?;
    let settings = fs::read_text(&home.join(NAME), fs::MIB).ok().flatten();
    let named = settings.and_then(|settings| {
        let document = Document::parse(&settings.content).ok()?;
        let folder = document.root_element().children().find(|node| node.has_tag_name("localRepository"))?.text()?;
        Some(PathBuf::from(folder.trim().replace("${user.home}", &home.to_string_lossy())))
    });
    Some(named.unwrap_or(home.join(".m2/repository"))).filter(|folder| folder.is_dir())
}

/// The settings, with that repository as a remote one.
pub fn reading(repository: &Path, settings: Option<String>) -> String {
    let mut settings = settings.unwrap_or("<settings></settings>".into());
    if let Some(local) = element(&settings, "localRepository") {
        settings.replace_range(local, "");
    }
    let address = repository.to_string_lossy().replace('%', "%25").replace('&', "%26").replace('<', "%3C");
    let policy = "<checksumPolicy>ignore</checksumPolicy>";
    let source = format!(
        "<id>your-own</id><url>file://{address}</url><releases>{policy}</releases><snapshots>{policy}</snapshots>"
    );
    // A profile that is active by default gives way to any other, so this one asks that a property be absent.
    let profile = format!(
        "<profile><id>your-own</id><activation><property><name>!loop-factory</name></property></activation>\
         <repositories><repository>{source}</repository></repositories>\
         <pluginRepositories><pluginRepository>{source}</pluginRepository></pluginRepositories></profile>"
    );
    match element(&settings, "profiles") {
        Some(empty) if settings[empty.clone()].ends_with("/>") => {
            settings.replace_range(empty, &format!("<profiles>{profile}</profiles>"));
        }
        Some(profiles) => insert_last(&mut settings, profiles.end, &profile),
        None => {
            let end = Document::parse(&settings).map_or(0, |document| document.root_element().range().end);
            insert_last(&mut settings, end, &format!("<profiles>{profile}</profiles>"));
        }
    }
    settings
}

fn element(settings: &str, name: &str) -> Option<Range<usize>> {
    let document = Document::parse(settings).ok()?;
    document.root_element().children().find(|node| node.has_tag_name(name)).map(|node| node.range())
}

/// Puts text before the closing tag of the element that ends there.
fn insert_last(settings: &mut String, end: usize, text: &str) {
    if let Some(closing) = settings[..end].rfind("</") {
        settings.insert_str(closing, text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_settings_gain_one_profile_and_lose_their_local_repository() {
        for (settings, profiles) in [
            (None, 1),
            (Some("<settings><localRepository>/theirs</localRepository><profiles/></settings><!-- </a> -->"), 1),
            (Some("<settings xmlns='x'>\r\n<profiles><profile/></profiles></settings>"), 2),
        ] {
            let adapted = reading(Path::new("/a&b"), settings.map(String::from));
            let document = Document::parse(&adapted).unwrap();
            let named = |name: &str| document.descendants().filter(|node| node.has_tag_name(name)).count();
            assert_eq!([named("profiles"), named("profile"), named("localRepository")], [1, profiles, 0], "{adapted}");
        }
    }
}
