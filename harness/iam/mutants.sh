#!/bin/sh
# Mutation testing of the evaluator against its own tables of cases. Arguments go to cargo-mutants.
set -eu
exec cargo mutants --package seatrial-iam --cargo-arg=--lib --cargo-arg=--test=iam --timeout 60 \
  --file 'harness/iam/src/{condition,decide,index,operator,pattern,principal,request,scalar,statement,truth}.rs' \
  "$@" -- -- --skip corpus:: --skip laws:: --skip budget
