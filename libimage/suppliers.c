// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/suppliers.h"

#include "libutil/cleanup.h"

int op_suppliers_open(const struct op_suppliers *suppliers, enum op_supplier from,
		      const struct op_image *image, enum op_packed_role role, struct op_error *err,
		      char path[PATH_MAX])
{
	const struct op_packed_key key = { image->id, role };

	if (from == OP_SUPPLIER_ARCHIVES) {
		/* An archive from an earlier release has the file under its unmarked identity. */
		const struct op_packed_key unmarked = { op_image_unmarked_id(image), role };
		const struct op_packed_place *place =
			op_packed_files_find(&suppliers->packed, &key) ?:
				op_packed_files_find(&suppliers->packed, &unmarked);

		if (!place)
			return -ENOENT;
		snprintf(path, PATH_MAX, "%s", place->path);
		return op_packed_open(place, err);
	}
	OP_AUTO_FREE char *cached = NULL;
	int fd = suppliers->debuginfod ? op_debuginfod_fetch(suppliers->debuginfod, &key, &cached) :
					 -1;

	snprintf(path, PATH_MAX, "%s", cached ?: "debuginfod");
	return fd < 0 ? -ENOENT : fd;
}
