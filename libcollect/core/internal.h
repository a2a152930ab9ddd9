// SPDX-License-Identifier: GPL-2.0-or-later
/* The steps that attribute.c takes with a sample. Private to it, locate.c and series.c. */
#pragma once

#include "libcollect/core/collector.h"

static inline bool op_is_followed(uint32_t pid)
{
	return pid != 0 && pid != OP_NO_PID;
}

/** Ask the system about the sample's process, unless that was just done. Any of them may be NULL.
 */
struct op_process *op_look_up_process(struct op_collector *collector,
				      const struct op_sample *sample, struct op_process *process);

/* Here and below, a site is NULL only when memory runs out. */
struct op_image_path *op_app_of(struct op_collector *collector, const struct op_process *process,
				const struct op_sample *sample);

/** False if @address is in no code. @process is NULL for the kernel's own addresses. */
bool op_locate_address(struct op_collector *collector, const struct op_process *process,
		       const struct op_sample *sample, uint64_t address, struct op_live_frame *ret);
struct op_live_frame op_locate_in_kernel(struct op_collector *collector,
					 const struct op_sample *sample, uint64_t address);

/** The leaf of a stop, whose stack is shortened to begin there. */
struct op_live_frame op_locate_stop(struct op_collector *collector, struct op_sample *stop);

/** Add the callers to the leaf in the collector's `frames`. Returns the depth. */
size_t op_locate_stack(struct op_collector *collector, const struct op_process *process,
		       const struct op_sample *sample, bool *cut);

/** Returns OP_FATE_STORED if the sample is to be. *@hit is valid until the next one. */
enum op_fate op_describe_hit(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample, struct op_live_frame leaf,
			     struct op_hit *hit);
