//! The strings that a CustomResourceDefinition accepts in a field, as automata that can be compared exactly.

mod admission;
mod crd;
mod re2;

use std::collections::HashSet;

use regex_automata::dfa::{Automaton, StartKind, dense};
use regex_automata::nfa::thompson;
use regex_automata::util::{primitives::StateID, start};
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Dot, Hir, Repetition};

pub use admission::Admission;
pub use crd::{FieldChange, SchemaDifference, compare_crds, field_language};

/// Bounds on the work that one pattern can cause: the bytes of an automaton, and the states of a comparison.
const MOST_BYTES: usize = 1 << 23;
const MOST_STATES: usize = 200_000;
const TOO_LARGE: &str = "its automaton is too large";

/// A set of strings: those of a permitted length that match every clause.
#[derive(Debug, Clone, Default)]
pub struct Language {
    clauses: Vec<Clause>,
    min_length: usize,
    max_length: Option<usize>,
}

#[derive(Debug, Clone)]
struct Clause {
    dfa: dense::DFA<Vec<u32>>,
    start: StateID,
}

/// The shortest strings, in bytes, on which two languages disagree. With neither, they are proven equal.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Disagreement {
    pub only_old: Option<String>,
    pub only_new: Option<String>,
}

impl Language {
    /// The strings in which an API server finds this RE2 pattern.
    ///
    /// # Errors
    /// With the reason, as a clause, if the pattern cannot be matched here exactly as it is there.
    pub fn of_pattern(pattern: &str) -> Result<Self, String> {
        Self::default().and_any_of(&[pattern])
    }

    /// Every canonical IPv4 CIDR, host bits included. It lists the numbers, and so shares no trick with any pattern.
    ///
    /// # Errors
    /// Only if the automaton cannot be built.
    pub fn ipv4_cidrs() -> Result<Self, String> {
        let up_to = |most: u8| {
            Hir::alternation((0..=most).map(|number| Hir::literal(number.to_string().into_bytes())).collect())
        };
        let parts = [b".", b".", b".", b"/"].into_iter().flat_map(|separator| [up_to(255), Hir::literal(*separator)]);
        Self::default().and(&Hir::concat(parts.chain([up_to(32)]).collect()))
    }

    /// Keeps the strings in which one of the patterns is found.
    fn and_any_of(self, patterns: &[impl AsRef<str>]) -> Result<Self, String> {
        let choices = patterns.iter().map(|pattern| re2::parse(pattern.as_ref())).collect::<Result<_, _>>()?;
        self.and(&Hir::concat(vec![any_text(), Hir::alternation(choices), any_text()]))
    }

    /// Keeps the strings that match from end to end.
    fn and(mut self, whole: &Hir) -> Result<Self, String> {
        let nfa =
            thompson::Config::new().which_captures(thompson::WhichCaptures::None).nfa_size_limit(Some(MOST_BYTES));
        let nfa = thompson::Compiler::new().configure(nfa).build_from_hir(whole).map_err(|_| TOO_LARGE)?;
        let config = dense::Config::new()
            .match_kind(MatchKind::All)
            .start_kind(StartKind::Anchored)
            .accelerate(false)
            .dfa_size_limit(Some(MOST_BYTES))
            .determinize_size_limit(Some(MOST_BYTES));
        let dfa = dense::Builder::new().configure(config).build_from_nfa(&nfa).map_err(|_| TOO_LARGE)?;
        let start =
            dfa.start_state(&start::Config::new().anchored(Anchored::Yes)).map_err(|error| error.to_string())?;
        self.clauses.push(Clause { dfa, start });
        Ok(self)
    }

    /// Whether the string is in the set.
    pub fn accepts(&self, text: &str) -> bool {
        let end = |clause: &Clause| text.bytes().fold(clause.start, |state, byte| clause.dfa.next_state(state, byte));
        self.ends_well(&Vec::from_iter(self.clauses.iter().map(end)), text.chars().count())
    }

    fn ends_well(&self, states: &[StateID], length: usize) -> bool {
        (self.min_length..=self.max_length.unwrap_or(usize::MAX)).contains(&length)
            && self.clauses.iter().zip(states).all(|(clause, &state)| clause.matches(state))
    }

    /// Walks both automata in step, breadth first, through every state that any string can lead to.
    ///
    /// # Errors
    /// With the reason, as a clause, if there are too many states.
    pub fn compare(&self, new: &Self) -> Result<Disagreement, String> {
        // The last clause keeps the walk to valid UTF-8, even where both languages take any string.
        let text = Self::default().and(&any_text())?;
        let clauses = Vec::from_iter([self, new, &text].into_iter().flat_map(|language| &language.clauses));
        let bounds = [self, new].into_iter().flat_map(|language| [Some(language.min_length), language.max_length]);
        let longest = bounds.flatten().max().unwrap_or_default().saturating_add(1);
        let alphabet = alphabet(&clauses);

        let start = (Vec::from_iter(clauses.iter().map(|clause| clause.start)), 0);
        let mut seen = HashSet::from([start.clone()]);
        // Each state, with the state and the byte that first led to it.
        let mut queue = vec![(start, None::<(usize, u8)>)];
        let mut found = Disagreement::default();
        for at in 0..MOST_STATES {
            let Some(((states, length), _)) = queue.get(at).cloned() else { return Ok(found) };
            let (old_states, rest) = states.split_at(self.clauses.len());
            let (new_states, text_states) = rest.split_at(new.clauses.len());
            let verdicts = (self.ends_well(old_states, length), new.ends_well(new_states, length));
            if verdicts.0 != verdicts.1 && text.ends_well(text_states, length) {
                let witness = if verdicts.0 { &mut found.only_old } else { &mut found.only_new };
                witness.get_or_insert_with(|| {
                    let steps = std::iter::successors(queue[at].1, |&(from, _)| queue[from].1);
                    let backwards = Vec::from_iter(steps.map(|(_, byte)| byte));
                    String::from_utf8_lossy(&Vec::from_iter(backwards.into_iter().rev())).into_owned()
                });
            }
            for &byte in &alphabet {
                let next = clauses.iter().zip(&states).map(|(clause, &state)| clause.dfa.next_state(state, byte));
                let starts_character = !(0x80..0xc0).contains(&byte);
                let next = (Vec::from_iter(next), (length + usize::from(starts_character)).min(longest));
                if seen.insert(next.clone()) {
                    queue.push((next, Some((at, byte))));
                }
            }
        }
        Err(TOO_LARGE.to_owned())
    }
}

impl Clause {
    fn matches(&self, state: StateID) -> bool {
        self.dfa.is_match_state(self.dfa.next_eoi_state(state))
    }
}

fn any_text() -> Hir {
    Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub: Box::new(Hir::dot(Dot::AnyChar)) })
}

/// One byte of each kind that the clauses tell apart. Digits and letters come first, so that a witness is easy to read.
fn alphabet(clauses: &[&Clause]) -> Vec<u8> {
    let mut kinds = HashSet::new();
    let bytes = (b'0'..=b'9').chain(b'a'..=b'z').chain(b'!'..=b'~').chain(0..=u8::MAX);
    bytes
        .filter(|&byte| kinds.insert(Vec::from_iter(clauses.iter().map(|clause| clause.dfa.byte_classes().get(byte)))))
        .collect()
}
