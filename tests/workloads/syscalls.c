// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the kernel do things a known number of times.
 *
 *   syscalls write N   calls write() 5N times and no more: 3N from often(), N from seldom(), and N
 *                      from in_child() in a child process
 *   syscalls hop N     moves to another CPU N times, after one move at most to reach the first
 *   syscalls page N    reads N pages of a new file from the disk, one at a time, and prints how
 *                      many major faults getrusage() says that took
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define WRITER(name) \
	static __attribute__((noipa)) void name(int fd, long times) \
	{ \
		while (times--) \
			if (write(fd, "x", 1) != 1) \
				exit(1); \
	}

WRITER(often)
WRITER(seldom)
WRITER(in_child)

static int make_writes(long times)
{
	const int fd = open("/dev/null", O_WRONLY);
	int status;

	often(fd, 3 * times);
	seldom(fd, times);
	if (fork() == 0) {
		in_child(fd, times);
		_exit(0);
	}
	return wait(&status) < 0 || status;
}

static __attribute__((noipa)) int hop(long times)
{
	int cpus[2], found = 0;
	cpu_set_t set;

	sched_getaffinity(0, sizeof(set), &set);
	for (int cpu = 0; cpu < CPU_SETSIZE && found < 2; cpu++) {
		if (CPU_ISSET(cpu, &set))
			cpus[found++] = cpu;
	}
	for (long i = 0; found == 2 && i <= times; i++) {
		CPU_ZERO(&set);
		CPU_SET(cpus[i % 2], &set);
		if (sched_setaffinity(0, sizeof(set), &set) < 0)
			return 1;
	}
	return found < 2;
}

static long major_faults(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_majflt;
}

static __attribute__((noipa)) void read_pages(const volatile char *start, size_t size, size_t page)
{
	for (size_t at = 0; at < size; at += page)
		(void)start[at];
}

static int page_in(long pages)
{
	const size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
	const int fd = open(".", O_RDWR | O_TMPFILE, 0600);

	for (size_t at = 0; at < size; at += page) {
		if (pwrite(fd, "x", 1, (off_t)at) != 1)
			return 1;
	}
	if (fsync(fd) < 0 || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED))
		return 1;
	char *start = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (start == MAP_FAILED || madvise(start, size, MADV_RANDOM) < 0)
		return 1;
	const long before = major_faults();

	read_pages(start, size, page);
	printf("%ld\n", major_faults() - before);
	return 0;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	const long times = strtol(argv[2], NULL, 10);

	if (!strcmp(argv[1], "write"))
		return make_writes(times);
	return !strcmp(argv[1], "hop") ? hop(times) : page_in(times);
}
