#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# mix.sh SECONDS [SCRATCH]: a steady, CPU-bound mix of real programs.
#
# Truth: two lanes, each always runnable. One cycles through python3, xz, sqlite3 and gzip, the
# other through node, sort, java and python3; a program that is not installed is left out. There is
# no exact split: use it for size and cost. It ends at the first job boundary after SECONDS.
# A SCRATCH that is given is kept, so that a run of 0 seconds prepares the next.
seconds=${1:-6}
scratch=${2:-$(mktemp -d)}
mkdir -p "$scratch" && cd "$scratch" || exit 1
python=/usr/bin/python3
[ -x "$python" ] || python=python3

write_text() {
	awk 'BEGIN {
		srand(1)
		for (i = 0; i < 400000; i++)
			printf "%d w%x %f\n", rand() * 1e9, rand() * 5e3, rand()
	}' >text
}

compile_java() {
	cat >M.java <<'EOF'
import java.util.TreeMap;

public class M {
    public static void main(String[] args) {
        TreeMap<String, Integer> counts = new TreeMap<>();
        for (int i = 0; i < 1500000; i++)
            counts.merge("k" + (i * 7919L % 50021), 1, Integer::sum);
    }
}
EOF
	javac M.java
}

run_job() {
	case $1 in
	python)
		"$python" -c 'import json, re
for _ in range(120):
    text = json.dumps({str(k): [k, k * .5, "x%d" % k] for k in range(2000)})
    sorted(json.loads(text).items())
    re.findall(r"x\d+", text)'
		;;
	xz) head -c 2000000 text | xz -6 -T1 ;;
	gzip) gzip -6 <text ;;
	sort) sort --parallel=1 -k2,2 -k1,1n text ;;
	sqlite3)
		sqlite3 :memory: '
			create table t as
				with recursive c(x) as (select 1 union all select x + 1 from c where x < 400000)
				select x, hex(randomblob(8)) h, x % 977 g from c;
			create index i on t(h);
			select g, count(*), max(h) from t group by g'
		;;
	node)
		node -e '
			for (let i = 0; i < 150; i++) {
				const items = [];
				for (let k = 0; k < 4000; k++) items.push({k, s: "x" + (k * 7919 % 4001)});
				JSON.parse(JSON.stringify(items)).sort((a, b) => a.s < b.s ? -1 : 1);
			}'
		;;
	java) java -XX:+UseSerialGC -cp . M ;;
	esac >/dev/null 2>&1
}

lane() {
	while :; do
		for job; do
			[ "$(date +%s)" -lt "$end" ] || return 0
			run_job "$job"
		done
	done
}

[ -f text ] || write_text
if command -v javac >/dev/null && [ ! -f M.class ]; then
	compile_java
fi
end=$(($(date +%s) + seconds))
lane python xz sqlite3 gzip &
lane node sort java python
wait
[ -n "$2" ] || rm -rf "$scratch"
