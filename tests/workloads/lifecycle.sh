#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-or-later
# lifecycle.sh CASE BIN SCRATCH [MS=1000]: the file behind an image changes, or is not what its path
# suggests. BIN holds one_a and one_b, and for chroot one_a_static and one_b_static.
#
# Truth:
#   plain        work_a 100%, from SCRATCH/prog, which a test may then delete or overwrite.
#   deleted      work_a 100%; the file is unlinked 0.2 s into its run.
#   replaced     work_a 100%; one_b is renamed over the path 0.2 s into its run.
#   rebuilt      work_a 70%, then work_b 30% from a new file at the same path.
#   overwritten  the same, but written in place, so that the inode stays.
#   chroot       work_a 100%; outside the chroot that path holds one_b. Needs root.
#   mountns      work_a 100%; outside the namespace that path holds one_b. Needs root.
#   names        work_a, in equal shares, from seven files with awkward names.
set -e
bin=$(cd "$2" && pwd)
mkdir -p "$3"
scratch=$(cd "$3" && pwd)
ms=${4:-1000}
program=$scratch/prog

start_one_a() {
	cp "$bin/one_a" "$program"
	"$program" "$ms" &
	# On a busy machine, even the exec may take longer than the pause.
	while [ -e "/proc/$!/exe" ] && [ "$(readlink "/proc/$!/exe")" = "$(readlink /proc/$$/exe)" ]; do
		sleep 0.01
	done
	sleep 0.2
}

rename_one_b_over() {
	cp "$bin/one_b" "$program.new"
	mv "$program.new" "$program"
}

rm -f "$program"
case $1 in
plain)
	cp "$bin/one_a" "$program"
	"$program" "$ms"
	;;
deleted)
	start_one_a
	rm "$program"
	;;
replaced)
	start_one_a
	rename_one_b_over
	;;
rebuilt | overwritten)
	cp "$bin/one_a" "$program"
	"$program" $((ms * 7 / 10))
	if [ "$1" = rebuilt ]; then
		rename_one_b_over
	else
		cat "$bin/one_b" >"$program"
	fi
	"$program" $((ms * 3 / 10))
	;;
chroot)
	mkdir -p "$scratch/root$scratch"
	cp "$bin/one_a_static" "$scratch/root$program"
	cp "$bin/one_b_static" "$program"
	chroot "$scratch/root" "$program" "$ms"
	;;
mountns)
	cp "$bin/one_b" "$program"
	unshare -m sh -es "$scratch" "$bin/one_a" "$ms" <<-'EOF'
		mount -t tmpfs none "$1"
		cp "$2" "$1/prog"
		exec "$1/prog" "$3"
	EOF
	;;
names)
	for name in 'n1 a space' "$(printf 'n2 new\nline')" 'n3{br}ace' "$(printf 'n4\377\376')" \
		'n5 (deleted)' 'n6\012x' "$(printf 'n7caf\303\251')"; do
		cp "$bin/one_a" "$scratch/$name"
		"$scratch/$name" "$ms" &
	done
	;;
*)
	echo "lifecycle.sh: unknown case: $1" >&2
	exit 2
	;;
esac
wait
