// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading the object files in which OProfile saved the names of JIT-compiled code. */
#pragma once

#include "libimage/symbols/names.h"

enum { OP_MAX_JIT_NAME_BYTES = 256 << 20 };

/**
 * Fill @list, sorted by start, with every function of an object file whose sections carry the
 * addresses that their code ran at. A function ends no later than the next function, or the end of
 * its section.
 */
int op_binary_jit_functions(struct op_binary *binary, struct op_error *err,
			    struct op_name_list *list);
