// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * zipped ZIP MS OFFSET...; with -DLIB, libzipped_a.so and libzipped_b.so
 *
 * Maps the library that is stored at each OFFSET of ZIP, as Android's loader does, and calls its
 * entry point for MS.
 *
 * Truth: all time is in main > enter > work_a() or work_b(), as -DNAME says, in equal shares.
 */
#include "tests/workloads/burn.h"

#ifdef LIB
static KEEP void NAME(void)
{
	spin(200000);
}

__attribute__((visibility("hidden"))) void enter(void);
void enter(void)
{
	NAME();
	__asm__ volatile("");
}
#else
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

/* The libraries have no data and need no relocation, so only the segment of code is mapped. */
static char *map_entry(int fd, off_t start)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) segment = { 0 };

	if (pread(fd, &header, sizeof(header), start) < 0)
		die("pread");
	for (off_t at = start + (off_t)header.e_phoff;
	     segment.p_type != PT_LOAD || !(segment.p_flags & PF_X); at += sizeof(segment))
		if (pread(fd, &segment, sizeof(segment), at) <= 0)
			die("pread");

	const size_t before = segment.p_offset % (size_t)getpagesize();
	char *code = mmap(NULL, before + segment.p_filesz, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd,
			  start + (off_t)(segment.p_offset - before));

	if (code == MAP_FAILED)
		die("mmap");
	return code + before + (header.e_entry - segment.p_vaddr);
}

int main(int argc, char **argv)
{
	const int fd = argc > 1 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1;

	for (int i = 3; i < argc; i++) {
		void (*enter)(void) =
			(void (*)(void))map_entry(fd, number_argument(argc, argv, i, 0));

		for (double end = cpu_ms() + number_argument(argc, argv, 2, 0); cpu_ms() < end;)
			enter();
	}
	return 0;
}
#endif
