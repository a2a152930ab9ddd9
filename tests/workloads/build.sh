#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# build.sh SECONDS [SCRATCH]: a fork-heavy load, like a build.
#
# Truth: two lanes compile 200 small files in turn with gcc -O2 -c. Each compilation is three short
# processes (gcc, cc1, as), and cc1 takes most of the user time. Each lane prints its number of
# compilations. A SCRATCH that is given is kept, so that a run of 0 seconds prepares the next.
seconds=${1:-6}
scratch=${2:-$(mktemp -d)}
mkdir -p "$scratch" && cd "$scratch" || exit 1

write_source() {
	cat >"f$1.c" <<EOF
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct s$1 {
	int a[$(($1 + 2))];
	char n[32];
};

int f$1(struct s$1 *p, int n)
{
	int t = 0;

	for (int k = 0; k < n; k++) {
		switch (p[k].a[k % 2] % $(($1 + 3))) {
		case 0: t += strlen(p[k].n); break;
		case 1: t ^= k * $1; break;
		default: t += printf("%d", k);
		}
	}
	return t;
}
EOF
}

lane() {
	compiled=0
	while [ "$(date +%s)" -lt "$end" ]; do
		for _ in 1 2 3 4 5; do
			gcc -O2 -c "f$((compiled % 200)).c" -o "o$1.o"
			compiled=$((compiled + 1))
		done
	done
	echo "lane $1: $compiled compilations"
}

[ -f f199.c ] || for number in $(seq 0 199); do write_source "$number"; done
end=$(($(date +%s) + seconds))
lane a &
lane b
wait
[ -n "$2" ] || rm -rf "$scratch"
