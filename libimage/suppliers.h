// SPDX-License-Identifier: GPL-2.0-or-later
/* The sources that hand over a file for an identity, and are asked after the file system. */
#pragma once

#include <limits.h>

#include "libimage/debuginfod.h"

enum op_supplier { OP_SUPPLIER_ARCHIVES, OP_SUPPLIER_DEBUGINFOD, OP_SUPPLIER_COUNT };

struct op_suppliers {
	struct op_packed_files packed;
	struct op_debuginfod *debuginfod; /* or NULL */
};

/**
 * A descriptor of what @from has for @key, with a name for messages in @path. ENOENT if it has
 * nothing. The caller checks the identity.
 */
int op_suppliers_open(const struct op_suppliers *suppliers, enum op_supplier from,
		      const struct op_packed_key *key, struct op_error *err, char path[PATH_MAX]);
