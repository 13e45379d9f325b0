# shellcheck shell=bash
# Completes pmixrun's options and programs; a program's own arguments fall back to file names.

# How many words follow the option.
_pmixrun_values() {
    local name=${1#-}
    case ${name#-} in
    env | genv | mca) echo 2 ;;
    n | np | wdir | wd | x | pset | bind-to | cpus-per-rank | stdin | timeout | grace) echo 1 ;;
    *) echo 0 ;;
    esac
}

_pmixrun() {
    local word=${COMP_WORDS[COMP_CWORD]} option='' values=0 in_program=false i choices
    local options='-n -np --wdir -x --env --pset --genv --mca --bind-to --cpus-per-rank
        --report-bindings --tag-output --timestamp-output --merge-stderr-to-stdout --stdin
        --timeout --grace --keep-going --stop-in-init --no-redirect --oversubscribe
        --allow-run-as-root --help --version'

    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == = ]]; then
            values=1 # bash splits NAME=VALUE into three words
        elif ((values > 0)); then
            values=$((values - 1))
        elif [[ ${COMP_WORDS[i]} == : ]]; then
            in_program=false
        elif ! $in_program && [[ ${COMP_WORDS[i]} == -* ]]; then
            option=${COMP_WORDS[i]}
            values=$(_pmixrun_values "$option")
        else
            in_program=true
        fi
    done

    COMPREPLY=()
    if $in_program; then
        return
    elif ((values == 0)) && [[ $word == -* ]]; then
        choices=(-W "$options")
    elif ((values == 0)); then
        choices=(-c)
    else
        case $option in
        *-bind-to) choices=(-W 'none hwthread core package numa') ;;
        *-stdin) choices=(-W '0 all none') ;;
        *-wdir | *-wd) choices=(-d) ;;
        *-x | *env) choices=(-e) ;;
        *) return ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$word")
}

complete -o default -o filenames -F _pmixrun pmixrun
