# shellcheck shell=bash
# bash completion for batchfix. Commands and options come from the program's own help.

_batchfix() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 commands command='' word help
    COMPREPLY=()
    commands=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $command || $'\n'$commands$'\n' != *$'\n'"$word"$'\n'* ]] || command=$word
    done
    if [[ -z $command ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$commands --help --version" -- "$current")
        return
    fi
    help=$("$program" "$command" --help 2>/dev/null)
    if [[ $current == -* ]]; then
        help=$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
        mapfile -t COMPREPLY < <(compgen -W "$help" -- "$current")
    elif [[ $previous != -* && $help == "Usage: batchfix $command "?(\[)PLAN* ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -o plusdirs -f -X '!*.lua' -- "$current")
    fi
}

complete -o default -F _batchfix batchfix
