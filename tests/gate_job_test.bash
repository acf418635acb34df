#!/usr/bin/env bash
# Usage: tests/gate_job_test.bash PREFIX
# Runs the installed ci/gate-job on a small repository, whose tool is a script that copies a module or crashes.
set -Eeuo pipefail
trap 'echo "$0: failed at line $LINENO: $BASH_COMMAND" >&2 && cat "$scratch/log" >&2' ERR
job=$(realpath -e "$1/share/lockstep/gate-job")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# A test installs nothing.
mkdir stand-ins
for program in apt-get sudo; do ln -s "$(type -P false)" "stand-ins/$program"; done
PATH=$scratch/stand-ins:$PATH

git init --quiet origin
commit() {
  printf '#!/bin/sh\n%s\n' "$1" >origin/source
  git -C origin add source
  git -C origin -c user.name=test -c user.email=test@localhost commit --quiet --message change
  rm -rf 'the clone'
  git clone --quiet --depth 1 "file://$scratch/origin" 'the clone'
}

export BUILD="pwd >>'$scratch/builds' && install source 'my tool'" TOOL='my tool' TARGET='cmd:tool {in} {out}'
export GATE_ARGUMENTS=$'--seed 1\n--count 12 --no-reduce' BASE_FOLDER=$scratch/base BASE_COMMIT=0000000000

# Takes the exit status that the job must give, and how many builds there must have been since the start.
expect() {
  local status=0
  (cd 'the clone' && "$job") >log 2>&1 || status=$?
  [[ $status == "$1" && $(wc -l <builds) == "$2" ]]
}

# shellcheck disable=SC2016 # The tool expands these.
copy='cp "$1" "$2"'
commit "$copy"
commit "$copy # Harmless."
expect 0 2
expect 0 3 # The base is kept.
commit 'kill -SEGV $$'
expect 1 5
[[ -s 'the clone/lockstep-gate/junit.xml' ]]
BUILD=false expect 3 5
TOOL=../tool expect 2 5
BASE_COMMIT=--help expect 3 5
