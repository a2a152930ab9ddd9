// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * counted ROUNDS [STEP...] takes each step in turn:
 *
 *   work      do ROUNDS rounds
 *   thread    start a thread that works; all are joined at the end
 *   join      join the threads now
 *   fork      work in a child, and wait for it
 *   spawn     run `counted ROUNDS work`, and wait for it
 *   exec      have a second thread replace this program with the rest of the arguments
 *   leave     end the main thread; a second one then takes the steps `wait` and `work`
 *   wait      print a line, and read one
 *
 * A round calls tick, in_library and each of two functions called twin once. It writes `total`
 * once and reads it twice, and writes each half of `pair` once.
 */
#define CALLED __attribute__((noipa))

#ifdef LIB
int library_variable;
#endif

#if defined(LIB) || defined(STATIC)
CALLED int in_library(int value)
{
	return value + 1;
}
#endif

#ifndef LIB
static CALLED int twin(int value)
{
	return value + 2;
}

#ifdef TWIN
int call_other_twin(int value)
{
	return twin(value);
}
#else
#include <pthread.h>
#include <spawn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int in_library(int value);
int call_other_twin(int value);

volatile int total;
volatile uint64_t pair[2];
char huge[4096];
__thread int per_thread;
static long rounds;

static CALLED void tick(int value)
{
	total = value;
}

static int (*choose(void))(int)
{
	return twin;
}

int chosen(int value) __attribute__((ifunc("choose")));

#ifdef __x86_64__
/* uprobes refuse the lock prefix. */
__asm__(".pushsection .text; .type locked, @function; locked: lock incl (%rdi); ret; .popsection");
#endif

static inline __attribute__((always_inline)) int inlined(int value)
{
	return twin(call_other_twin(in_library(value)));
}

static void *work(void *unused)
{
	for (long round = 0; round < rounds; round++) {
		tick(inlined(1));
		pair[0] = (uint64_t)total;
		pair[1] = (uint64_t)total;
	}
	return unused;
}

static void *replace(void *words)
{
	execvp(*(char **)words, words);
	exit(127);
}

static int wait_for_line(void)
{
	return puts("waiting") < 0 || fflush(stdout) || getchar() == EOF ? -1 : 0;
}

static void *outlive(void *main_thread)
{
	pthread_join((pthread_t)main_thread, NULL);
	return wait_for_line() < 0 ? NULL : work(NULL);
}

int main(int argc, char **argv)
{
	pthread_t threads[argc];
	int running = 0;
	pid_t child;

	rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	for (int i = 2; i < argc; i++) {
		if (!strcmp(argv[i], "work")) {
			work(NULL);
		} else if (!strcmp(argv[i], "thread")) {
			pthread_create(&threads[running++], NULL, work, NULL);
		} else if (!strcmp(argv[i], "join")) {
			while (running)
				pthread_join(threads[--running], NULL);
		} else if (!strcmp(argv[i], "fork")) {
			if (fork() == 0)
				_exit(work(NULL) != NULL);
			wait(NULL);
		} else if (!strcmp(argv[i], "spawn")) {
			posix_spawn(&child, argv[0], NULL, NULL,
				    (char *[]){ argv[0], argv[1], "work", NULL }, environ);
			wait(NULL);
		} else if (!strcmp(argv[i], "exec")) {
			pthread_create(&threads[running], NULL, replace, argv + i + 1);
			pause();
		} else if (!strcmp(argv[i], "leave")) {
			pthread_create(&threads[running], NULL, outlive, (void *)pthread_self());
			pthread_exit(NULL);
		} else if (strcmp(argv[i], "wait") != 0 || wait_for_line() < 0) {
			return 2;
		}
	}
	while (running)
		pthread_join(threads[--running], NULL);
	return 0;
}
#endif
#endif
