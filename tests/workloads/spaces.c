// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * spaces CASE MS [FILE...]: address spaces that change in unusual ways.
 *
 * Truth:
 *   fork               MS in in_child(), in a child that outlives its parent and never execs.
 *   thread PROGRAM     that of PROGRAM MS, which a thread other than the main one executes.
 *   reuse FIRST SECOND those of FIRST MS and then SECOND MS, under one pid. Needs root.
 *   move               MS in movable(), after its pages of this file were moved with mremap.
 *   flood LIBA LIBB    loads LIBA and stops itself. When continued, it makes more mappings than
 *                      a profiler's ring holds, loads LIBB in LIBA's place, and stops again. When
 *                      continued, it spends MS in LIBB.
 */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <linux/sched.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FLOOD_MAPPINGS = 40000 };

static KEEP void in_child(int ms)
{
	burn(ms);
}

static __attribute__((noreturn)) void execute(const char *program, const char *ms)
{
	execl(program, program, ms, (char *)NULL);
	die(program);
}

static void *execute_in_thread(void *arguments)
{
	char **argv = arguments;

	execute(argv[3], argv[2]);
}

/** With a @pid of 0, the kernel chooses. */
static pid_t run_with_pid(pid_t pid, const char *program, const char *ms)
{
	struct clone_args how = { .exit_signal = SIGCHLD,
				  .set_tid = pid ? (uintptr_t)&pid : 0,
				  .set_tid_size = pid != 0 };
	pid_t child = (pid_t)syscall(SYS_clone3, &how, sizeof(how));
	int status;

	if (child == 0)
		execute(program, ms);
	if (child < 0 || wait(&status) < 0 || status)
		die("clone3");
	return child;
}

/* This function refers to nothing outside itself, so it runs at any address. */
static KEEP __attribute__((aligned(256))) void movable(void)
{
	spin(200000);
}

static void run_moved_code(int ms)
{
	const size_t page = (size_t)getpagesize();
	char *start = (char *)movable - (uintptr_t)movable % page;
	char *target = mmap(NULL, page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	/* The old page stays mapped, since the rest of the program shares it. */
	if (mremap(start, page, page, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, target) ==
	    MAP_FAILED)
		die("mremap");
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		((void (*)(void))(target + (uintptr_t)movable % page))();
}

static int swap_during_flood(int ms, const char *first, const char *second)
{
	void *library = dlopen(first, RTLD_NOW);
	void *old_entry = dlsym(library, "entry");

	raise(SIGSTOP);
	for (int i = 0; i < FLOOD_MAPPINGS; i++)
		munmap(mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	dlclose(library);
	void (*entry)(int) = dlsym(dlopen(second, RTLD_NOW), "entry");

	raise(SIGSTOP);
	entry(ms);
	return entry == old_entry ? 0 : 2;
}

int main(int argc, char **argv)
{
	const char *name = argc > 2 ? argv[1] : "";
	int ms = number_argument(argc, argv, 2, 0);
	pthread_t thread;

	if (!strcmp(name, "fork")) {
		if (fork() == 0)
			in_child(ms);
	} else if (!strcmp(name, "thread") && argc > 3) {
		return pthread_create(&thread, NULL, execute_in_thread, argv) || pause();
	} else if (!strcmp(name, "reuse") && argc > 4) {
		run_with_pid(run_with_pid(0, argv[3], argv[2]), argv[4], argv[2]);
	} else if (!strcmp(name, "move")) {
		run_moved_code(ms);
	} else if (!strcmp(name, "flood") && argc > 4) {
		return swap_during_flood(ms, argv[3], argv[4]);
	} else {
		fputs("usage: spaces fork|thread|reuse|move|flood MS [FILE...]\n", stderr);
		return 1;
	}
	return 0;
}
