// SPDX-License-Identifier: GPL-2.0-or-later
/* write_to FILE TEXT: unlike the shell's echo, copies of it are applications of their own. */
#include <stdio.h>

int main(int argc, char **argv)
{
	FILE *file = argc == 3 ? fopen(argv[1], "we") : NULL;

	return !file || fputs(argv[2], file) < 0 || fclose(file) != 0;
}
