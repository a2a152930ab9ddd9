#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# Join the page's files into one document, and print its bytes for the initializer of a C array.
# The modules become one, in the order given, so their top-level names must all differ.
#
#     embed.sh PAGE.html STYLE.css MODULE.js...
set -eu
export LC_ALL=C

page=$1 style=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The policy allows each inline text by its hash. The text starts with the line break after its tag.
hash_of() {
	digest=$({ echo && cat "$1"; } | sha256sum)
	printf sha256-
	for byte in $(echo "${digest%% *}" | sed 's/../0x& /g'); do
		printf '%b' "\\0$(printf %o "$byte")"
	done | base64
}

sed -e '/^import /d' -e 's/^export //' "$@" >"$work/script"
cp "$style" "$work/style"
sed -e "s|@SCRIPT_HASH@|$(hash_of "$work/script")|" -e "s|@STYLE_HASH@|$(hash_of "$work/style")|" "$page" |
	while IFS= read -r line; do
		case $line in
		'<link rel="stylesheet"'*) echo '<style>' && cat "$work/style" && echo '</style>' ;;
		'<script type="module"'*) echo '<script type="module">' && cat "$work/script" && echo '</script>' ;;
		*) printf '%s\n' "$line" ;;
		esac
	done | od -An -v -tx1 | sed 's/ \(..\)/0x\1,/g'
