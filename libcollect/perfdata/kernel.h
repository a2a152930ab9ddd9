// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel and modules of a recording, named from the running ones where those are the same. */
#pragma once

#include "libcollect/maps/maps.h"
#include "libcollect/perfdata/header.h"

/** The running kernel or one of its modules, as kallsyms shows it. */
struct op_running_part {
	struct op_id id;
	enum op_image_kind kind;
	struct op_packed_symbols *names;
};

/** Set the first three fields and zero the rest. */
struct op_perf_data_kernel {
	const struct op_perf_data_header *header;
	uint64_t salt;
	bool is_this_boot; /* recorded in this boot, so its kernel is the running one */
	char name[64]; /* of the latest module */
	struct op_change_sink sink; /* fills `running` */
	OP_ARRAY(struct op_running_part) running;
};

void op_perf_data_kernel_deinit(struct op_perf_data_kernel *kernel);

/**
 * Turn perf's @map of the kernel or a module into the collector's; its path is valid until the
 * next call. False if it is neither, or if its addresses were hidden from perf.
 */
bool op_perf_data_kernel_map(struct op_perf_data_kernel *kernel, struct op_map *map);

/** Read kallsyms, if the kernel that @maps has is the build that is running now. */
int op_perf_data_kernel_read_symbols(struct op_perf_data_kernel *kernel, const struct op_maps *maps,
				     struct op_error *err);

/** The symbols that were read for @image, or NULL. */
const struct op_packed_symbols *
op_perf_data_kernel_symbols(const struct op_perf_data_kernel *kernel, const struct op_image *image);
