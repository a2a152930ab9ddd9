// SPDX-License-Identifier: GPL-2.0-or-later
/* The one list of the accounting's counts, which --json, --stats and the HTML export all write. */
#pragma once

#include "libprofile/model/accounting.h"

struct op_accounting_field {
	const char *key; /* its name in JSON */
	const char *label; /* its name in --stats; NULL for a field that only --json has */
	const char *part_of; /* the key of the count that includes this one, or NULL */
	size_t offset; /* of its uint64_t in struct op_accounting, unless `by_reason` */
	bool by_reason; /* this is `dropped`, which has a count for each reason */
	bool needs_stacks; /* --stats leaves it out if no sample has a stack */
	bool is_fault; /* --stats leaves it out if it is 0 */
};

/** The fields in the order of --json. The list ends with a field whose key is NULL. */
extern const struct op_accounting_field op_accounting_fields[];

/** The value of @field. For `dropped` it is the sum over all reasons. */
uint64_t op_accounting_value(const struct op_accounting *accounting,
			     const struct op_accounting_field *field);
