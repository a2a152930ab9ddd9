#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# real_job.sh sqlite3|xz|python3: becomes that program, with about a second of work.
#
# There is no exact truth: use it for the share of samples that get a data address.
case $1 in
sqlite3)
	exec sqlite3 :memory: '
		create table t as
			with recursive c(x) as (select 1 union all select x + 1 from c where x < 500000)
			select x, hex(randomblob(8)) h, x % 977 g from c;
		create index i on t(h);
		select g, count(*), max(h) from t group by g' >/dev/null
	;;
xz) exec xz -6 -T1 --stdout "$(realpath /usr/bin/python3)" >/dev/null ;;
python3)
	exec /usr/bin/python3 -c 'import json, re
for _ in range(250):
    text = json.dumps({str(k): [k, k * .5, "x%d" % k] for k in range(2000)})
    sorted(json.loads(text).items())
    re.findall(r"x\d+", text)'
	;;
esac
echo "usage: real_job.sh sqlite3|xz|python3" >&2
exit 1
