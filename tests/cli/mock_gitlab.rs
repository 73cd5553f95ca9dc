//! The parts of GitLab's REST API that the factory calls, after its published description.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use crate::loopback::{self, Request, Response};

pub const TOKEN: &str = "the-gitlab-dummy-token";
/// The first project, whose id is 1. The second, `me/app`, is a fork of it.
pub const PROJECT: &str = "acme/tools/app";

#[derive(Clone)]
pub struct Instance {
    pub projects: Vec<Value>,
    pub merge_requests: Vec<Value>,
    pub scopes: Value,
    pub requests: Vec<Request>,
    /// Each takes the place of the answer to one write. If it says so, the write happens all the same.
    pub mishaps: VecDeque<(bool, Response)>,
}

pub struct MockGitlab {
    pub url: String,
    state: Arc<Mutex<Instance>>,
}

impl MockGitlab {
    pub fn start() -> Self {
        let project = |id: u64, path: &str| {
            let permissions = json!({"project_access": null, "group_access": {"access_level": 30}});
            json!({"id": id, "path_with_namespace": path, "archived": false, "permissions": permissions})
        };
        let mut fork = project(2, "me/app");
        fork["forked_from_project"] = json!({"id": 1, "path_with_namespace": PROJECT});
        let state = Arc::new(Mutex::new(Instance {
            projects: vec![project(1, PROJECT), fork],
            merge_requests: Vec::new(),
            scopes: json!(["api"]),
            requests: Vec::new(),
            mishaps: VecDeque::new(),
        }));
        let served = Arc::clone(&state);
        let port = loopback::serve(move |request| served.lock().unwrap().answer(&request));
        Self { url: format!("http://127.0.0.1:{port}"), state }
    }

    pub fn state(&self) -> Instance {
        self.arrange().clone()
    }

    pub fn arrange(&self) -> MutexGuard<'_, Instance> {
        self.state.lock().unwrap()
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8().unwrap().into_owned()
}

fn not_found() -> Response {
    Response::json(404, json!({"error": "404 Not Found"}))
}

impl Instance {
    fn answer(&mut self, request: &Request) -> Response {
        self.requests.push(request.clone());
        let Some(path) = request.path.strip_prefix("/api/v4/") else { return not_found() };
        if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return Response::json(401, json!({"message": "401 Unauthorized"}));
        }
        let mishap = if request.method == "GET" { None } else { self.mishaps.pop_front() };
        let Some((happens, answer)) = mishap else { return self.route(request, path) };
        if happens {
            self.route(request, path);
        }
        answer
    }

    fn route(&mut self, request: &Request, path: &str) -> Response {
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        if path == "personal_access_tokens/self" {
            return Response::json(200, json!({"scopes": self.scopes}));
        }
        let parts: Vec<&str> = path.split('/').collect();
        let ["projects", name, below @ ..] = &parts[..] else { return not_found() };
        let Some(project) = self.projects.iter().find(|project| project["path_with_namespace"] == decoded(name)) else {
            return Response::json(404, json!({"message": "404 Project Not Found"}));
        };
        let id = project["id"].clone();
        let given: Value = serde_json::from_str(&request.body).unwrap_or_default();
        match (request.method.as_str(), below) {
            ("GET", []) => Response::json(200, project.clone()),
            ("GET", ["merge_requests"]) => self.page(&id, query),
            ("POST", ["merge_requests"]) => self.create(id, given),
            ("GET" | "PUT", ["merge_requests", number]) => {
                let number: u64 = number.parse().unwrap();
                let is_it = |found: &&mut Value| found["target_project_id"] == id && found["iid"] == number;
                let Some(found) = self.merge_requests.iter_mut().find(is_it) else { return not_found() };
                for (key, value) in given.as_object().into_iter().flatten() {
                    found[key] = value.clone();
                }
                Response::json(200, found.clone())
            }
            _ => not_found(),
        }
    }

    fn create(&mut self, source: Value, mut new: Value) -> Response {
        if let Some(key) = ["source_branch", "target_branch", "title"].into_iter().find(|key| !new[key].is_string()) {
            return Response::json(400, json!({"error": format!("{key} is missing")}));
        }
        let number = self.merge_requests.len() + 1;
        new["target_project_id"] = new.get("target_project_id").unwrap_or(&source).clone();
        new["source_project_id"] = source;
        new["state"] = json!("opened");
        let is_twin =
            |other: &Value| ["source_project_id", "source_branch", "state"].iter().all(|key| other[key] == new[key]);
        if self.merge_requests.iter().any(is_twin) {
            return Response::json(409, json!({"message": ["Another open merge request already exists"]}));
        }
        new["id"] = json!(1000 + number);
        new["iid"] = json!(number);
        new["web_url"] = json!(format!("https://gitlab.example/-/merge_requests/{number}"));
        self.merge_requests.push(new.clone());
        Response::json(201, new)
    }

    /// One to a page, whatever was asked for.
    fn page(&self, project: &Value, query: &str) -> Response {
        let value = |name: &str| query.rsplit('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
        let state = value("state").unwrap();
        if !["opened", "closed", "locked", "merged", "all"].contains(&state) {
            return Response::json(400, json!({"error": "state does not have a valid value"}));
        }
        let is_listed = |found: &&Value| {
            found["target_project_id"] == *project
                && found["source_branch"] == decoded(value("source_branch").unwrap())
                && (state == "all" || found["state"] == state)
        };
        let all: Vec<&Value> = self.merge_requests.iter().filter(is_listed).collect();
        let page: usize = value("page").map_or(1, |page| page.parse().unwrap());
        let answer = Response::json(200, json!(Vec::from_iter(all.get(page - 1))));
        let next = format!("<https://gitlab.example/api/v4/x?{query}&page={}>; rel=\"next\"", page + 1);
        if page < all.len() { answer.header("link", &next) } else { answer }
    }
}
