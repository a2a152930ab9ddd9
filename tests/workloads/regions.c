// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * regions MODE [MS=400]. Ground truth, by mode:
 *   job      set_up() is in no region. Then come four entries of "event", MS / 4 each: the first
 *            in warm_up(), the rest in steady() (2/3) and, nested in "fit", fit() (1/3).
 *   threads  one thread is in left() and "left", while another is in right() and "right".
 *   family   inside "parent" it forks: the child runs inherited(), then own() in "child" too.
 *            Then it runs itself again as "job", which starts outside any region.
 *   plugin   as the child of `family`, but own() is called by the library that follows MS, which
 *            marks "child" with its own copy of the header's state. Then it runs steady().
 *   reload   loads that library, has it mark, and unloads it, MS times. Then it prints its maps.
 *   brief    alternates "tick" around tick() with tock() outside, every few microseconds.
 *   cost     prints the nanoseconds that a pair of marks takes.
 */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "libopagent/opsample.h"

#ifdef LIB
void in_child_region(void (*work)(double), double ms)
{
	OP_REGION_BEGIN("child");
	work(ms);
	OP_REGION_END();
}
#else
#define WORK(name) \
	static KEEP void name(double ms) \
	{ \
		burn(ms); \
	}
WORK(set_up)
WORK(warm_up)
WORK(steady)
WORK(fit)
WORK(left)
WORK(right)
WORK(inherited)
WORK(own)

static double total_ms;

static KEEP void tick(void)
{
	spin(5000);
}

static KEEP void tock(void)
{
	spin(5000);
}

static void job(void)
{
	set_up(total_ms / 4);
	for (int event = 0; event < 4; event++) {
		OP_REGION_BEGIN("event");
		if (event) {
			OP_REGION_BEGIN("fit");
			fit(total_ms / 12);
			OP_REGION_END();
			steady(total_ms / 6);
		} else {
			warm_up(total_ms / 4);
		}
		OP_REGION_END();
	}
}

static void *side(void *name)
{
	OP_REGION_BEGIN(name);
	(strcmp(name, "left") ? right : left)(total_ms);
	OP_REGION_END();
	return NULL;
}

static void threads(void)
{
	pthread_t other;

	if (pthread_create(&other, NULL, side, "left"))
		die("pthread_create");
	side("right");
	pthread_join(other, NULL);
}

static void family(char **argv)
{
	OP_REGION_BEGIN("parent");
	if (fork() == 0) {
		inherited(total_ms / 2);
		OP_REGION_BEGIN("child");
		own(total_ms / 2);
		exit(0);
	}
	wait(NULL);
	argv[1] = "job   "; /* as long as "family", so that the stack is laid out alike */
	execv(argv[0], argv);
	die("exec");
}

static void plugin(const char *path)
{
	void (*in_child_region)(void (*)(double), double) =
		dlsym(dlopen(path, RTLD_NOW), "in_child_region");

	OP_REGION_BEGIN("parent");
	if (fork() == 0) {
		inherited(total_ms / 3);
		in_child_region(own, total_ms / 3);
		steady(total_ms / 3);
		exit(0);
	}
	wait(NULL);
}

static void reload(const char *path)
{
	char line[512];

	for (int round = 0; round < total_ms; round++) {
		void *library = dlopen(path, RTLD_NOW);
		void (*in_child_region)(void (*)(double), double) =
			dlsym(library, "in_child_region");

		in_child_region(own, 10);
		dlclose(library);
	}
	FILE *maps = fopen("/proc/self/maps", "re");

	if (!maps)
		die("maps");
	while (fgets(line, sizeof(line), maps))
		fputs(line, stdout);
	fclose(maps);
}

static void brief(void)
{
	for (double end = cpu_ms() + total_ms; cpu_ms() < end;) {
		OP_REGION_BEGIN("tick");
		tick();
		OP_REGION_END();
		tock();
	}
}

static void cost(void)
{
	enum { PAIRS = 2000000 };
	double start = cpu_ms();

	for (int i = 0; i < PAIRS; i++) {
		OP_REGION_BEGIN("pair");
		OP_REGION_END();
	}
	printf("pair_ns=%.2f\n", (cpu_ms() - start) * 1e6 / PAIRS);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "job";

	total_ms = number_argument(argc, argv, 2, 400);
	if (!strcmp(mode, "threads"))
		threads();
	else if (!strcmp(mode, "family"))
		family(argv);
	else if (!strcmp(mode, "plugin"))
		plugin(argv[3]);
	else if (!strcmp(mode, "reload"))
		reload(argv[3]);
	else if (!strcmp(mode, "brief"))
		brief();
	else if (!strcmp(mode, "cost"))
		cost();
	else
		job();
	return 0;
}
#endif
