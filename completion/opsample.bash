# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Completion for opsample's commands. What it knows of their options and tags comes from --help.

# A line for each option of command $1: "-s|--long|=VALUE|description".
_opsample_options() {
	"$1" --help 2>&1 | sed -zE 's/\n {8,}/ /g' | sed -nE \
		's/^  ((-.), |    )(--[a-z0-9-]+)(\[?=[^ ]*)? *(.*)/\2|\3|\4|\5/p'
}

# The tags of a profile specification, if command $1 takes one.
_opsample_tags() {
	"$1" --help 2>&1 | sed -nE '/^ ( [a-z-]+:)+$/p'
}

# Offer the words of $1 for the item that is being typed in a comma-separated list.
_opsample_offer() {
	local item=${cur##*,}
	mapfile -t COMPREPLY < <(compgen -P "${cur%"$item"}" -W "$1" -- "$item")
}

# Offer the events that the ophelp at $1 lists: the tracepoints of $system if that is set. Their
# systems are offered only once a letter has been typed, since there are over a hundred.
_opsample_events() {
	local names
	if [[ $system ]]; then
		names=$("$1" --tracepoints 2>/dev/null | awk -F: -v s="$system" '$1 == s { print $2 }')
	else
		names=$("$1" 2>/dev/null | sed -n 's/^\([A-Za-z0-9_.]*\): (counter.*/\1/p')
		[[ ${cur##*,} != [a-z]* ]] ||
			names+=" $("$1" --tracepoints 2>/dev/null | sed 's/:.*/:/' | uniq)"
	fi
	_opsample_offer "$names"
	[[ ${COMPREPLY[*]} != *: ]] || compopt -o nospace 2>/dev/null
}

# Complete the value of option $2 of command $1. Fails if it takes none.
_opsample_value() {
	local short long value text choices='([a-z0-9-]+, )+[a-z0-9-]+,? or [a-z0-9-]+$'
	while IFS='|' read -r short long value text; do
		[[ ($2 == "$short" || $2 == "$long") && $value == =* ]] || continue
		text=$(sed -E 's/ \([^)]*\)//g; s/ +$//' <<<"$text")
		if [[ $long == --event || $long == --events ]]; then
			_opsample_events "${1%"${1##*/}"}ophelp"
		elif [[ $value == =DIR* ]]; then
			compopt -o dirnames +o default 2>/dev/null
		elif [[ $text =~ $choices ]]; then
			text=${BASH_REMATCH[0]/ or / }
			_opsample_offer "${text//,/}"
		fi
		return 0
	done <<<"$options"
	return 1
}

# Offer the sessions in the directory that --session-dir names, or else in the usual one.
_opsample_sessions() {
	local i directory=/var/lib/oprofile
	[[ ! -d oprofile_data ]] || directory=oprofile_data
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == --session-dir ]] || continue
		[[ ${COMP_WORDS[i + 1]} != = ]] || ((i++))
		directory=${COMP_WORDS[i + 1]/#\~/$HOME}
	done
	_opsample_offer "$(cd -- "$directory/samples" 2>/dev/null && compgen -d -X '*[!A-Za-z0-9_.-]*')"
}

# Complete a word of command $1's profile specification: a value of the tag $2, or else a tag.
# Where nothing is offered, bash completes file names.
_opsample_specification() {
	local tags
	tags=$(_opsample_tags "$1")
	[[ $tags ]] || return
	case $2 in
	session | session-exclude) _opsample_sessions ;;
	event) system='' _opsample_events "${1%"${1##*/}"}ophelp" ;;
	state) _opsample_offer 'blocked runnable' ;;
	'')
		mapfile -t COMPREPLY < <(compgen -W "$tags" -- "$cur")
		((${#COMPREPLY[@]})) || return
		compopt -o nospace 2>/dev/null
		# A bare word may be a program's file, which the tags must not hide.
		[[ -z $cur ]] || mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$cur")
		;;
	esac
}

# operf and ocount run a command: print the index of its first word, if that has been reached.
_opsample_command_start() {
	local i word
	for ((i = 1; i <= COMP_CWORD; i++)); do
		word=${COMP_WORDS[i]}
		if [[ $word == [=:] ]]; then
			((i++))
		elif [[ $word != -* ]]; then
			echo "$i"
			return
		elif [[ ${COMP_WORDS[i + 1]-} != = ]] &&
			grep -qE -- "(^$word\|[^|]*|\|$word)\|=" <<<"$options" 2>/dev/null; then
			((i++))
		fi
	done
}

# optop's command follows --.
_opsample_after_dashes() {
	local i
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] && echo "$((i + 1))" && return
	done
}

_opsample() {
	local command=${1/#\~/$HOME} cur=$2 option=$3 options start='' system='' at=$COMP_CWORD
	options=$(_opsample_options "$command")
	COMPREPLY=()

	case ${command##*/} in
	operf | ocount) start=$(_opsample_command_start) ;;
	optop) start=$(_opsample_after_dashes) ;;
	esac
	if [[ $start ]]; then
		if declare -F _command_offset >/dev/null; then
			_command_offset "$start"
		elif ((start == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$cur")
		fi
		return 0
	fi

	# bash splits SYSTEM:NAME into three words, and --option=value too.
	if [[ ${COMP_WORDS[at]} == : ]]; then
		cur='' at=$((at - 1))
	elif [[ $option == : ]]; then
		at=$((at - 2))
	fi
	((at == COMP_CWORD)) || system=${COMP_WORDS[at]##*,} option=${COMP_WORDS[at - 1]}
	[[ $option != = ]] || option=${COMP_WORDS[at - 2]}
	[[ $cur != = ]] || cur=
	[[ $option == -* ]] && _opsample_value "$command" "$option" && return
	if [[ $cur == -* || ${command##*/} == @(opcontrol|oprofiled) ]]; then
		_opsample_offer "$(sed -E 's/^[^|]*\|([^|]*)\|(=?).*/\1\2/' <<<"$options")"
		[[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
	else
		_opsample_specification "$command" "$system"
	fi
	return 0
}

complete -o default -F _opsample ocount opannotate oparchive opcontrol operf opexport opgprof \
	op-check-perfevents ophelp opimport opreport oprofiled optop
