#!/usr/bin/env bash
# Runs cargo-mutants on this crate, and fails if 5% or more of the mutants that build survive.
# Arguments go to cargo-mutants.
set -euo pipefail
cd "$(dirname "$0")/../.."

# 2 and 3 mean that some mutants survived or timed out, which is judged below.
status=0
cargo mutants --package seatrial-network --cargo-arg=--test=network --timeout 30 --output target "$@" || status=$?
case $status in 0 | 2 | 3) ;; *) exit "$status" ;; esac

count() { wc -l <"target/mutants.out/$1.txt"; }
missed=$(count missed)
viable=$((missed + $(count caught) + $(count timeout)))
echo "$missed of $viable mutants survived"
((missed * 20 < viable))
