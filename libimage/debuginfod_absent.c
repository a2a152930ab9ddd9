// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of debuginfod.h, for a build without libdebuginfod. */
#include "libimage/debuginfod.h"

struct op_debuginfod *op_debuginfod_create(void)
{
	return NULL;
}

void op_debuginfod_destroy(OP_UNUSED struct op_debuginfod *debuginfod)
{
}

int op_debuginfod_fetch(OP_UNUSED struct op_debuginfod *debuginfod,
			OP_UNUSED const struct op_packed_key *key, OP_UNUSED char **path)
{
	return -1;
}
