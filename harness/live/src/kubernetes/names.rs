//! Keeps a scenario's fixed names apart from those of a cluster that others use too.
//!
//! Namespaces get a prefix. So do users and groups, so that a scenario's binding grants nothing to anybody real.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use seatrial_provision::port::cluster::User;
use serde_json::Value;

use super::api::{items, text};

/// With an empty prefix, every name stays as it is.
#[derive(Debug, Clone)]
pub(super) struct Names {
    pub(super) prefix: String,
}

impl Names {
    /// A namespace's name on the server.
    pub(super) fn namespace(&self, name: &str) -> String {
        if name.is_empty() { String::new() } else { format!("{}{name}", self.prefix) }
    }

    fn subject(&self, name: &str) -> String {
        let namespaced = ["system:serviceaccount:", "system:serviceaccounts:"];
        match namespaced.iter().find_map(|start| Some((start, name.strip_prefix(start)?))) {
            Some((start, rest)) => format!("{start}{}{rest}", self.prefix),
            None => self.namespace(name),
        }
    }

    /// Kubernetes' own groups stay beside their renamed twins, since the bootstrap bindings name them.
    fn groups<'a>(&self, groups: impl Iterator<Item = &'a str>) -> Vec<String> {
        let built_in = |group: &str| group.starts_with("system:") && !group.starts_with("system:serviceaccounts:");
        groups
            .flat_map(|group| built_in(group).then(|| group.to_owned()).into_iter().chain([self.subject(group)]))
            .collect()
    }

    /// Whom to impersonate.
    pub(super) fn user(&self, user: &User) -> User {
        if self.prefix.is_empty() {
            return user.clone();
        }
        // The server adds these itself, but only under their own names.
        let mut groups = user.groups.clone();
        let account = user.name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
        if let Some((namespace, _)) = account.filter(|_| groups.is_empty()) {
            groups = vec!["system:serviceaccounts".into(), format!("system:serviceaccounts:{namespace}")];
        }
        if user.name == "system:anonymous" {
            groups.push("system:unauthenticated".into());
        } else if !groups.iter().any(|group| group == "system:unauthenticated") {
            groups.push("system:authenticated".into());
        }
        User { name: self.subject(&user.name), groups: self.groups(groups.iter().map(String::as_str)) }
    }

    /// Renames what an object, or a patch to one of that kind, is about to tell the server.
    pub(super) fn outward(&self, kind: &str, object: &mut Value) {
        if self.prefix.is_empty() {
            return;
        }
        let rename = |value: Option<&mut Value>, new: &dyn Fn(&str) -> String| {
            if let Some(Value::String(name)) = value {
                *name = new(name);
            }
        };
        let (namespace, subject) = (|name: &str| self.namespace(name), |name: &str| self.subject(name));
        for pointer in ["/metadata/namespace", "/involvedObject/namespace", "/regarding/namespace"] {
            rename(object.pointer_mut(pointer), &namespace);
        }
        match kind {
            "Namespace" => rename(object.pointer_mut("/metadata/name"), &namespace),
            "RoleBinding" | "ClusterRoleBinding" => {
                for entry in object.get_mut("subjects").and_then(Value::as_array_mut).into_iter().flatten() {
                    if entry["kind"] == "ServiceAccount" {
                        rename(entry.get_mut("namespace"), &namespace);
                    } else {
                        rename(entry.get_mut("name"), &subject);
                    }
                }
            }
            review if review.ends_with("Review") => {
                rename(object.pointer_mut("/spec/namespace"), &namespace);
                rename(object.pointer_mut("/spec/resourceAttributes/namespace"), &namespace);
                rename(object.pointer_mut("/spec/user"), &subject);
                if let Some(groups) = object.pointer_mut("/spec/groups") {
                    *groups = self.groups(items(groups).map(text)).into();
                }
            }
            _ => {}
        }
    }

    /// The server's text in the scenario's names. The prefix is random, so it stands nowhere else.
    pub(super) fn inward_text(&self, text: &str) -> String {
        text.replace(&self.prefix, "")
    }

    pub(super) fn inward(&self, object: Value) -> Value {
        if self.prefix.is_empty() {
            return object;
        }
        serde_json::from_str(&self.inward_text(&object.to_string())).unwrap_or(object)
    }

    /// A token whose claims name the scenario's namespace. With a prefix, its signature no longer fits.
    pub(super) fn inward_token(&self, token: &str) -> String {
        let renamed = || {
            let [header, claims, signature] = token.split('.').collect::<Vec<_>>()[..] else { return None };
            let claims = String::from_utf8(URL_SAFE_NO_PAD.decode(claims).ok()?).ok()?;
            Some(format!("{header}.{}.{signature}", URL_SAFE_NO_PAD.encode(self.inward_text(&claims))))
        };
        renamed().unwrap_or_else(|| token.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_binding_names_nobody_real_and_reads_back_as_written() {
        let names = Names { prefix: "p7-".into() };
        let written = json!({ "metadata": { "name": "b", "namespace": "shop" }, "subjects": [
            { "kind": "Group", "name": "system:authenticated" },
            { "kind": "Group", "name": "system:serviceaccounts:shop" },
            { "kind": "User", "name": "system:serviceaccount:shop:web" },
            { "kind": "ServiceAccount", "name": "web", "namespace": "kube-system" },
        ]});
        let mut sent = written.clone();
        names.outward("RoleBinding", &mut sent);
        let subjects: Vec<_> = items(&sent["subjects"]).map(|subject| text(&subject["name"])).collect();
        assert_eq!(
            subjects,
            ["p7-system:authenticated", "system:serviceaccounts:p7-shop", "system:serviceaccount:p7-shop:web", "web"]
        );
        assert_eq!(sent["subjects"][3]["namespace"], "p7-kube-system");
        assert_eq!(sent["metadata"]["namespace"], "p7-shop");
        assert_eq!(names.inward(sent), written);
    }

    #[test]
    fn an_impersonated_user_is_in_the_renamed_groups_too() {
        let user = Names { prefix: "p7-".into() }.user(&User { name: "ann".into(), groups: vec!["dev".into()] });
        assert_eq!(user.name, "p7-ann");
        assert_eq!(user.groups, ["p7-dev", "system:authenticated", "p7-system:authenticated"]);
    }
}
