// SPDX-License-Identifier: GPL-2.0-or-later
#include "libdebuginfo/go_lines.h"

#include <limits.h>

enum { MAX_NESTING = 256 };

static int find_line(struct op_go_table *table, const struct op_go_function *function,
		     uint64_t address, struct op_dict *strings, struct op_error *err,
		     struct op_source_line *ret)
{
	char path[PATH_MAX];
	const uint32_t line = op_go_source_line(table, function, address, path, sizeof(path));

	if (!line)
		return 0;
	*ret = (struct op_source_line){ op_dict_intern(strings, path), line };
	return ret->file ? 0 : op_fail_memory(err);
}

int op_go_lines_find(struct op_go_table *table, uint64_t address, struct op_dict *strings,
		     struct op_error *err, struct op_source_line *ret)
{
	struct op_go_function function;

	if (op_go_function_at(table, address, &function))
		OP_TRY(find_line(table, &function, address, strings, err, ret));
	return op_go_reader_check(&table->reader, err);
}

static void reverse(op_inlined_call_list *calls)
{
	for (size_t i = 0; i < calls->len / 2; i++) {
		const struct op_inlined_call call = calls->items[i];

		calls->items[i] = calls->items[calls->len - 1 - i];
		calls->items[calls->len - 1 - i] = call;
	}
}

int op_go_lines_inlined(struct op_go_table *table, uint64_t address, struct op_dict *strings,
			struct op_error *err, op_inlined_call_list *ret)
{
	struct op_go_function function;
	char name[OP_GO_MAX_NAME];
	const bool found = op_go_function_at(table, address, &function);

	while (found &&
	       op_go_inlined_call(table, &function, address, name, sizeof(name), &address)) {
		struct op_inlined_call call = { .function = op_dict_intern(strings, name) };

		/* Only a damaged table, whose calls form a loop, nests this deeply. */
		if (ret->len == MAX_NESTING) {
			ret->len = 0;
			break;
		}
		OP_TRY(find_line(table, &function, address, strings, err, &call.site));
		if (!call.function || !op_array_push(ret, call))
			return op_fail_memory(err);
	}
	reverse(ret);
	return op_go_reader_check(&table->reader, err);
}
