//! Reads a remote's URL, or the name of a site, into a host and a path.

/// A place on a server.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Address {
    /// `http` or `https`. `None` for SSH, and for a site that is named by its host alone.
    pub scheme: Option<String>,
    /// In lower case.
    pub host: String,
    /// The web server's port, unless that is the usual one.
    port: Option<u16>,
    /// With no slash at either end, and no `.git`.
    pub path: String,
}

impl Address {
    /// Reads a remote's URL, or its `host:path`. `None` for a folder.
    pub fn of_remote(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let (authority, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
        let mut address = Self::of_parts(scheme, authority, path)?;
        if address.scheme.is_none() {
            address.port = None;
        }
        Some(address)
    }

    /// Reads a site as a variable names it: a URL, or a host with or without a port.
    pub fn of_site(typed: &str) -> Option<Self> {
        let typed = typed.trim();
        let (scheme, rest) = typed.split_once("://").unwrap_or(("", typed));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        Self::of_parts(scheme, authority, path)
    }

    fn of_parts(scheme: &str, authority: &str, path: &str) -> Option<Self> {
        let scheme = scheme.to_lowercase();
        let server = authority.rsplit('@').next()?;
        let (host, port) = match server.rsplit_once(':').map(|(host, port)| (host, port.parse::<u16>())) {
            Some((host, Ok(port))) => (host, Some(port)),
            _ => (server, None),
        };
        if scheme == "file" || host.is_empty() || authority.contains('/') {
            return None;
        }
        let usual_port = if scheme == "http" { 80 } else { 443 };
        Some(Self {
            scheme: ["http", "https"].contains(&scheme.as_str()).then_some(scheme),
            host: host.to_lowercase(),
            port: port.filter(|port| *port != usual_port),
            path: path.trim_matches('/').trim_end_matches(".git").to_owned(),
        })
    }

    /// The same path on the host that serves the pages, for a forge that gives SSH a host of its own.
    pub fn on_web_host(&self) -> Self {
        let web_host = ["ssh.", "altssh."].iter().find_map(|start| self.host.strip_prefix(start));
        match web_host {
            Some(host) if self.scheme.is_none() => Self { host: host.to_owned(), ..self.clone() },
            _ => self.clone(),
        }
    }

    /// Whether it is on that site. An SSH address tells no web port, so its host alone decides.
    pub fn is_on(&self, site: &Self) -> bool {
        let has_its_port = self.scheme.is_none() || self.port == site.port;
        [&self.host, &self.on_web_host().host].contains(&&site.host) && has_its_port
    }

    /// The URL of the top of its site.
    pub fn origin(&self) -> String {
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{}://{}{port}", self.scheme.as_deref().unwrap_or("https"), self.host)
    }

    /// Splits the path into the folder that the forge is served from, and the `owner/name` at its end.
    pub fn folder_and_repository(&self) -> (Option<&str>, &str) {
        match self.path.rmatch_indices('/').nth(1) {
            Some((slash, _)) => (Some(&self.path[..slash]), &self.path[slash + 1..]),
            None => (None, &self.path),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_login_or_path_passes_for_the_host(login in "[a-z.:@é]{0,12}", path in "[a-z./@:é]{0,16}") {
            let address = Address::of_remote(&format!("https://{login}@Real.example:8443/{path}")).unwrap();
            prop_assert_eq!(address.origin(), "https://real.example:8443");
            prop_assert!(address.path.ends_with(address.folder_and_repository().1));
        }
    }
}
