//! Source, plan and state of one configuration give the same verdict, but for values that only one of them has.

use proptest::prelude::*;
use proptest::sample::select;

use super::generator::{Files, Slot, Stack, plan, source, stack, state, state_file};
use super::holds;
use super::outcome::{Outcome, Verdict, run};

fn in_terraform() -> impl Strategy<Value = Stack> {
    stack().prop_map(|mut stack| {
        stack.shape.all_terraform = true;
        stack
    })
}

/// Names each of the files to the command.
fn on(command: &str, files: &[(&str, String)]) -> Outcome {
    let names = files.iter().map(|(name, _)| name.trim_end_matches("/main.tf"));
    let args = Vec::from_iter([command, "--subnets", "tagged"].into_iter().chain(names));
    run(&args, Files::from_iter(files.iter().map(|(name, text)| ((*name).to_owned(), text.clone()))))
}

#[test]
fn check_agrees_on_every_form() {
    holds(4, &[Verdict::Pass, Verdict::Fail], in_terraform(), |stack| {
        let written = on("check", &[("root/main.tf", source(&stack, false))]);
        let forms = [
            ("plan.json", plan(Some(&stack), &stack)),
            ("state.json", state(&stack)),
            ("terraform.tfstate", state_file(&stack)),
        ];
        for form in forms {
            let other = on("check", &[form]);
            prop_assert_eq!(written.verdict, other.verdict, "source: {}other: {}", written, other);
        }
        // A first plan lacks whatever holds an ARN, of which the source at least shows the origin.
        let first = on("check", &[("first-plan.json", plan(None, &stack))]);
        prop_assert!(
            first.verdict == written.verdict || first.is(Verdict::CannotTell),
            "source: {written}plan: {first}"
        );
        Ok(Vec::from_iter(written.verdict))
    });
}

#[test]
fn gate_agrees_on_every_form() {
    holds(4, &[Verdict::Pass, Verdict::Fail], (in_terraform(), select(Slot::ALL)), |(old, slot)| {
        let mut new = old.clone();
        new.flip(slot);
        let written = on("gate", &[("old/main.tf", source(&old, false)), ("new/main.tf", source(&new, false))]);
        let planned = on("gate", &[("plan.json", plan(Some(&old), &new))]);
        for other in [planned, on("gate", &[("old.json", state(&old)), ("new.json", state(&new))])] {
            let is_same = (written.verdict, written.gains()) == (other.verdict, other.gains());
            prop_assert!(is_same, "source: {written}other: {other}");
        }
        Ok(Vec::from_iter(written.verdict))
    });
}
