#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# from-markdown.sh LOWDOWN PAGE SOURCE: print a page of docs/commands as a man page.
set -eu
lowdown=$1 page=$2 source=$3

markdown=$(awk -f "$(dirname "$0")/adapt.awk" "$page")
roff=$(printf '%s\n' "$markdown" | "$lowdown" -s -Tman --parse-no-metadata --parse-no-autolink \
	--parse-no-super --out-no-smarty -M "title=$(basename "$page" .md | tr '[:lower:]' '[:upper:]')" \
	-M section=1 -M "source=$source" -M 'volume=User Commands')

# A terminal has no font C. groff would hyphenate options, and print - as a hyphen that no shell
# accepts. lowdown does not indent examples.
printf '%s\n' "$roff" | sed \
	-e 's/\\fC/\\fB/g' -e 's/\\f[([]C[BIR]\]*/\\fB/g' \
	-e '/^[.]/!s/-/\\-/g' -e '/^[.]TH /i .nr HY 0' -e '/^[.]TH /a .ad l' \
	-e '/^[.]EX$/i .in +4n' -e '/^[.]EE$/a .in' \
	-e '/^[.]SH$/{N;s/\n/ /;}'
