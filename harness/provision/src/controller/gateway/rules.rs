//! An ALB listener's rules: one for each match of a route, in the Gateway API's order of precedence.

use std::cmp::{Ordering, Reverse};

use super::attachment::Port;
use super::backends::RouteRule;
use super::balancer::Builder;
use super::conditions::{Match, conditions, path_of, transforms};
use crate::controller::Settings;
use crate::controller::failure::{Context, Outcome};
use crate::controller::model::RuleModel;
use crate::controller::object::{Fields, mapped_pairs, title};
use crate::controller::release::Behaviour;
use crate::controller::targets::own_tags;
use crate::port::elbv2::{Condition, RuleSettings};

impl Match<'_> {
    /// The more specific, the greater.
    fn specificity(&self) -> [usize; 6] {
        let (method, count) = (&self.spec["method"], |field: &str| self.spec[field].items().len());
        if self.is_grpc() {
            let kind = if method["type"] == "RegularExpression" { 1 } else { 3 * usize::from(!method.is_null()) };
            return [kind, method["service"].text().len(), method["method"].text().len(), 0, count("headers"), 0];
        }
        let (kind, path) = path_of(self.spec);
        let kind =
            ["RegularExpression", "PathPrefix", "Exact"].iter().position(|it| *it == kind).map_or(0, |at| at + 1);
        [kind, path.len(), 0, (!method.is_null()).into(), count("headers"), count("queryParams")]
    }

    fn precedence(&self, other: &Self, settings: &Settings) -> Ordering {
        let is_apart = !settings.has(Behaviour::SortsHttpAndGrpcTogether);
        let is_split = settings.has(Behaviour::SplitsRulesByHost);
        let age = |it: &Self| (it.rule.route["metadata"]["creationTimestamp"].text().to_owned(), it.rule.route.key());
        let mut hosts = self.hosts.iter().zip(&other.hosts).map(|(own, theirs)| host_rank(own).cmp(&host_rank(theirs)));
        (is_apart && self.is_grpc())
            .cmp(&(is_apart && other.is_grpc()))
            .then((is_split && self.hosts.is_empty()).cmp(&(is_split && other.hosts.is_empty())))
            .then(hosts.find(|order| order.is_ne()).unwrap_or(Ordering::Equal))
            .then(other.specificity().cmp(&self.specificity()))
            .then_with(|| age(self).cmp(&age(other)))
    }
}

/// The more specific, the less.
fn host_rank(host: &str) -> impl Ord + use<> {
    (host.starts_with("*."), Reverse(host.matches('.').count()), Reverse(host.len()))
}

impl Builder<'_, '_> {
    pub(super) async fn rules(&mut self, port: &Port<'_>, protocol: &str) -> Outcome<Vec<RuleModel>> {
        if !self.scene.settings.has(Behaviour::MatchesHttpRoutes) {
            return self.catch_all_rules(protocol).await;
        }
        let mut rules = Vec::new();
        for found in matches(port, &self.loaded.rules, &self.scene.settings) {
            let owner = title(found.rule.route);
            rules.push(self.rule(&found, protocol).await.context(owner)?);
        }
        Ok(rules)
    }

    async fn rule(&mut self, found: &Match<'_>, protocol: &str) -> Outcome<RuleModel> {
        let conditions = conditions(found, &self.scene.settings)?;
        let (actions, admits_strangers) = self.actions(found.rule, protocol).await?;
        let settings = &self.scene.settings;
        let tags = match settings.has(Behaviour::TagsGatewayPartsApart) {
            true => {
                settings.with_default_tags(own_tags(settings, mapped_pairs(&found.rule.configuration["spec"]["tags"]))?)
            }
            false => self.tags.clone(),
        };
        let settings = RuleSettings { conditions, actions, transforms: transforms(found, settings) };
        Ok(RuleModel { owner: title(found.rule.route), settings, tags, admits_strangers })
    }

    /// The first releases give every port a rule for each backend of each route, whatever its matches.
    async fn catch_all_rules(&mut self, protocol: &str) -> Outcome<Vec<RuleModel>> {
        let mut rules = Vec::new();
        for rule in &self.loaded.rules {
            for backend in &rule.backends {
                let all = Condition { field: "path-pattern".into(), values: vec!["/*".into()], ..Default::default() };
                let actions = Vec::from_iter(self.forward(&[(rule.route, backend)], protocol).await?);
                let settings = RuleSettings { conditions: vec![all], actions, transforms: Vec::new() };
                let model =
                    RuleModel { owner: title(rule.route), settings, tags: self.tags.clone(), admits_strangers: false };
                rules.extend((backend.weight != 0).then_some(model));
            }
        }
        Ok(rules)
    }
}

fn matches<'m>(port: &'m Port, rules: &'m [RouteRule], settings: &Settings) -> Vec<Match<'m>> {
    let mut sorted: Vec<Match> = Vec::new();
    for attached in &port.routes {
        let mut hosts = attached.hosts();
        hosts.sort_by_key(|host| (host_rank(host), *host));
        let is_split = settings.has(Behaviour::SplitsRulesByHost) && !hosts.is_empty();
        let groups = if is_split { Vec::from_iter(hosts.chunks(1)) } else { vec![&hosts[..]] };
        for rule in rules.iter().filter(|rule| std::ptr::eq(rule.route, attached.route)) {
            let written = &rule.spec["matches"];
            for (index, hosts) in (0..written.items().len().max(1)).flat_map(|at| groups.iter().map(move |it| (at, it)))
            {
                let new = Match { rule, spec: &written[index], index, hosts: hosts.to_vec() };
                // Older releases' order is not total, so a library's sort will not do. Go's also inserts, up to 12.
                let place = sorted.iter().rposition(|earlier| new.precedence(earlier, settings).is_ge());
                sorted.insert(place.map_or(0, |at| at + 1), new);
            }
        }
    }
    sorted
}
