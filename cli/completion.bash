# shellcheck shell=bash
# Completion for lockstep. It asks the program, so it knows the commands and options of whichever build is typed.
_lockstep() {
  local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices=
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z]\+\) .*/\1/p')
  elif [[ $current == -* ]]; then
    choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-.,\)\?\(--[a-z-]*\).*/\2/p')
  else
    case $previous in
      --target) choices='self glslang spirv-cross spirv-opt vulkan opencl anv igc legal-rewrites' ;;
      --on) choices='ir eu vulkan opencl anv igc' ;;
      --tool | --base-tool | --second-opinion | --validator) [[ $current != @* ]] || choices=@newest ;;
      --plant) choices=$("$program" bugs --json | sed 's/.*"id":"\([^"]*\)".*/\1/') ;;
      --emit | --rules | --simd | --with)
        choices=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n "s/^  $previous \([^ ]*\).*/\1/p" | tr '|' ' ')
        ;;
    esac
  fi
  # shellcheck disable=SC2207 # The choices hold no spaces, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$choices" -- "$current"))
}
complete -o default -F _lockstep lockstep
