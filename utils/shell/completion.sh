# shellcheck shell=bash
# Completion of mpirun, verbena-bench and verbena-info in bash. It holds no list of their options: it asks the
# command that is being completed. Where it offers nothing, bash completes a file's name.

# _verbena_offer WORD CANDIDATES: the candidates, one a line, that begin with the word.
_verbena_offer() {
    local candidate
    while read -r candidate; do
        [[ -z $candidate || $candidate != "$1"* ]] || COMPREPLY+=("$candidate")
    done <<<"$2"
}

# The options with which the lines of a command's help begin.
_verbena_options_in_help() {
    "$1" --help 2>/dev/null | sed -nE 's/^  (-[-A-Za-z]+).*/\1/p'
}

# _verbena_mpirun_values MPIRUN OPTION: the words that mpirun lists when it refuses a value of the option.
_verbena_mpirun_values() {
    "$1" "$2" '?' --version 2>&1 |
        sed -nE 's/.*(\. Use|one of) ([^;.]*).*/\2/; T; s/, ?| or,? /\n/g; p' | grep -x '[a-z0-9_]*'
}

# Sets `words` to those up to the cursor. COMP_WORDS will not do, being cut at colons and equals signs too.
_verbena_words() {
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
    [[ ${COMP_LINE:COMP_POINT-1:1} != [[:blank:]] ]] || words+=('')
}

_verbena_mpirun() {
    local -A value_counts
    local name count options='' words word option='' pending=0 in_program=''

    while read -r name count; do
        value_counts[${name#--}]=$count value_counts[${name#-}]=$count options+=$name$'\n'
    done < <("$1" --list-options 2>/dev/null)
    _verbena_words
    for word in "${words[@]:1:${#words[@]}-2}"; do
        if ((pending > 0)); then
            [[ $word == *=* && $option == *env ]] && pending=0 || pending=$((pending - 1))
        elif [[ $word == : ]]; then
            in_program=''
        elif [[ ! $in_program && $word == -*[!-]* ]]; then
            option=$word pending=${value_counts[${word#-}]:-0}
        else
            in_program=yes
        fi
    done

    COMPREPLY=()
    if ((pending > 0)); then
        _verbena_offer "$2" "$(_verbena_mpirun_values "$1" "$option")"
    elif [[ $in_program ]]; then
        return
    elif [[ $2 == -* ]]; then
        _verbena_offer "$2" "$options"
    else
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -c -- "$2")
    fi
}

_verbena_bench() {
    local help
    help=$("$1" --help 2>/dev/null)

    COMPREPLY=()
    if grep -q -e "^  $3 [^ ]" <<<"$help"; then
        _verbena_offer "$2" "$(grep -e "^  $3 KIND" <<<"$help" | sed -E 's/.*(: |  )//; s/, | or /\n/g')"
    elif [[ $2 == -* ]]; then
        _verbena_offer "$2" "$(_verbena_options_in_help "$1")"$'\n--list\n--help\n--version'
    elif [[ ${COMP_WORDS[1]} != chart ]] || ((COMP_CWORD == 1)); then
        _verbena_offer "$2" "$("$1" --list 2>/dev/null | cut -d ' ' -f 1)"
        _verbena_offer "$2" "$(sed -nE 's/.* verbena-bench ([a-z]+).*/\1/p' <<<"$help")"
    fi
}

_verbena_info() {
    COMPREPLY=()
    _verbena_offer "$2" "$(_verbena_options_in_help "$1")"
}

# verbena-bench is nearly always started by mpirun, so its arguments are completed there too.
_verbena_mpirun_or_bench() {
    local word

    for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
        if [[ ${word##*/} == verbena-bench ]]; then
            _verbena_bench "$word" "$2" "$3"
            return
        fi
    done
    _verbena_mpirun "$@"
}

complete -o default -F _verbena_mpirun_or_bench mpirun mpiexec mpirun.verbena mpiexec.verbena
complete -o default -F _verbena_bench verbena-bench
complete -F _verbena_info verbena-info
