# For other scripts to source. Debian puts LLVM's release into the names of its programs, and other distributions do not.

# Usage: llvm_suffixes PROGRAM
# Prints each suffix with which the program is on PATH: the newest first, as "-19", and an empty one last.
llvm_suffixes() {
  compgen -c -- "$1-" | sed -nE 's/^'"${1//+/\\+}"'(-[0-9]+)$/\1/p' | sort -urV
  if command -v "$1" >/dev/null; then echo; fi
}
