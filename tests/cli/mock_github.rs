//! The parts of GitHub's REST API that the factory calls, after its published OpenAPI description.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::loopback::{self, Request, Response};

pub const TOKEN: &str = "the-forge-s-dummy-token";
pub const INSTALLATION_TOKEN: &str = "the-installation-s-dummy-token";

#[derive(Clone, Default)]
pub struct Repository {
    pub pulls: Vec<Value>,
    pub is_read_only: bool,
    pub comments: Vec<String>,
    pub requests: Vec<Request>,
    /// Each takes the place of the answer to one write. If it says so, the write happens all the same.
    pub mishaps: VecDeque<(bool, Response)>,
}

pub struct MockGithub {
    pub url: String,
    state: Arc<Mutex<Repository>>,
}

impl MockGithub {
    /// For a lab whose `origin` is a bare remote.
    pub fn behind(lab: Lab) -> (Lab, Self) {
        let state = Arc::new(Mutex::new(Repository::default()));
        let served = Arc::clone(&state);
        let url =
            format!("http://127.0.0.1:{}", loopback::serve(move |request| served.lock().unwrap().answer(&request)));
        let mock = Self { url, state };
        lab.with_remote().policy(&mock.policy(), "");
        (lab.with_env("GITHUB_TOKEN", TOKEN), mock)
    }

    pub fn policy(&self) -> String {
        format!("[[forge]]\nkind = 'github'\napi = '{}'\nrepository = 'acme/app'", self.url)
    }

    pub fn state(&self) -> Repository {
        self.arrange().clone()
    }

    pub fn arrange(&self) -> MutexGuard<'_, Repository> {
        self.state.lock().unwrap()
    }
}

impl Repository {
    pub fn count(&self, method: &str, ending: &str) -> usize {
        self.requests.iter().filter(|request| request.method == method && request.path.ends_with(ending)).count()
    }

    fn answer(&mut self, request: &Request) -> Response {
        self.requests.push(request.clone());
        let header = |name: &str| request.headers.get(name).map_or("", String::as_str);
        if header("user-agent").is_empty() || header("x-github-api-version") != "2022-11-28" {
            return Response::json(400, json!({"message": "A header is missing"}));
        }
        if request.path == "/app/installations/7/access_tokens" {
            return Response::json(201, json!({"token": INSTALLATION_TOKEN, "expires_at": "2999-01-01T00:00:00Z"}));
        }
        if ![TOKEN, INSTALLATION_TOKEN].map(|token| format!("Bearer {token}")).contains(&header("authorization").into())
        {
            return Response::json(401, json!({"message": "Bad credentials"}));
        }
        match (request.method != "GET").then(|| self.mishaps.pop_front()).flatten() {
            Some((happens, answer)) => happens.then(|| self.route(request)).map_or(answer.clone(), |_| answer),
            None => self.route(request),
        }
    }

    fn route(&mut self, request: &Request) -> Response {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let path = path.trim_start_matches("/api/v3");
        if path == "/repos/me/app" {
            return Response::json(
                200,
                json!({"full_name": "me/app", "fork": true, "parent": {"full_name": "acme/app"}}),
            );
        }
        let given: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let parts: Vec<&str> = path.strip_prefix("/repos/acme/app").unwrap_or("/other").split('/').skip(1).collect();
        match (request.method.as_str(), &parts[..]) {
            ("GET", []) => Response::json(
                200,
                json!({"full_name": "acme/app", "permissions": {"pull": true, "push": !self.is_read_only}}),
            ),
            ("GET", ["pulls"]) => self.page(query),
            ("POST", ["pulls"])
                if self.pulls.iter().any(|pull| pull["head"]["ref"] == given["head"] && pull["state"] == "open") =>
            {
                Response::json(
                    422,
                    json!({"message": "Validation Failed", "errors": [{"message": "A pull request already exists"}]}),
                )
            }
            ("POST", ["pulls"]) => {
                let number = self.pulls.len() + 1;
                let head = given["head"].as_str().unwrap();
                let (owner, branch) = head.split_once(':').unwrap_or(("acme", head));
                self.pulls.push(json!({
                    "number": number, "html_url": format!("https://github.example/acme/app/pull/{number}"), "state": "open",
                    "merged_at": null, "title": given["title"], "body": given["body"], "base": {"ref": given["base"]},
                    "head": {"ref": branch, "sha": "", "repo": {"full_name": format!("{owner}/app")}},
                }));
                Response::json(201, self.pulls[number - 1].clone())
            }
            ("GET" | "PATCH", ["pulls", number]) => {
                let pull = &mut self.pulls[number.parse::<usize>().unwrap() - 1];
                given.as_object().into_iter().flatten().for_each(|(key, value)| pull[key] = value.clone());
                Response::json(200, pull.clone())
            }
            ("POST", ["issues", _, "comments"]) => {
                self.comments.push(given["body"].as_str().unwrap().into());
                Response::json(201, json!({"id": 1}))
            }
            ("GET", ["collaborators", name @ ("write" | "read" | "admin"), "permission"]) => {
                Response::json(200, json!({"permission": name}))
            }
            _ => Response::json(404, json!({"message": "Not Found"})),
        }
    }

    /// One to a page, whatever was asked for, and with the link that GitHub gives: by the repository's id.
    fn page(&self, query: &str) -> Response {
        let value = |name: &str| {
            query.split('&').filter_map(|pair| pair.split_once('=')).rfind(|(key, _)| *key == name).map(|pair| pair.1)
        };
        let (owner, head) = value("head").unwrap().split_once("%3A").unwrap();
        let (head, state) = (head.replace("%2F", "/"), value("state").unwrap());
        let all: Vec<&Value> = self
            .pulls
            .iter()
            .filter(|pull| pull["head"]["repo"]["full_name"] == format!("{owner}/app"))
            .filter(|pull| pull["head"]["ref"] == head && (state == "all" || pull["state"] == state))
            .collect();
        let page: usize = value("page").map_or(1, |page| page.parse().unwrap());
        let answer = Response::json(200, json!(Vec::from_iter(all.get(page - 1))));
        let next = format!("<https://api.github.example/repositories/1/pulls?{query}&page={}>; rel=\"next\"", page + 1);
        if page < all.len() { answer.header("link", &next) } else { answer }
    }
}
