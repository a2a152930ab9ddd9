// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * dlswap LIBA LIBB [ROUNDS=50]
 *
 * Truth: 70% in work_a() of liba.so and 30% in work_b() of libb.so, 20 ms a round. The two are
 * loaded in turn at one address; the exit status is 2 if the loader did not reuse it.
 */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <stdbool.h>

/** Returns the address at which the library's entry() was. */
static uintptr_t run_library(const char *path, int ms)
{
	void *library = dlopen(path, RTLD_NOW);
	void (*entry)(int) = library ? dlsym(library, "entry") : NULL;

	if (!entry) {
		fprintf(stderr, "%s\n", dlerror());
		exit(1);
	}
	entry(ms);
	dlclose(library);
	return (uintptr_t)entry;
}

int main(int argc, char **argv)
{
	bool reused = true;

	if (argc < 3) {
		fputs("usage: dlswap LIBA LIBB [ROUNDS]\n", stderr);
		return 1;
	}
	for (int rounds = number_argument(argc, argv, 3, 50); rounds > 0; rounds--) {
		uintptr_t first = run_library(argv[1], 14);

		if (run_library(argv[2], 6) != first)
			reused = false;
	}
	return reused ? 0 : 2;
}
