// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * huge_text HOW LIBRARY [MS=1000]
 *
 * Copies the code of LIBRARY, such as liba.so, to other memory at the same address, as programs do
 * to get huge pages. It prints a line, waits for the end of its input, and calls entry(). HOW is:
 *
 *   anonymous  the memory is anonymous
 *   file       the memory is that of a deleted file, as with hugetlbfs
 *   changed    as anonymous, but one byte of the copy differs
 *
 * Truth: all time is in main > work_a(). The changed copy is not the library's code.
 */
#include "tests/workloads/burn.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void move(char *code, size_t size, const char *how)
{
	const size_t before = (uintptr_t)code % (size_t)getpagesize();
	const int fd = strcmp(how, "file") == 0 ? memfd_create("text", 0) : -1;
	char *copy = malloc(size);

	if (!copy || (fd >= 0 && ftruncate(fd, (off_t)(before + size)) < 0))
		die("a copy of the code");
	memcpy(copy, code, size);
	if (mmap(code - before, before + size, PROT_READ | PROT_WRITE,
		 MAP_FIXED | (fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED), fd,
		 0) == MAP_FAILED)
		die("mmap");
	memcpy(code, copy, size);
	free(copy);
	if (strcmp(how, "changed") == 0)
		code[size - 1] ^= 1;
	__builtin___clear_cache(code, code + size);
	if (mprotect(code - before, before + size, PROT_READ | PROT_EXEC) < 0)
		die("mprotect");
}

static int move_library(struct dl_phdr_info *object, size_t size, void *arguments)
{
	char **argv = arguments;

	(void)size;
	for (int i = 0; i < object->dlpi_phnum && strcmp(object->dlpi_name, argv[2]) == 0; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			// NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers
			move((char *)(object->dlpi_addr + segment->p_vaddr), segment->p_filesz,
			     argv[1]);
	}
	return 0;
}

int main(int argc, char **argv)
{
	void *library = argc > 2 ? dlopen(argv[2], RTLD_NOW) : NULL;
	void (*entry)(int) = library ? (void (*)(int))dlsym(library, "entry") : NULL;

	if (!entry)
		die("dlopen");
	dl_iterate_phdr(move_library, argv);
	puts("moved");
	fflush(stdout);
	while (getchar() != EOF)
		continue;
	entry(number_argument(argc, argv, 3, 1000));
	/* The library's last bytes are its destructor, which may have been changed. */
	_exit(0);
}
