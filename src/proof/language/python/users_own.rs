//! The Python that the user's own tests run with, and the small environment through which a checkout borrows it.
//!
//! That environment reads the user's packages where they are, installs only into itself, and has each editable install
//! of the user's checkout point at its own.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::needs::{self, Needs};
use super::own_copies::OwnCopies;
use crate::base::error::Result;
use crate::base::text;
use crate::host::process::{Ending, Job};
use crate::host::{env, fs, process};
use crate::proof::language::ProjectFolder;

const USUAL_NAMES: [&str; 4] = [".venv", "venv", "env", ".env"];
/// Its place in a private home, when the user's is not in their checkout.
const IN_HOME: &str = ".venv";
/// It imports nothing that a file in the project could stand in for.
const QUESTION: &str = "import sys\n\
    print('python%d.%d%s' % (*sys.version_info[:2], 't' * ('t' in sys.abiflags)), sys.prefix, sys.base_prefix, \
    getattr(sys, '_base_executable', sys.executable), *sys.path, sep='\\n')";
const MAX_SMALL_FILE: u64 = fs::MIB;

#[derive(Debug)]
pub struct UsersPython {
    /// Such as `python3.12`.
    name: String,
    prefix: PathBuf,
    base_prefix: PathBuf,
    interpreter: PathBuf,
    /// The folders of installed packages, in the order in which they are searched.
    sites: Vec<PathBuf>,
    /// The environment's folder in the project, if it is there.
    pub in_project: Option<&'static str>,
    project: PathBuf,
    /// The top of the user's checkout.
    checkout: PathBuf,
}

impl UsersPython {
    /// The environment in the project's folder, else the Python on `PATH`. A tracked folder is never run.
    ///
    /// `None` if there is no environment, and the folder holds no Python project.
    pub fn find(checkout: &Path, project: &Path, is_tracked: &dyn Fn(&str) -> bool) -> Option<Self> {
        let is_environment = |name: &&str| project.join(name).join("pyvenv.cfg").is_file() && !is_tracked(name);
        let in_project = USUAL_NAMES.into_iter().find(is_environment);
        if in_project.is_none() && env::var("VIRTUAL_ENV").is_none() && !needs::is_project(&ProjectFolder(project)) {
            return None;
        }
        let ask = |program: PathBuf| Self::ask(&program, checkout, project);
        match in_project.and_then(|name| ask(project.join(name).join("bin/python"))) {
            Some(python) => Some(Self { in_project, ..python }),
            None => ask(env::find_program("python3").filter(|program| program.is_absolute())?),
        }
    }

    fn ask(program: &Path, checkout: &Path, project: &Path) -> Option<Self> {
        let command = [program.as_os_str(), "-B".as_ref(), "-c".as_ref(), QUESTION.as_ref()];
        let mut job = Job::new(command, project, Duration::from_secs(30));
        // A relative one would have it import the project's own `sitecustomize`.
        job.env.insert("PYTHONPATH".into(), String::new());
        let (Ending::Exited(0), printed) = process::capture(job).ok()? else { return None };
        let mut lines = printed.lines().skip_while(|line| !line.starts_with("python3."));
        Some(Self {
            name: lines.next()?.to_owned(),
            prefix: lines.next()?.into(),
            base_prefix: lines.next()?.into(),
            interpreter: fs::canonical(Path::new(lines.next()?)).ok()?,
            sites: lines
                .filter(|line| line.ends_with("-packages"))
                .map(PathBuf::from)
                .filter(|site| site.is_dir())
                .collect(),
            in_project: None,
            project: project.to_owned(),
            checkout: checkout.to_owned(),
        })
    }

    fn is_virtual(&self) -> bool {
        self.prefix != self.base_prefix
    }

    /// What a sandbox must show.
    pub fn readable(&self) -> Vec<PathBuf> {
        let mut paths = self.sites.clone();
        paths.extend(["bin", "lib", "lib64", "include", "ssl"].map(|name| self.base_prefix.join(name)));
        paths.push(self.interpreter.clone());
        if self.is_virtual() {
            paths.push(self.prefix.clone());
        }
        paths
    }

    /// Text that changes when a package is installed or removed.
    pub fn stamp(&self) -> String {
        let times: Vec<_> =
            self.sites.iter().map(|site| site.metadata().and_then(|found| found.modified()).ok()).collect();
        format!("{self:?} {times:?}")
    }

    /// The folder that holds a checkout's environment, and its name there.
    pub fn place<'p>(&self, directory: &'p Path, home: &'p Path) -> (&'p Path, &'static str) {
        self.in_project.map_or((home, IN_HOME), |name| (directory, name))
    }

    /// The part of the detected set-up that the project in this folder can do without, since the user has all it installs.
    pub fn spared_set_up(&self, directory: &Path) -> Option<String> {
        let needs = Needs::of(&ProjectFolder(directory));
        let theirs = Needs::of(&ProjectFolder(&self.project));
        let installed = self.installed();
        let is_installed = |line: &String| needs::package_of(line).is_some_and(|name| installed.contains(&name));
        // One with a marker may be for another system.
        let has_all =
            self.in_project.is_some() || needs.requirements.iter().all(|line| line.contains(';') || is_installed(line));
        let has_runner = !needs.uses_pytest || installed.contains("pytest");
        let asks_for_more =
            !needs.requirements.is_subset(&theirs.requirements) || needs.entry_points != theirs.entry_points;
        let has_build = needs.has_build || self.sites.iter().any(|site| self.copies_in(site).need_an_install());
        theirs.pip_line().filter(|_| has_all && has_runner && !asks_for_more && !has_build)
    }

    fn copies_in(&self, site: &Path) -> OwnCopies {
        OwnCopies::in_site(site, &self.checkout)
    }

    fn metadata_folders(&self) -> impl Iterator<Item = PathBuf> {
        let entries = self.sites.iter().flat_map(|site| fs::names_in(site).into_iter().map(|name| site.join(name)));
        entries.filter(|entry| entry.extension().is_some_and(|kind| kind == "dist-info" || kind == "egg-info"))
    }

    fn installed(&self) -> BTreeSet<String> {
        let package = |folder: PathBuf| needs::package_of(folder.file_stem()?.to_str()?.split('-').next()?);
        self.metadata_folders().filter_map(package).collect()
    }

    /// Makes the environment anew. `moved` gives a text with the checkout's path in place of the user's.
    pub fn lend(&self, directory: &Path, home: &Path, moved: &dyn Fn(&str) -> String) -> Result<()> {
        let (folder, name) = self.place(directory, home);
        let own = fs::clear_path(folder, name)?;
        let programs = self.interpreter.parent().unwrap_or(&self.base_prefix);
        let settings = format!("home = {}\ninclude-system-site-packages = false\n", programs.display());
        fs::write_nofollow(&own, "pyvenv.cfg", settings)?;
        for alias in ["python", "python3", &self.name] {
            fs::link(&self.interpreter, &own.join("bin").join(alias))?;
        }
        let quoted = text::shell_word(&own.to_string_lossy()).into_owned();
        let activate = format!("export VIRTUAL_ENV={quoted}\nexport PATH=\"$VIRTUAL_ENV/bin:$PATH\"\n");
        fs::write_nofollow(&own, "bin/activate", activate)?;
        self.lend_packages(&own.join("lib").join(&self.name).join("site-packages"), home, moved)?;
        self.lend_programs(&own)
    }

    fn lend_packages(&self, own_site: &Path, home: &Path, moved: &dyn Fn(&str) -> String) -> Result<()> {
        let mut searched = Vec::new();
        for (number, site) in self.sites.iter().enumerate() {
            let copies = self.copies_in(site);
            if copies.is_empty() {
                searched.push(site.clone());
            } else {
                // Outside the environment, or pip would take these for its own to uninstall.
                let links = fs::clear_path(home, format!(".lent-packages/{number}"))?;
                copies.link_site(site, &links, moved)?;
                searched.push(links);
            }
        }
        searched.extend(self.bundled_pip());
        // Python reads these files in the order of their names, and the others may import from these folders.
        fs::write_nofollow(
            own_site,
            "0-lent.pth",
            String::from_iter(searched.iter().map(|path| format!("{}\n", path.display()))),
        )?;
        for site in self.sites.iter().rev() {
            for name in fs::names_in(site) {
                let is_list = name.ends_with(".pth");
                let is_finder = name.contains("editable") && name.ends_with(".py");
                if !is_list && !is_finder {
                    continue;
                }
                let Some(text) = fs::read_nofollow(site, &name, MAX_SMALL_FILE) else { continue };
                let text = if is_list { self.with_whole_paths(site, &text, moved) } else { moved(&text) };
                fs::write_nofollow(own_site, &name, text)?;
            }
        }
        Ok(())
    }

    /// A `.pth` file's lines as they must be in another folder.
    fn with_whole_paths(&self, site: &Path, list: &str, moved: &dyn Fn(&str) -> String) -> String {
        let whole = |line: &str| {
            if line.starts_with("import") || line.starts_with('#') || line.trim().is_empty() {
                return moved(line);
            }
            let path = fs::without_dots(&site.join(line));
            if path.starts_with(site) { path.display().to_string() } else { moved(&path.to_string_lossy()) }
        };
        list.lines().map(|line| whole(line) + "\n").collect()
    }

    /// The archive that pip can run from, for an environment that was made without it.
    fn bundled_pip(&self) -> Option<PathBuf> {
        let bundled = self.base_prefix.join("lib").join(&self.name).join("ensurepip/_bundled");
        [bundled, self.base_prefix.join("share/python-wheels")].iter().find_map(|folder| {
            fs::names_in(folder).iter().find(|name| name.starts_with("pip-")).map(|name| folder.join(name))
        })
    }

    /// Writes the packages' programs anew, since the user's own would start the user's environment.
    fn lend_programs(&self, own: &Path) -> Result<()> {
        let pip = ["pip", "pip3"].map(|name| (name.to_owned(), "pip._internal.cli.main:main".to_owned()));
        let declared = self.metadata_folders().flat_map(|folder| console_scripts(&folder));
        for (name, function) in declared.filter(|(name, _)| self.has_program(name)).chain(pip) {
            let Some((module, function)) = function.split_once(':') else { continue };
            let holder = function.split('.').next().unwrap_or(function);
            let script = format!(
                "#!/usr/bin/env python3\nimport sys\nfrom {module} import {holder}\n\
                 if __name__ == '__main__':\n    sys.exit({function}())\n"
            );
            fs::create_unsynced(&own.join("bin").join(name), &script, 0o755)?;
        }
        let theirs = self.prefix.join("bin");
        for name in fs::names_in(&theirs).iter().filter(|_| self.is_virtual()) {
            let link = own.join("bin").join(name);
            if !name.to_lowercase().contains("activate") && link.symlink_metadata().is_err() {
                fs::link(&theirs.join(name), &link)?;
            }
        }
        Ok(())
    }

    /// Whether this Python's program of that name is the one that the user would start.
    fn has_program(&self, name: &str) -> bool {
        if self.is_virtual() {
            return self.prefix.join("bin").join(name).exists();
        }
        let Some(program) = env::find_program(name).and_then(|found| found.canonicalize().ok()) else { return false };
        let Some(folder) = program.parent() else { return false };
        let is_beside_a_site =
            self.sites.iter().any(|site| site.ancestors().take(4).any(|above| above.join("bin") == folder));
        is_beside_a_site || folder.ends_with("shims")
    }
}

/// Each program that an installed package declares, with its `module:function`.
fn console_scripts(metadata: &Path) -> Vec<(String, String)> {
    let Some(text) = fs::read_nofollow(metadata, "entry_points.txt", MAX_SMALL_FILE) else { return Vec::new() };
    let section = text.lines().skip_while(|line| line.trim() != "[console_scripts]").skip(1);
    let entries = section.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let without_extras = |function: &str| function.split('[').next().unwrap_or(function).replace(' ', "");
    let scripts = entries.map(|(name, function)| (name.trim().to_owned(), without_extras(function)));
    scripts.filter(|(name, _)| !name.contains('/')).collect()
}
