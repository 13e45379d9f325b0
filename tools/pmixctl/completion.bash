# shellcheck shell=bash
# Completes pmixctl's commands and options, the names of live jobs, and signals.

_pmixctl() {
    local word=${COMP_WORDS[COMP_CWORD]} command='' choices='' job i

    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        -r | --rank | -p | --pid) ((++i < COMP_CWORD)) || return 0 ;;
        -*) ;;
        *) command=${command:-${COMP_WORDS[i]}} ;;
        esac
    done

    if [[ $word == -* ]]; then
        choices='--rank --pid --all-nodes --full --json --tag --help --version'
    elif [[ -z $command ]]; then
        choices='list ps why stack get watch output signal release info'
    elif [[ $command == signal ]]; then
        choices='TERM KILL INT HUP STOP CONT USR1 USR2 ABRT QUIT'
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
    [[ $word != -* && -n $command && $command != list && $command != info ]] || return 0

    # A job's name is somebody's text, and compgen would expand it.
    while read -r _ _ job _; do
        [[ $job != "$word"* || ! $job =~ ^[[:alnum:]][[:alnum:]@._-]*$ ]] || COMPREPLY+=("$job")
    done < <("${COMP_WORDS[0]}" list 2>/dev/null | tail -n +2)
}

complete -F _pmixctl pmixctl
