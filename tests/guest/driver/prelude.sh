# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# What the driver's guest scripts share. Sessions go to /out, for the host to judge.

# record NAME SETTINGS COMMAND...
record() {
	name=$1
	settings=$2
	shift 2
	rm -f ~/.oprofile/daemonrc
	# shellcheck disable=SC2086
	opcontrol --start --session-dir="/out/$name" --separate=kernel --event=TIMER $settings >/dev/null
	"$@"
	opcontrol --status >"/out/$name.status" 2>&1
	opcontrol --shutdown >/dev/null
}

# refused NAME COMMAND...: it must fail; its complaint is kept.
refused() {
	name=$1
	shift
	if "$@" 2>"/out/$name.error"; then
		echo "not refused: $*" >&2
		exit 1
	fi
}

timer_interrupts() {
	awk '/Local timer|arch_timer|: +[0-9]+ .* timer$/ { for (i = 2; $i ~ /^[0-9]+$/; i++) n += $i }
		END { print n }' /proc/interrupts
}
