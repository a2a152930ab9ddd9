// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to an image and a key. A frame's image is NULL only when memory runs out. */
#pragma once

#include "libcollect/core/internal.h"

/**
 * Ask `lookup` about the sample's process, unless it was asked a moment ago: mremap moves code
 * without a record, and records get lost. @process is what is known so far, or NULL. Returns what
 * is known afterwards, or NULL.
 */
struct op_process *op_look_up_process(struct op_collector *collector,
				      const struct op_sample *sample, struct op_process *process);

/** Locate @address in @mapping, which holds it. @process is NULL for the kernel's mappings. */
static inline bool op_locate_in_mapping(struct op_collector *collector,
					const struct op_process *process,
					const struct op_sample *sample, struct op_mapping *mapping,
					uint64_t address, struct op_live_frame *ret)
{
	ret->image_path = mapping->mapped.image_path;
	if (!ret->image_path && process)
		ret->image_path = op_maps_name_anonymous(&collector->maps, process, mapping);
	if (!ret->image_path)
		return false;
	/* Linkers may put text anywhere in the file, so the mapping's own offset matters. */
	ret->key = address - mapping->start + mapping->offset;
	if (mapping->anonymous)
		ret->key =
			op_jits_key(&collector->jits, process, sample, ret->image_path, ret->key);
	return true;
}

/** False if @address is in no known code. @process is NULL for the kernel's own addresses. */
bool op_locate_address(struct op_collector *collector, const struct op_process *process,
		       const struct op_sample *sample, uint64_t address, struct op_live_frame *ret);

/** An address in no known part of the kernel gets a frame too, in a placeholder image. */
struct op_live_frame op_locate_in_kernel(struct op_collector *collector,
					 const struct op_sample *sample, uint64_t address);

/**
 * Every thread stops inside the scheduler, and the function that called the scheduler says why.
 * Returns that function's frame, and shortens the stack of @stop to begin there.
 */
struct op_live_frame op_locate_stop(struct op_collector *collector, struct op_sample *stop);
