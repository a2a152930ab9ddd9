# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Everything that could upset the kernel. It needs two CPUs; the host reads dmesg afterwards.
cpu1=/sys/devices/system/cpu/cpu1/online

comes_and_goes() {
	echo 1 >$cpu1
	taskset 2 one_a 300
	for _ in 1 2 3; do
		/usr/bin/short 5 >/dev/null &
		echo 0 >$cpu1
		echo 1 >$cpu1
		wait
	done
	taskset 2 one_b 300
}

modprobe opsample
echo 0 >$cpu1
record hotplug '--backend=driver --frequency=1000 --callgraph=16' comes_and_goes

taskset 1 misuse
refused unprivileged su nobody -c misuse

mount -t tmpfs none /mnt
cp /usr/bin/one_a /mnt
opcontrol --start --session-dir=/tmp/killed >/dev/null
daemon=$(opcontrol --status 2>&1 | sed -n 's/^Daemon running: pid //p')
# A stopped daemon takes over no files, so the driver itself holds this one.
kill -STOP "$daemon"
/mnt/one_a 100
refused pinned umount /mnt
kill -KILL "$daemon"
until [ "$(cat /sys/module/opsample/refcnt)" = 0 ]; do sleep 0.1; done
umount /mnt
rmmod opsample

for round in $(seq 50); do
	modprobe opsample
	if [ $((round % 10)) = 0 ]; then
		opcontrol --start >/dev/null
		opcontrol --deinit >/dev/null
	else
		rmmod opsample
	fi
	[ ! -e /dev/opsample ]
done
