// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * mainexit [MS=1000]
 *
 * Truth: the main thread exits at once; two threads then spend MS each in thread_one() and
 * thread_two(). Meanwhile /proc/PID/maps is empty, though /proc/PID/task/TID/maps is not. Try it
 * with the profiler started first, and started second.
 */
#include "tests/workloads/burn.h"

#include <pthread.h>

static int ms_each;

static KEEP void *thread_one(void *unused)
{
	burn(ms_each);
	return unused;
}

static KEEP void *thread_two(void *unused)
{
	burn(ms_each);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	ms_each = number_argument(argc, argv, 1, 1000);
	if (pthread_create(&thread, NULL, thread_one, NULL) ||
	    pthread_create(&thread, NULL, thread_two, NULL))
		return 1;
	pthread_exit(NULL);
}
