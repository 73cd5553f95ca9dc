//! The paths, the network and the variables that a checkout's commands get.

use std::collections::BTreeMap;

use super::{SandboxedCheckout, WRITABLE_FOLDERS};
use crate::base::error::Result;
use crate::config::policy::Purpose;
use crate::host::env;
use crate::host::process::Job;
use crate::host::sandbox::{Access, Backend, Confinement, Network, ShortTemp};
use crate::proof::language::{self, Workplace};
use crate::run::checkouts::role::Role;
use crate::run::checkouts::{variables, view};

impl SandboxedCheckout<'_> {
    /// What a command with the user's own home and variables needs so that it tests these files and no others.
    pub fn own_variables(&self) -> Vec<(String, String)> {
        let mut variables = BTreeMap::new();
        self.point_here(&mut variables, &env::var, None);
        variables.into_iter().collect()
    }

    /// Sets the variables that make a command test these files. `usual` gives the search paths that it has anyway.
    fn point_here(
        &self,
        variables: &mut BTreeMap<String, String>,
        usual: &dyn Fn(&str) -> Option<String>,
        sandboxed_for: Option<Purpose>,
    ) {
        let environment = self.environment;
        let (directory, home) = (self.directory(), self.home());
        let temp = self.short_temp().map_or_else(|| self.folder.join("tmp"), ShortTemp::path);
        let is_tmp_shut =
            sandboxed_for.is_some() && matches!(environment.sandbox.backend, Backend::Landlock | Backend::Seatbelt);
        let mut own = environment.toolchain.checkout_variables(&Workplace {
            directory: &directory,
            private_home: sandboxed_for.map(|_| home.as_path()),
            temp: &temp,
            is_tmp_shut,
            purpose: sandboxed_for,
            sees_caches: sandboxed_for.is_some() && environment.sandbox.backend != Backend::Docker,
            has_set_up: environment.setup.is_some(),
        });
        if is_tmp_shut {
            // Without it, some tools keep their locks in `/tmp` whatever `TMPDIR` says.
            own.push(("XDG_RUNTIME_DIR".into(), temp.display().to_string()));
        }
        if let Some(python) = &environment.python {
            let (folder, name) = python.place(&directory, &home);
            own.push(("VIRTUAL_ENV".into(), folder.join(name).display().to_string()));
            own.push(("PATH".into(), folder.join(name).join("bin").display().to_string()));
        }
        if let Some(port) = &self.port {
            own.extend(["PORT", "LOOP_FACTORY_PORT"].map(|name| (name.to_owned(), port.0.to_string())));
        }
        for (name, mut value) in own {
            // The checkout's folders go before those of the user's own search path.
            if name.ends_with("PATH")
                && let Some(rest) = variables.get(&name).cloned().or_else(|| usual(&name))
            {
                value = format!("{value}:{rest}");
            }
            variables.insert(name, value);
        }
    }

    fn short_temp(&self) -> Option<&ShortTemp> {
        // What an agent leaves there is looked through for work, so it must stay with the checkout.
        let kept_in = (self.role == Role::Agent).then(|| self.folder.join("tmp"));
        self.short_temp.get_or_init(|| self.environment.sandbox.short_temp(kept_in.as_deref())).as_ref()
    }

    /// Lets the checkout read a program, and what was installed with it.
    pub fn allow_program(&mut self, name: &str) {
        let Some(program) = env::find_program(name) else { return };
        self.paths.extend(view::installation_of(&program).into_iter().map(|path| (path, Access::Read)));
    }

    /// The job, in the sandbox, with this checkout's paths and variables.
    pub fn confine(&self, job: Job, purpose: Purpose) -> Result<Job> {
        let mut confinement = self.confinement(purpose);
        if let Some(binary) = job.env.get("LOOP_FACTORY_BINARY") {
            confinement.set(binary, Access::Read);
        }
        if let Some(results) = job.env.get(crate::proof::RESULTS_VARIABLE) {
            confinement.set(results, Access::Write);
        }
        self.environment.sandbox.confine(self.equip(job, self.variables(purpose)), &confinement)
    }

    /// The job, with the user's own rights and variables.
    pub fn set_free(&self, mut job: Job) -> Job {
        job.inherit_env = false;
        self.equip(job, self.users_variables())
    }

    /// The job with these variables beneath its own, and ended with the checkout's other commands.
    fn equip(&self, mut job: Job, mut variables: BTreeMap<String, String>) -> Job {
        variables.append(&mut job.env);
        job.env = variables;
        job.abort = self.abort.clone();
        job
    }

    /// What a command here may read, write and reach.
    fn confinement(&self, purpose: Purpose) -> Confinement {
        let grants = self.environment.policy.grants(purpose);
        let mut confinement = self.environment.view.clone();
        for path in &grants.read {
            confinement.set(path, Access::Read);
        }
        for path in &grants.write {
            confinement.set(path, Access::Write);
        }
        for (path, access) in &self.paths {
            confinement.set(path, *access);
        }
        let access_to_files = if self.role == Role::Reviewer { Access::Read } else { Access::Write };
        confinement.set(self.folder.join("files"), access_to_files);
        for name in WRITABLE_FOLDERS {
            confinement.set(self.folder.join(name), Access::Write);
        }
        for pin in &self.environment.pins {
            confinement.set(self.folder.join(pin.name), Access::Read);
        }
        confinement.temp = self.folder.join("tmp");
        if let Some(short) = self.short_temp() {
            confinement.shorten_temp(short);
        }
        confinement.network = self.environment.network(purpose);
        confinement.ports = grants.ports.clone();
        confinement.own_port = self.port.as_ref().map(|port| port.0);
        confinement
    }

    /// The variables that a command here gets, before its job's own.
    pub fn variables(&self, purpose: Purpose) -> BTreeMap<String, String> {
        let environment = self.environment;
        if environment.is_the_user_s_own {
            return self.users_variables();
        }
        let mut all = self.with_own_search_paths(environment.variables.clone());
        all.insert("HOME".into(), self.home().display().to_string());
        for (name, in_home) in language::each(|language| language.sandbox().writable_homes) {
            all.insert(name.into(), self.home().join(in_home).display().to_string());
        }
        all.extend(environment.overlooking(&self.home()).map(|how| (how.variable.0.to_owned(), how.variable.1)));
        self.point_here(&mut all, &|_| None, Some(purpose));
        if purpose == Purpose::Setup && environment.policy.registry_logins {
            all.extend(variables::with_logins());
        }
        if purpose == Purpose::Checks && self.environment.network(purpose) != Network::Outbound {
            all.extend(variables::offline());
        }
        for name in &self.environment.policy.grants(purpose).env {
            if let Some(value) = env::var(name) {
                all.insert(name.clone(), value);
            }
        }
        all.retain(|name, _| !self.withheld.contains(name));
        all
    }

    /// The variables of a command that runs here with the user's own rights.
    pub fn users_variables(&self) -> BTreeMap<String, String> {
        let theirs = variables::of_the_user(&self.environment.repository, &self.environment.project.root);
        let mut all = self.with_own_search_paths(theirs);
        self.point_here(&mut all, &|_| None, None);
        all.retain(|name, _| !self.withheld.contains(name));
        all
    }

    fn with_own_search_paths(&self, mut variables: BTreeMap<String, String>) -> BTreeMap<String, String> {
        for name in ["PYTHONPATH", "NODE_PATH", "RUBYLIB", "CLASSPATH"] {
            variables.entry(name.into()).and_modify(|value| *value = self.with_own_paths(value));
        }
        variables
    }
}
