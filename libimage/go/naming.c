// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/go/naming.h"

#include "libimage/go/table.h"

int op_match_go_functions(const struct op_elf *elf, const uint64_t *addresses, size_t count,
			  struct op_arena *arena, struct op_error *err, struct op_name *ret)
{
	struct op_name found = { 0 };
	struct op_go_function function;
	struct op_go_table table;
	char name[OP_GO_MAX_NAME];
	size_t i = 0;

	while (i < count && ret[i].name)
		i++;
	if (i == count || !op_go_table_init(&table, elf))
		return 0;
	for (; i < count; i++) {
		if (ret[i].name)
			continue;
		if (addresses[i] - found.start >= found.size) {
			if (!op_go_function_at(&table, addresses[i], &function))
				continue;
			const size_t len =
				op_go_function_name(&table, &function, name, sizeof(name));

			found = (struct op_name){ function.start, function.size,
						  op_arena_copy(arena, name, len) };
			if (!found.name)
				return op_fail_memory(err);
		}
		if (*found.name)
			ret[i] = found;
	}
	return op_go_reader_check(&table.reader, err);
}

/*
 * The symbol table adds a function's calling convention where that tells two symbols apart. The
 * table of Go 1.18 to 1.20 has "[...]" in place of a generic function's type arguments.
 */
static bool is_respelling(const char *symbol, const char *in_table)
{
	const char *elided = strstr(in_table, "[...]");

	if (elided) {
		if (strncmp(symbol, in_table, (size_t)(elided + 1 - in_table)) != 0 ||
		    !strchr(symbol, ']'))
			return false;
		symbol = strrchr(symbol, ']');
		in_table = strrchr(in_table, ']');
	}
	const size_t len = strlen(in_table);

	return strncmp(symbol, in_table, len) == 0 &&
	       (!symbol[len] || strcmp(symbol + len, ".abi0") == 0 ||
		strcmp(symbol + len, ".abiinternal") == 0);
}

bool op_go_names_agree(const char *a, const char *b)
{
	return is_respelling(a, b) || is_respelling(b, a);
}
