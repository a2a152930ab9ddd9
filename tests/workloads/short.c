// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * short [COUNT=2000] [US=2000]
 *
 * Truth: COUNT processes, forked and executed one after another, each spend US microseconds in
 * short_work(). It prints the measured sum, and the children's whole CPU time, which includes exec,
 * the dynamic loader and exit.
 */
#include "tests/workloads/burn.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static KEEP void short_work(double ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		spin(50000);
}

/** Tells the parent through stdout how long the work took. */
static int child_main(int us)
{
	double start = cpu_ms();

	short_work(us / 1e3);
	double spent = cpu_ms() - start;
	return write(STDOUT_FILENO, &spent, sizeof(spent)) != sizeof(spent);
}

static double run_child(const char *self, const char *us, const int channel[2])
{
	pid_t child = fork();
	double spent;
	int status;

	if (child < 0)
		die("fork");
	if (child == 0) {
		dup2(channel[1], STDOUT_FILENO);
		execl(self, self, "child", us, (char *)NULL);
		die("exec");
	}
	if (wait(&status) < 0 || status || read(channel[0], &spent, sizeof(spent)) != sizeof(spent))
		die("child");
	return spent;
}

static double timeval_ms(struct timeval time)
{
	return (double)time.tv_sec * 1e3 + (double)time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
	struct rusage children;
	double work_ms = 0;
	int channel[2];

	if (argc > 2 && strcmp(argv[1], "child") == 0)
		return child_main(number_argument(argc, argv, 2, 0));
	if (pipe(channel) < 0)
		die("pipe");
	for (int left = number_argument(argc, argv, 1, 2000); left > 0; left--)
		work_ms += run_child(argv[0], argc > 2 ? argv[2] : "2000", channel);
	getrusage(RUSAGE_CHILDREN, &children);
	printf("short_work_ms=%.0f children_ms=%.0f\n", work_ms,
	       timeval_ms(children.ru_utime) + timeval_ms(children.ru_stime));
	return 0;
}
