//! A rule, and the requests that it matches.

use std::fmt;

use seatrial_source::Span;

use crate::request::VERBS;
use crate::text::{Text, Truth, quoted_list};
use crate::{Doubt, Request, Resource};

/// One rule of a role.
#[derive(Debug, Clone)]
pub struct Rule {
    pub(crate) verbs: Vec<Text>,
    pub(crate) api_groups: Vec<Text>,
    pub(crate) resources: Vec<Text>,
    pub(crate) resource_names: Vec<Text>,
    pub(crate) urls: Vec<Text>,
    pub(crate) span: Span,
}

/// One verb on one resource or URL. Any part of it may be a wildcard, which then only a wildcard covers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Right<'a> {
    pub(crate) target: Target<'a>,
    pub(crate) verb: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Target<'a> {
    /// `resource` may be `pods/log`. Without a name, it is every name.
    Resource {
        group: &'a str,
        resource: &'a str,
        name: Option<&'a str>,
    },
    Url(&'a str),
}

impl Right<'_> {
    /// Whether a real request could need it, when it is granted in one namespace or in the whole cluster.
    pub(crate) fn is_usable(self, in_namespace: bool) -> bool {
        let Target::Resource { group, resource, .. } = self.target else { return !in_namespace };
        let (parent, subresource) = resource.split_once('/').unwrap_or((resource, ""));
        // A Namespace is inside itself, and `bind` on a ClusterRole is asked in the binding's namespace.
        let is_outside =
            || parent != "namespaces" && Resource::find(group, parent).is_some_and(|known| !known.namespaced);
        subresource != "*" && !(in_namespace && VERBS.contains(&self.verb) && is_outside())
    }
}

impl Rule {
    pub(crate) fn span(&self) -> &Span {
        &self.span
    }

    pub(crate) fn matches(&self, request: &Request) -> Truth<'_> {
        has(&self.verbs, &request.verb).and(|| match &request.path {
            Some(path) => self.has_url(path),
            None => has(&self.api_groups, &request.group)
                .and(|| self.has_resource(&request.resource, &request.subresource))
                .and(|| self.has_name(Some(&request.name))),
        })
    }

    /// As [`Self::matches`], where a request that names no object stands for any.
    pub(crate) fn matches_some_object(&self, request: &Request) -> Truth<'_> {
        let has_no_name = request.subresource.is_empty() && ["create", "deletecollection"].contains(&&*request.verb);
        if request.path.is_some() || !request.name.is_empty() || has_no_name {
            return self.matches(request);
        }
        has(&self.verbs, &request.verb)
            .and(|| has(&self.api_groups, &request.group))
            .and(|| self.has_resource(&request.resource, &request.subresource))
    }

    /// The first of its `resourceNames` that is known.
    pub fn first_name(&self) -> Option<&str> {
        known(&self.resource_names).next()
    }

    /// Whether the rule allows every request that the right does.
    pub(crate) fn covers(&self, right: Right<'_>) -> Truth<'_> {
        has(&self.verbs, right.verb).and(|| match right.target {
            Target::Url(url) => self.has_url(url),
            Target::Resource { group, resource, name } => {
                let (resource, subresource) = match resource.split_once('/') {
                    Some((resource, subresource)) if !subresource.is_empty() => (resource, subresource),
                    _ => (resource, ""),
                };
                has(&self.api_groups, group)
                    .and(|| self.has_resource(resource, subresource))
                    .and(|| self.has_name(name))
            }
        })
    }

    /// The single rights that the rule is known to grant, in the order in which the server lists them.
    pub(crate) fn rights(&self) -> impl Iterator<Item = Right<'_>> {
        let names =
            || self.resource_names.is_empty().then_some(None).into_iter().chain(known(&self.resource_names).map(Some));
        let on_resource = move |group, resource| {
            known(&self.verbs).flat_map(move |verb| {
                names().map(move |name| Right { target: Target::Resource { group, resource, name }, verb })
            })
        };
        let on_url = |url| known(&self.verbs).map(move |verb| Right { target: Target::Url(url), verb });
        known(&self.api_groups)
            .flat_map(move |group| known(&self.resources).flat_map(move |resource| on_resource(group, resource)))
            .chain(known(&self.urls).flat_map(on_url))
    }

    /// The first value in it that is not known.
    pub(crate) fn doubt(&self) -> Option<&Doubt> {
        self.lists().into_iter().flat_map(|(_, list)| list).find_map(Text::doubt)
    }

    pub(crate) fn lists(&self) -> [(&'static str, &[Text]); 5] {
        [
            ("apiGroups", &self.api_groups),
            ("resources", &self.resources),
            ("resourceNames", &self.resource_names),
            ("nonResourceURLs", &self.urls),
            ("verbs", &self.verbs),
        ]
    }

    fn has_resource(&self, resource: &str, subresource: &str) -> Truth<'_> {
        if subresource.is_empty() {
            return has(&self.resources, resource);
        }
        Truth::any(self.resources.iter().map(|own| {
            match own.known() {
                Some(own) => {
                    let parent = own.strip_suffix(subresource).and_then(|rest| rest.strip_suffix('/'));
                    Truth::from(own == "*" || parent.is_some_and(|parent| parent == "*" || parent == resource))
                }
                None => Truth::any(
                    ["*".into(), format!("*/{subresource}"), format!("{resource}/{subresource}")]
                        .map(|form| own.equals(&form)),
                ),
            }
        }))
    }

    fn has_name(&self, name: Option<&str>) -> Truth<'_> {
        // An unknown with no form may stand for no element at all, and then the rule has no limit.
        let unlimited = Truth::all(self.resource_names.iter().map(|own| match own.doubt() {
            Some(doubt) if doubt.unknown.parts.is_empty() => Truth::Maybe(doubt),
            _ => Truth::No,
        }));
        unlimited
            .or(|| name.map_or(Truth::No, |name| Truth::any(self.resource_names.iter().map(|own| own.equals(name)))))
    }

    fn has_url(&self, path: &str) -> Truth<'_> {
        Truth::any(self.urls.iter().map(|own| match own {
            Text::Known(own) => {
                Truth::from(own == path || (own.ends_with('*') && path.starts_with(own.trim_end_matches('*'))))
            }
            Text::Unknown(doubt) => Truth::Maybe(doubt),
        }))
    }
}

/// Rules are equal wherever they stand.
impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.lists() == other.lists()
    }
}

/// One line of YAML.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lists = self.lists().into_iter().filter(|(_, list)| !list.is_empty());
        let fields: Vec<_> = lists.map(|(key, list)| format!("{key}: [{}]", quoted_list(list, ", "))).collect();
        write!(f, "{{{}}}", fields.join(", "))
    }
}

fn has<'a>(list: &'a [Text], value: &str) -> Truth<'a> {
    Truth::any(list.iter().map(|own| own.equals(value).or(|| own.equals("*"))))
}

pub(crate) fn known(list: &[Text]) -> impl Iterator<Item = &str> + Clone {
    list.iter().filter_map(Text::known)
}
