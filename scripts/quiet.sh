# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=sh
# Build steps that take one line of stderr each, and say more only of warnings and failures.

# A dot for every tenth line of the input.
print_dots() {
	lines=0
	while read -r _; do
		lines=$((lines + 1))
		[ $((lines % 10)) != 0 ] || printf . >&2
	done
}

# quietly TITLE COMMAND...: its stdout becomes dots, and its stderr follows them.
quietly() (
	notes=$(mktemp -d)
	trap 'rm -rf "$notes"' EXIT
	trap 'exit 1' HUP INT TERM
	printf '%s ...' "$1" >&2
	shift
	{ "$@" 2>"$notes/stderr" && touch "$notes/succeeded"; } | print_dots
	if [ -e "$notes/succeeded" ]; then echo ' done'; else echo ' FAILED'; fi >&2
	cat "$notes/stderr" >&2
	[ -e "$notes/succeeded" ]
)

# make_quietly TITLE MAKE_ARGUMENT...
make_quietly() (
	title=$1
	shift
	quietly "$title" make --silent --jobs="$(nproc)" "$@"
)

# autoreconf lists the files that it adds on stderr.
write_configure() (
	cd "$1" || exit
	said=$(autoreconf --install 2>&1) && exit
	echo "$said" >&2
	exit 1
)

# configure_once TOP TOP/build/NAME CONFIGURE_OPTION...
configure_once() (
	[ -x "$1/configure" ] || quietly 'Writing configure' write_configure "$1" || exit
	cd "$2" || exit
	shift 2
	[ -f Makefile ] || quietly Configuring ../../configure "$@"
)
