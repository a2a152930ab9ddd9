#!/bin/busybox sh
# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# A guest's first process. It runs /script, and sends /out and /result to the host over the
# console, the only device that needs no module on any of the machines.
/bin/busybox --install -s /bin
export PATH=/usr/bin:/bin HOME=/root
# If a service manager runs this script, it has already mounted these file systems.
if [ $$ = 1 ]; then
	mount -t proc proc /proc
	mount -t sysfs sysfs /sys
	mount -t devtmpfs devtmpfs /dev
	mount -t cgroup2 cgroup2 /sys/fs/cgroup
fi
hostname guest

# Files, unlike pipes, do not make us wait for a daemon that the script leaves running.
cd /root || exit
/bin/sh -eu /script </dev/null >/result/stdout 2>/result/stderr &
script=$!
sleep "$(cat /patience)" && : >/result/timed-out && kill -KILL "$script" &
wait "$script"
echo $? >/result/status
dmesg >/result/dmesg

dmesg -n 1
echo
echo '=== results begin ==='
tar -C / -c out result 2>/dev/null | gzip -1 | base64
echo '=== results end ==='
# Changing a terminal's settings waits until its output has been sent.
stty -echo
reboot -f
