// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Linked into opannotate with --wrap, this has libbfd stat each file that opannotate opens, and
 * prints the size that came back and how many bytes were written past the struct. It must be
 * compiled with the time_t that libbfd was.
 */
#define PACKAGE "bfd_stat_probe"
#include <bfd.h>
#include <stdio.h>
#include <string.h>

enum { UNTOUCHED = 0xa5 };

bool __real_bfd_check_format_matches(bfd *file, bfd_format format, char ***matching);
bool __wrap_bfd_check_format_matches(bfd *file, bfd_format format, char ***matching);

bool __wrap_bfd_check_format_matches(bfd *file, bfd_format format, char ***matching)
{
	struct {
		struct stat status;
		unsigned char beyond[64];
	} guarded;
	int overwritten = 0;

	memset(&guarded, UNTOUCHED, sizeof(guarded));
	bfd_stat(file, &guarded.status);
	for (size_t i = 0; i < sizeof(guarded.beyond); i++)
		overwritten += guarded.beyond[i] != UNTOUCHED;
	fprintf(stderr, "size %lld, overwritten %d\n", (long long)guarded.status.st_size,
		overwritten);
	return __real_bfd_check_format_matches(file, format, matching);
}
