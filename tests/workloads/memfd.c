// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * memfd PROGRAM [ARGS]
 *
 * Truth: that of PROGRAM, which runs from a memfd, so that its image has no path in any file
 * system.
 */
#include "tests/workloads/burn.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2) {
		fputs("usage: memfd PROGRAM [ARGS]\n", stderr);
		return 1;
	}
	int program = open(argv[1], O_RDONLY | O_CLOEXEC);
	if (program < 0)
		die(argv[1]);
	int copy = memfd_create("image", MFD_CLOEXEC);
	if (copy < 0)
		die("memfd_create");
	while (sendfile(copy, program, NULL, 1 << 20) > 0)
		continue;
	fexecve(copy, argv + 1, environ);
	die("fexecve");
}
