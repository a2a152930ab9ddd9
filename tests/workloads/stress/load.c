// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * load stacks|jit|maps N [SECONDS=1] (x86-64 only)
 *
 * Loads that strain a recorder's budgets. SECONDS is the CPU time to spin for after the set-up.
 *
 *   stacks  call chains of depth N, through step0 to step15, that almost never repeat
 *   jit     N generated functions, each run once and published in /tmp/perf-PID.map
 *   maps    N executable mappings, made from high addresses to low as mmap does
 */
#include "tests/workloads/burn.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STEPS = 16, FUNCTION_SIZE = 32, PAGE = 4096 };

/* dec %rdi; jnz back; ret */
static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
static volatile unsigned long sink;
extern void (*const steps[STEPS])(int depth);

/* The addition after the call keeps the compiler from making it a jump. */
#define STEP(i) \
	static KEEP void step##i(int depth) \
	{ \
		if (depth) \
			steps[random() % STEPS](depth - 1); \
		else \
			spin(3000); \
		sink += (i); \
	}

// clang-format off
STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7)
STEP(8) STEP(9) STEP(10) STEP(11) STEP(12) STEP(13) STEP(14) STEP(15)

void (*const steps[STEPS])(int depth) = {
	step0, step1, step2, step3, step4, step5, step6, step7,
	step8, step9, step10, step11, step12, step13, step14, step15,
};
// clang-format on

static char *map_memory(char *at, size_t size, int protection, int flags)
{
	char *memory = mmap(at, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		die("mmap");
	return memory;
}

static char *map_code(char *at, size_t size)
{
	return map_memory(at, size, PROT_READ | PROT_WRITE | PROT_EXEC, at ? MAP_FIXED : 0);
}

static void call(char *code, long turns)
{
	((void (*)(long))code)(turns);
}

static void stacks(int depth, double ms)
{
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		step0(depth);
}

static void jit(size_t functions, double ms)
{
	char *code = map_code(NULL, functions * FUNCTION_SIZE);
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	if (!map)
		die(path);

	for (size_t i = 0; i < functions; i++)
		memcpy(code + i * FUNCTION_SIZE, count_down, sizeof(count_down));
	for (size_t i = 0; i < functions; i++) {
		char *function = code + i * FUNCTION_SIZE;

		fprintf(map,
			"%" PRIxPTR " %x generated_function_with_a_name_of_the_usual_length_%zu\n",
			(uintptr_t)function, FUNCTION_SIZE, i);
		if (i % 64 == 0)
			fflush(map);
		call(function, 8000);
	}
	fclose(map);
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		call(code, 100000);
	/* The recorder needs a moment to open the map before it goes. */
	usleep(300000);
	unlink(path);
}

static void maps(size_t count, double ms)
{
	/* A page is left between each two, so that the kernel cannot merge them. */
	const size_t stride = (size_t)2 * PAGE;
	char *base = map_memory(NULL, count * stride, PROT_NONE, MAP_NORESERVE);

	/* The gaps must not be mappings too, since a process may have only 65,530 by default. */
	munmap(base, count * stride);
	for (size_t i = count; i--;) {
		memcpy(map_code(base + i * stride, PAGE), count_down, sizeof(count_down));
		/* The pause lets the recorder empty its ring. */
		if (i % 200 == 0)
			usleep(1000);
	}
	for (double end = cpu_ms() + ms; cpu_ms() < end;)
		call(base + (size_t)random() % count * stride, 100000);
}

int main(int argc, char **argv)
{
	const int n = number_argument(argc, argv, 2, 0);
	const double ms = argc > 3 ? strtod(argv[3], NULL) * 1000 : 1000;

	if (n > 0 && strcmp(argv[1], "stacks") == 0) {
		stacks(n, ms);
	} else if (n > 0 && strcmp(argv[1], "jit") == 0) {
		jit((size_t)n, ms);
	} else if (n > 0 && strcmp(argv[1], "maps") == 0) {
		maps((size_t)n, ms);
	} else {
		fputs("usage: load stacks|jit|maps N [SECONDS]\n", stderr);
		return 1;
	}
	return 0;
}
