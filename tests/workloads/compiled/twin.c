// SPDX-License-Identifier: GPL-2.0-or-later
/* A part of shapes.cc. Built with -DENTRY=in_library, it is that program's library. */
#include "tests/workloads/burn.h"

#ifdef ENTRY
#define twin library_loop
#else
#define ENTRY call_twin
#endif

static KEEP void twin(double ms)
{
	burn(ms);
}

void ENTRY(double ms);
void ENTRY(double ms)
{
	twin(ms);
}
