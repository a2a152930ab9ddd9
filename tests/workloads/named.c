// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * named MS: two threads that run the same code, called "heavy" and "light", for 3/4 and 1/4 of MS.
 * named MS COUNT: first COUNT threads of a millisecond each, called "brief-0" and so on, and then
 * those two.
 */
#include "burn.h"

#include <pthread.h>
#include <sys/prctl.h>

struct job {
	char name[32];
	double ms;
};

static void *work(void *argument)
{
	const struct job *job = argument;

	prctl(PR_SET_NAME, job->name);
	burn(job->ms);
	return NULL;
}

static pthread_t start(struct job *job)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, work, job))
		die("pthread_create");
	return thread;
}

int main(int argc, char **argv)
{
	const int ms = number_argument(argc, argv, 1, 1000);
	struct job heavy = { "heavy", ms * 0.75 }, light = { "light", ms * 0.25 };

	for (int i = 0; i < number_argument(argc, argv, 2, 0); i++) {
		struct job brief = { .ms = 1 };

		snprintf(brief.name, sizeof(brief.name), "brief-%d", i);
		pthread_join(start(&brief), NULL);
	}
	const pthread_t first = start(&heavy), second = start(&light);

	pthread_join(first, NULL);
	pthread_join(second, NULL);
	return 0;
}
