// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What is mapped where: the half of the collector that lasts from flush to flush. A change is
 * first resolved, which identifies its file as early as possible, and applied later, in time order.
 */
#pragma once

#include "libcollect/maps/kernel_code.h"
#include "libcollect/maps/processes.h"
#include "libcollect/maps/vdso.h"

struct op_maps;

/** Stands in for the running system, when the changes come from an old recording. */
struct op_resolver {
	/** The image of the file or the vdso that @change maps. NULL when memory runs out. */
	struct op_image_path *(*resolve)(struct op_resolver *resolver, struct op_maps *maps,
					 const struct op_change *change);
	/**
	 * Add the functions of @image at the sorted @keys to @list. Returns 1 if it has the image's
	 * symbols, and 0 if not.
	 */
	int (*name_keys)(struct op_resolver *resolver, const struct op_image *image,
			 const uint64_t *keys, size_t count, struct op_error *err,
			 struct op_name_list *list);
};

/** Set the first two fields, and zero the rest. */
struct op_maps {
	uint64_t salt; /* tells this recording's anonymous code from any other recording's */
	/* If this is set, the pids are not this machine's, so /proc is not read. */
	struct op_resolver *resolver;

	struct op_images images;
	struct op_files files;
	struct op_vdsos vdsos;
	struct op_processes processes;
	struct op_kernel_code kernel;
	struct op_intmap numbered_files; /* the op_mapped_image of each OP_CHANGE_FILE, held */
	uint64_t
		ended_at_exec; /* processes whose events the kernel ended as they began a program */
	uint64_t ended_tasks; /* processes and threads, since the start */
};

void op_maps_deinit(struct op_maps *maps);

/** Identify the code that @change maps. *@ret is not held, and is zero if there is no image. */
int op_maps_resolve(struct op_maps *maps, const struct op_change *change, struct op_error *err,
		    struct op_mapped_image *ret);

/** Apply @change, which was resolved to @mapped. False when memory runs out. */
bool op_maps_apply(struct op_maps *maps, const struct op_change *change,
		   struct op_mapped_image mapped);

/** Take what helpers have found out about the mapped files since they were resolved. */
void op_maps_take_answers(struct op_maps *maps);

/** The application of a sample in user code whose process has none. NULL without memory. */
struct op_image_path *op_maps_unknown_app(struct op_maps *maps);

/** Give the anonymous @mapping of @process its image, at its first sample. NULL without memory. */
struct op_image_path *op_maps_name_anonymous(struct op_maps *maps, const struct op_process *process,
					     struct op_mapping *mapping);
