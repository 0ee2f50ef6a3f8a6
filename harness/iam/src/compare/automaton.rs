//! The shortest word that some patterns match and others do not, by a search of their product automaton.

use rustc_hash::FxHashSet;

use super::budget::{Bounded, Budget};
use crate::pattern::{Mode, Pattern, Piece, fold};

/// A variable is a letter of its own, which only a star and that same variable match. What is then matched letter by
/// letter is matched whatever the variable's value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Letter<'a> {
    Char(char),
    Variable(&'a str),
}

#[derive(Clone, Copy, PartialEq)]
enum Step<'a> {
    Letter(Letter<'a>),
    One,
    Any,
    End,
}

/// A place in a pattern.
struct Position<'a> {
    step: Step<'a>,
    pattern: usize,
    mode: Mode,
}

/// The places that a word reaches, in rising order, and its colons up to five.
#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    positions: Vec<u32>,
    colons: u8,
}

struct Product<'a> {
    positions: Vec<Position<'a>>,
    /// The patterns below this number must match.
    wanted: usize,
    counts_colons: bool,
}

const COLON: Letter<'static> = Letter::Char(':');

pub(super) fn shortest(wanted: &[&Pattern], unwanted: &[&Pattern], budget: &Budget) -> Bounded<Option<String>> {
    let (product, start) = Product::new(wanted, unwanted);
    budget.spend(product.positions.len())?;
    let mut seen = FxHashSet::from_iter([start.clone()]);
    // Each state, with the state and the letter that led to it.
    let mut queue = vec![(start, 0, COLON)];
    for at in 0.. {
        let Some((state, ..)) = queue.get(at) else { break };
        if product.accepts(state) {
            return Ok(Some(word(&queue, at)));
        }
        let letters = product.letters(state);
        budget.spend(letters.len() * (4 + state.positions.len()))?;
        let next = letters.into_iter().map(|letter| (product.advance(state, letter), at, letter));
        let fresh: Vec<_> = next.filter(|(next, ..)| product.is_alive(next) && seen.insert(next.clone())).collect();
        queue.extend(fresh);
    }
    Ok(None)
}

fn word(queue: &[(State, usize, Letter<'_>)], mut at: usize) -> String {
    let mut letters = Vec::new();
    while at > 0 {
        let (_, before, letter) = queue[at];
        letters.push(if let Letter::Char(found) = letter { found } else { '$' });
        at = before;
    }
    letters.into_iter().rev().collect()
}

impl<'a> Product<'a> {
    fn new(wanted: &[&'a Pattern], unwanted: &[&'a Pattern]) -> (Self, State) {
        let mut product = Self { positions: Vec::new(), wanted: wanted.len(), counts_colons: false };
        let mut start = State { positions: Vec::new(), colons: 0 };
        for (number, pattern) in wanted.iter().chain(unwanted).enumerate() {
            let first = product.positions.len();
            let mut push = |step| product.positions.push(Position { step, pattern: number, mode: pattern.mode });
            for piece in &pattern.pieces {
                match piece {
                    Piece::Text(text) => text.chars().for_each(|found| push(Step::Letter(Letter::Char(found)))),
                    Piece::One => push(Step::One),
                    Piece::Any | Piece::Hole | Piece::Blank(_) => push(Step::Any),
                    Piece::Padding => {}
                    Piece::Variable(variable) => push(Step::Letter(Letter::Variable(&variable.key.folded))),
                }
            }
            push(Step::End);
            product.counts_colons |= pattern.mode == Mode::Arn;
            product.enter(&mut start.positions, first);
        }
        (product, start)
    }

    fn enter(&self, positions: &mut Vec<u32>, at: usize) {
        let position = &self.positions[at];
        if position.step == Step::Any {
            // A star can match whatever the places before it in its pattern could.
            while positions.last().is_some_and(|last| self.positions[*last as usize].pattern == position.pattern) {
                positions.pop();
            }
            positions.push(at as u32);
            self.enter(positions, at + 1);
        } else if positions.last().is_none_or(|last| (*last as usize) < at) {
            positions.push(at as u32);
        }
    }

    fn reached<'s>(&'s self, state: &'s State) -> impl Iterator<Item = (usize, &'s Position<'a>)> {
        state.positions.iter().map(|at| (*at as usize, &self.positions[*at as usize]))
    }

    /// One letter of each class that the next steps tell apart.
    fn letters(&self, state: &State) -> Vec<Letter<'a>> {
        let mut letters = vec![COLON];
        for (_, position) in self.reached(state) {
            match position.step {
                Step::Letter(Letter::Char(found)) if position.mode == Mode::IgnoreCase => {
                    letters.extend([found, fold(found)].into_iter().chain(found.to_uppercase()).map(Letter::Char));
                }
                Step::Letter(letter) => letters.push(letter),
                Step::One | Step::Any | Step::End => {}
            }
        }
        letters.sort_unstable();
        letters.dedup();
        let plain = ('x'..='z').chain('a'..='w').chain('0'..='9').chain('\u{4E00}'..).map(Letter::Char);
        let other = plain.into_iter().find(|letter| !letters.contains(letter));
        other.into_iter().chain(letters.into_iter().rev()).collect()
    }

    fn advance(&self, state: &State, letter: Letter<'a>) -> State {
        let ends_field = self.counts_colons && letter == COLON && state.colons < 5;
        let mut positions = Vec::with_capacity(state.positions.len() + 1);
        for (at, position) in self.reached(state) {
            let wild = !(ends_field && position.mode == Mode::Arn);
            match (position.step, letter) {
                (Step::Any, _) if wild => self.enter(&mut positions, at),
                (Step::One, Letter::Char(_)) if wild => self.enter(&mut positions, at + 1),
                (Step::Letter(own), _) if own == letter => self.enter(&mut positions, at + 1),
                (Step::Letter(Letter::Char(own)), Letter::Char(found))
                    if position.mode == Mode::IgnoreCase && fold(own) == fold(found) =>
                {
                    self.enter(&mut positions, at + 1);
                }
                _ => {}
            }
        }
        State { positions, colons: state.colons + u8::from(ends_field) }
    }

    /// Every wanted pattern can still match, and no unwanted one is sure to.
    fn is_alive(&self, state: &State) -> bool {
        let mut alive = 0;
        for (at, position) in self.reached(state) {
            if position.pattern < self.wanted {
                alive += usize::from(position.pattern == alive);
            } else if position.step == Step::Any
                && self.positions[at + 1].step == Step::End
                && (position.mode != Mode::Arn || state.colons == 5)
            {
                return false;
            }
        }
        alive == self.wanted
    }

    fn accepts(&self, state: &State) -> bool {
        let ended = self.reached(state).filter(|(_, position)| position.step == Step::End);
        ended.map(|(_, position)| position.pattern).eq(0..self.wanted)
    }
}
