// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * touch LIBRARY FILE [fork|wait]: first touches known numbers of pages, one fault each.
 *
 * Truth, in pages: fill_globals() 300 of `large` and 100 of the static `small`; fill_library() 80
 * of ns::table in LIBRARY; fill_reused() 40 of anonymous memory where that was; fill_heap() 20 of
 * the heap; fill_anonymous() 120; fill_file() 60 of FILE, which it creates; fill_stack() about 200
 * of the main stack and as many of a thread's. With `fork` a child does it all; with `wait` it
 * stops itself first.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096 };

#define PAGES(name, count) char name[(count)*PAGE] __attribute__((aligned(PAGE)))
#define FILLER(name) \
	__attribute__((noipa)) void name(volatile char *memory, int pages) \
	{ \
		while (pages-- > 0) \
			memory[pages * PAGE] = 1; \
	}

#ifdef LIB

PAGES(_ZN2ns5tableE, 80);
FILLER(fill_library)

#else

PAGES(large, 300);
static PAGES(small, 100);

FILLER(fill_globals)
FILLER(fill_reused)
FILLER(fill_heap)
FILLER(fill_anonymous)
FILLER(fill_file)
FILLER(fill_stack)

static void *use_stack(void *unused)
{
	char frame[200 * PAGE];

	fill_stack(frame, 200);
	return unused;
}

static char *map(void *place, int pages, int flags, int fd)
{
	return mmap(place, (size_t)pages * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 3 ? argv[3] : "";
	pthread_t thread;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	char *heap = sbrk(21 * PAGE);
	void *library = argc > 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
	int fd = library ? open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0600) : -1;

	if (fd < 0 || ftruncate(fd, 60 * PAGE) < 0)
		return 1;
	char *file = map(NULL, 60, MAP_PRIVATE, fd);
	char *table = dlsym(library, "_ZN2ns5tableE");

	if (!strcmp(mode, "wait"))
		raise(SIGSTOP);
	if (!strcmp(mode, "fork") && fork() > 0)
		return wait(NULL) < 0;
	fill_globals(large, 300);
	fill_globals(small, 100);
	((__typeof__(&fill_globals))dlsym(library, "fill_library"))(table, 80);
	dlclose(library);
	fill_reused(map(table + 40 * PAGE, 40, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1), 40);
	fill_heap(heap + PAGE, 20);
	fill_anonymous(map(NULL, 120, MAP_PRIVATE | MAP_ANONYMOUS, -1), 120);
	fill_file(file, 60);
	use_stack(NULL);
	return pthread_create(&thread, NULL, use_stack, NULL) || pthread_join(thread, NULL);
}

#endif
