// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Suppliers look a file up by its identity, not by a path: they are archives and debuginfod
 * servers. They are asked only after the file system has been searched.
 */
#pragma once

#include <limits.h>

#include "libimage/debuginfod.h"

enum op_supplier { OP_SUPPLIER_ARCHIVES, OP_SUPPLIER_DEBUGINFOD, OP_SUPPLIER_COUNT };

struct op_suppliers {
	struct op_packed_files packed;
	struct op_debuginfod *debuginfod; /* or NULL */
};

/**
 * Open @image's file of this @role from the supplier @from, and write a name for messages to @path.
 * Returns a descriptor, or -ENOENT if there is no such file. The caller checks the file's identity.
 */
int op_suppliers_open(const struct op_suppliers *suppliers, enum op_supplier from,
		      const struct op_image *image, enum op_packed_role role, struct op_error *err,
		      char path[PATH_MAX]);
