// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined calls from Go's function table, for Go code that has no DWARF. */
#pragma once

#include "libdebuginfo/lines.h"
#include "libimage/go/table.h"
#include "libutil/dict.h"

/* The strings of both results are interned in @strings. */

/** Fill in *@ret if @table has a line for @address. */
int op_go_lines_find(struct op_go_table *table, uint64_t address, struct op_dict *strings,
		     struct op_error *err, struct op_source_line *ret);

/** Fill the empty @ret with the inlined calls that lead to @address, outermost first. */
int op_go_lines_inlined(struct op_go_table *table, uint64_t address, struct op_dict *strings,
			struct op_error *err, op_inlined_call_list *ret);
