// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * jit_script STEP... (x86-64 only; link with -lopagent)
 *
 * A JIT with a few slots of code, that does what its arguments say. Truth: the time of each `run`.
 *
 *   memfd           first of all: write the code through one mapping, and run it through another
 *   run SLOT MS     run the code in a slot
 *   map SLOT NAME   append to /tmp/perf-PID.map
 *   load SLOT NAME, unload SLOT, threads   call libopagent; the last from four threads at once
 *   fork            go on in a child
 *   wait            print the pid and the address of slot 0, and read a line
 */
#include "tests/workloads/burn.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libopagent/opagent.h"

enum { PAGE = 4096, SLOT = 64, THREADS = 4, LOADS_PER_THREAD = 500 };

/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char loop[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static char *code;

static void make_code(int fd)
{
	const int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;

	if (fd >= 0 && ftruncate(fd, PAGE) < 0)
		die("ftruncate");
	code = mmap(NULL, PAGE, PROT_READ | PROT_EXEC | (fd < 0 ? PROT_WRITE : 0), flags, fd, 0);
	char *writable = fd < 0 ? code : mmap(NULL, PAGE, PROT_WRITE, flags, fd, 0);

	if (code == MAP_FAILED || writable == MAP_FAILED)
		die("mmap");
	for (int at = 0; at < PAGE; at += SLOT)
		memcpy(writable + at, loop, sizeof(loop));
}

static char *slot(const char *number)
{
	return code + SLOT * strtol(number, NULL, 10);
}

static void run(char *function, const char *ms)
{
	for (double end = cpu_ms() + strtod(ms, NULL); cpu_ms() < end;)
		((void (*)(long))function)(1000000);
}

static void append_to_map(const char *function, const char *name)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");

	if (!map || fprintf(map, "%p %zx %s\n", function, sizeof(loop), name) < 0 || fclose(map))
		die(path);
}

/* Tell libopagent of the code in a slot, or that it was unloaded if @name is NULL. */
static void tell_agent(const char *function, const char *name)
{
	const struct debug_line_info line = { (uintptr_t)function, 7, "script" };
	op_agent_t agent = op_open_agent();

	if (!agent || op_major_version() != 1 || op_minor_version() != 0)
		die("op_open_agent");
	if (!name ? op_unload_native_code(agent, line.vma) :
		    op_write_native_code(agent, name, line.vma, NULL, sizeof(loop)) ||
			    op_write_debug_line_info(agent, function, 1, &line))
		die("libopagent");
	if (op_close_agent(agent) || op_close_agent(NULL) != -1 || errno != EINVAL)
		die("op_close_agent");
}

static void *churn(void *function)
{
	for (int i = 0; i < LOADS_PER_THREAD; i++)
		tell_agent(function, i % 2 ? NULL : "churn");
	return NULL;
}

static void churn_in_threads(void)
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&threads[i], NULL, churn, code + PAGE - (size_t)SLOT * (i + 1)))
			die("pthread_create");
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void go_on_in_child(void)
{
	int status = 1;

	if (fork() == 0)
		return;
	wait(&status);
	exit(status != 0);
}

static void wait_for_line(void)
{
	char line[8];

	printf("%d %" PRIxPTR "\n", getpid(), (uintptr_t)code);
	fflush(stdout);
	if (!fgets(line, sizeof(line), stdin))
		exit(0);
}

/* Returns how many words the step has. */
static int take_step(char **words, int count)
{
	if (count >= 3 && !strcmp(words[0], "run"))
		return run(slot(words[1]), words[2]), 3;
	if (count >= 3 && !strcmp(words[0], "map"))
		return append_to_map(slot(words[1]), words[2]), 3;
	if (count >= 3 && !strcmp(words[0], "load"))
		return tell_agent(slot(words[1]), words[2]), 3;
	if (count >= 2 && !strcmp(words[0], "unload"))
		return tell_agent(slot(words[1]), NULL), 2;
	if (!strcmp(words[0], "threads"))
		churn_in_threads();
	else if (!strcmp(words[0], "fork"))
		go_on_in_child();
	else if (!strcmp(words[0], "wait"))
		wait_for_line();
	else
		die(words[0]);
	return 1;
}

int main(int argc, char **argv)
{
	const int in_memfd = argc > 1 && !strcmp(argv[1], "memfd");

	make_code(in_memfd ? memfd_create("code", 0) : -1);
	for (int at = 1 + in_memfd; at < argc;)
		at += take_step(argv + at, argc - at);
	return 0;
}
