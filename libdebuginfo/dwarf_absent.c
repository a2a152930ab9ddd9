// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of lines.h and folds.h, for a device's opreport, which reads no DWARF. */
#include "libdebuginfo/folds.h"
#include "libdebuginfo/lines.h"

int op_lines_open(OP_UNUSED struct op_binary *binary, OP_UNUSED const char *root,
		  OP_UNUSED struct op_error *err, struct op_lines **ret)
{
	*ret = NULL;
	return 0;
}

void op_lines_close(OP_UNUSED struct op_lines *lines)
{
}

const struct op_error *op_lines_problem(OP_UNUSED const struct op_lines *lines)
{
	return NULL;
}

int op_lines_find(OP_UNUSED struct op_lines *lines, OP_UNUSED const uint64_t *addresses,
		  OP_UNUSED size_t count, struct op_error *err,
		  OP_UNUSED struct op_source_line *ret)
{
	return op_fail(
		err, ENOTSUP,
		"a device's opreport reads no debug information: take an archive to the host");
}

int op_lines_inlined(OP_UNUSED struct op_lines *lines, OP_UNUSED uint64_t address,
		     OP_UNUSED struct op_error *err, struct op_inlined_calls *ret)
{
	*ret = (struct op_inlined_calls){ 0 };
	return 0;
}

int op_find_folds(OP_UNUSED struct op_binary *binary, OP_UNUSED const char *root,
		  OP_UNUSED op_fold_list *codes, OP_UNUSED struct op_arena *arena,
		  OP_UNUSED struct op_error *err)
{
	return 0;
}
