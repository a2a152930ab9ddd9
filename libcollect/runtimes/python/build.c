// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/python/build.h"

static const struct op_python_table tables[] = {
#include "libcollect/runtimes/python/tables.inc"
};

enum { EVALUATOR, COLD_EVALUATOR, PY_VERSION, SINCE_3_9, SINCE_3_10, FREE_THREADED, SYMBOL_COUNT };

const struct op_python_table *op_python_table_of(uint64_t minor)
{
	for (size_t i = 0; i < OP_COUNT_OF(tables); i++) {
		if (tables[i].minor == minor)
			return &tables[i];
	}
	return NULL;
}

/* From 3.11 a constant has the version. Before that, the functions that each one added tell. */
static unsigned int minor_version(const struct op_runtime_file *file,
				  const struct op_runtime_symbol *symbols)
{
	uint8_t version[4];

	if (symbols[PY_VERSION].address)
		return op_runtime_file_read(file, symbols[PY_VERSION].address, sizeof(version),
					    version) &&
				       version[3] == 3 ?
			       version[2] :
			       0;
	if (symbols[SINCE_3_10].address)
		return 10;
	return symbols[SINCE_3_9].address ? 9 : 0;
}

int op_python_build_read(const struct op_runtime_file *file, struct op_error *err,
			 struct op_python_build *ret)
{
	struct op_runtime_symbol symbols[SYMBOL_COUNT] = {
		[EVALUATOR] = { .name = OP_PYTHON_EVALUATOR },
		[COLD_EVALUATOR] = { .name = OP_PYTHON_EVALUATOR ".cold" },
		[PY_VERSION] = { .name = "Py_Version" },
		[SINCE_3_9] = { .name = "PyFrame_GetCode" },
		[SINCE_3_10] = { .name = "Py_NewRef" },
		[FREE_THREADED] = { .name = "_Py_DecRefShared" },
	};

	OP_TRY(op_runtime_find_symbols(file, symbols, SYMBOL_COUNT, err));
	const struct op_python_table *table = op_python_table_of(minor_version(file, symbols));

	if (symbols[FREE_THREADED].address)
		return op_fail(err, ENOTSUP, "%s is a free-threaded build", file->path);
	if (!table)
		return op_fail(err, ENOTSUP, "%s is not one of the versions from 3.%d to 3.%d",
			       file->path, tables[0].minor, tables[OP_COUNT_OF(tables) - 1].minor);
	*ret = (struct op_python_build){ table, { symbols[EVALUATOR], symbols[COLD_EVALUATOR] } };
	return 0;
}
