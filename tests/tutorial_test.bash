#!/usr/bin/env bash
# Usage: tests/tutorial_test.bash PROGRAM
# Checks the manual. Each line in an `sh` block of the tutorial is run, in an empty folder and with PROGRAM as
# `lockstep`, and must give the status that its comment names, or else 0. Each relative link in a Markdown file must
# lead to a file, and to a heading there if it names one.
set -euo pipefail
if (($# != 1)); then
  echo "Usage: $0 PROGRAM" >&2
  exit 2
fi
program=$(realpath -e "$1")
root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Prints a Markdown file without its fenced blocks.
prose() { awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"; }

# Prints the anchor of each heading, as GitHub spells it.
anchors() { prose "$1" | sed -nE 's/^#+ //p' | tr '[:upper:]' '[:lower:]' | tr -cd 'a-z0-9_ \n-' | tr ' ' -; }

# Prints what each relative link points to.
links() { prose "$1" | { grep -oE '\]\([^):]+\)' || true; } | sed -E 's/^\]\(|\)$//g'; }

check_links() {
  local page link path file checked=0 broken=0
  while read -r page; do
    while read -r link; do
      path=${link%%#*}
      file=$page
      [[ -z $path ]] || file=${page%/*}/$path
      if [[ ! -e $file ]] || { [[ $link == *'#'* ]] && ! grep -qxF -- "${link#*#}" <<<"$(anchors "$file")"; }; then
        echo "${page#"$root/"}: broken link $link" >&2
        broken=$((broken + 1))
      fi
      checked=$((checked + 1))
    done < <(links "$page")
  done < <(find "$root"/*.md "$root"/{ci,corpus,docs,examples,tools} -name '*.md')
  ((checked > 0)) || fail "no links were found"
  ((broken == 0)) || fail "$broken of $checked links are broken"
  echo "All $checked links resolve."
}

run_tutorial() {
  local lines line expected status
  mapfile -t lines < <(awk '/^```/ { inside = ($0 == "```sh"); next } inside' "$root/docs/guide/tutorial.md")
  ((${#lines[@]} > 0)) || fail "the tutorial has no commands"
  mkdir "$scratch/bin" "$scratch/work"
  ln -s "$program" "$scratch/bin/lockstep"
  PATH=$scratch/bin:$PATH
  cd "$scratch/work"
  for line in "${lines[@]}"; do
    [[ $line != *--submit* ]] || fail "a command of the tutorial would post an issue: $line"
    expected=0
    if [[ $line =~ \#\ status\ ([0-9]+)$ ]]; then expected=${BASH_REMATCH[1]}; fi
    echo "\$ $line"
    status=0
    eval "$line" || status=$?
    ((status == expected)) || fail "status $status, where the tutorial says $expected: $line"
  done
  echo "All ${#lines[@]} commands gave the status that the tutorial says."
}

check_links
run_tutorial
