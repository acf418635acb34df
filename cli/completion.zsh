#compdef lockstep
# Runs the completion for bash, which is installed in a neighbouring folder.
local folder=${${(%):-%x}:A:h}
autoload -U +X bashcompinit && bashcompinit
source $folder/../../bash-completion/completions/lockstep
_bash_complete -o default -F _lockstep
