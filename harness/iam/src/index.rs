//! Finding the statements that name an action.

use rustc_hash::FxHashMap;

use crate::Request;
use crate::pattern::Pattern;
use crate::statement::Statement;
use crate::truth::Truth;

/// Positions in a policy's statements, by the actions that they list.
#[derive(Debug, Default)]
pub(crate) struct ActionIndex {
    by_name: FxHashMap<String, Vec<usize>>,
    /// Patterns with a wildcard after the service's name.
    by_service: FxHashMap<String, Vec<(usize, Pattern)>>,
    /// Statements that can match in any service.
    general: Vec<usize>,
}

fn service(action: &str) -> Option<&str> {
    action.split_once(':').map(|(service, _)| service)
}

impl ActionIndex {
    pub(crate) fn new(statements: &[Statement]) -> Self {
        let mut index = Self::default();
        for (position, Statement { action, .. }) in statements.iter().enumerate() {
            if action.negated || action.values().any(|pattern| service(pattern.prefix()).is_none()) {
                index.general.push(position);
                continue;
            }
            for pattern in action.values() {
                if let Some(name) = pattern.literal() {
                    index.by_name.entry(name.to_owned()).or_default().push(position);
                } else if let Some(service) = service(pattern.prefix()) {
                    index.by_service.entry(service.to_owned()).or_default().push((position, pattern.clone()));
                }
            }
        }
        index
    }

    /// Visits each statement whose action may match, once for each entry that does.
    pub(crate) fn visit(&self, statements: &[Statement], request: &Request, mut visit: impl FnMut(usize, Truth)) {
        let mut offer = |position, matched| {
            if matched != Truth::False {
                visit(position, matched);
            }
        };
        for position in self.by_name.get(&request.folded_action).into_iter().flatten() {
            offer(*position, Truth::True);
        }
        let wildcards = service(&request.folded_action).and_then(|service| self.by_service.get(service));
        for (position, pattern) in wildcards.into_iter().flatten() {
            offer(*position, pattern.matches_action(request));
        }
        for position in &self.general {
            offer(*position, statements[*position].action_matches(request));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Policy, PolicyKind};

    /// Decisions would be the same with every statement among the general ones, only slower.
    #[test]
    fn only_a_statement_that_can_match_in_any_service_is_always_tried() {
        let statements = ["s3:GetObject", "ec2:Describe*", "*"]
            .map(|action| serde_json::json!({ "Effect": "Allow", "Action": action, "Resource": "*" }));
        let text = serde_json::json!({ "Statement": statements }).to_string();
        let index = ActionIndex::new(Policy::from_json("policy", text, PolicyKind::Identity).unwrap().statements());
        assert_eq!(index.by_name["s3:getobject"], [0]);
        assert_eq!(index.by_service["ec2"][0].0, 1);
        assert_eq!(index.general, [2]);
    }
}
