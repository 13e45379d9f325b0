# shellcheck shell=bash
# Completes pmixrun's options and programs; a program's own arguments fall back to file names.
# The options, and the values that each takes, come from pmixrun --list-options.

# Prints the names of an option's values, such as "NAME VALUE".
_pmixrun_values() {
    awk -F '\t' -v name="${1#-}" 'BEGIN { sub(/^-/, "", name) }
        index(" " $2 " ", " -" name " ") || index(" " $2 " ", " --" name " ") { print $3; exit }' <<<"$2"
}

_pmixrun() {
    local word=${COMP_WORDS[COMP_CWORD]} in_program=false values=() taken='' table i choices
    local levels='hwthread core l1cache l2cache l3cache numa package'

    table=$("${COMP_WORDS[0]}" --list-options 2>/dev/null)
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == = ]]; then
            # bash splits NAME=VALUE into three words.
            ((${#values[@]} > 0)) || values=(VALUE)
        elif ((${#values[@]} > 0)); then
            values=("${values[@]:1}")
        elif [[ ${COMP_WORDS[i]} == : && $in_program == false ]]; then
            values=(VALUE) # and LEVEL:MODIFIER too
        elif [[ ${COMP_WORDS[i]} == : ]]; then
            in_program=false
        elif ! $in_program && [[ ${COMP_WORDS[i]} == -* ]]; then
            taken=${COMP_WORDS[i]}
            read -ra values < <(_pmixrun_values "$taken" "$table")
        else
            in_program=true
        fi
    done

    COMPREPLY=()
    if $in_program; then
        return
    elif ((${#values[@]} == 0)) && [[ $word == -* ]]; then
        choices=(-W "$(awk -F '\t' '$1 != "Refused" && $2 ~ /^-/ { print $2 }' <<<"$table")")
    elif ((${#values[@]} == 0)); then
        choices=(-c)
    else
        case "$taken ${values[0]}" in
        *-bind-to\ LEVEL*) choices=(-W "none $levels") ;;
        *\ LEVEL*) choices=(-W "slot node ppr $levels") ;;
        *\ ORDER) choices=(-W "slot fill span $levels") ;;
        *\ RANK\|*) choices=(-W '0 all none') ;;
        *\ DIR*) choices=(-d) ;;
        *\ HOSTS) choices=(-A hostname) ;;
        *-x\ NAME* | *env*\ NAME*) choices=(-e) ;;
        *) return ;;
        esac
    fi
    mapfile -t COMPREPLY < <(compgen "${choices[@]}" -- "$word")
}

complete -o default -o filenames -F _pmixrun pmixrun
