// SPDX-License-Identifier: GPL-2.0-or-later
/* The functions of collector.h that limit, measure and shed its memory. */
#include "libcollect/core/internal.h"

enum { KERNEL_BYTES_FOR_A_FILE = 512 };

void op_collector_limit_memory(struct op_collector *collector, struct op_allowance *allowance)
{
	collector->window.table.allowance = collector->window.stacks.allowance = allowance;
	collector->maps.images.allowance = collector->maps.processes.allowance = allowance;
	collector->jits.allowance = collector->tasks.threads.allowance = allowance;
	op_runtimes_limit_memory(collector->runtimes, allowance);
	op_helpers_limit_memory(collector->options.helpers, allowance);
}

struct op_collector_memory op_collector_memory(const struct op_collector *collector)
{
	const struct op_files *files = &collector->maps.files;

	return (struct op_collector_memory){
		.counts = op_collector_pending_bytes(collector),
		.flush_work = op_window_counts_flush_bytes(&collector->window),
		.in_kernel = files->copied_bytes + files->all.len * KERNEL_BYTES_FOR_A_FILE +
			     op_helpers_reserved_bytes(collector->options.helpers),
	};
}

void op_collector_shed(struct op_collector *collector, enum op_memory_use use)
{
	const bool sheds_names = use == OP_MEMORY_NAMES;

	op_jits_shed(&collector->jits, use);
	op_runtimes_shed(collector->runtimes, use);
	op_images_drop_unwind_tables(&collector->maps.images, sheds_names ? 0 : 1);
	if (sheds_names) {
		op_collector_forget_saved_names(collector);
		return;
	}
	/*
	 * This ages the unmapped files faster than usual. A failure costs only the names of those
	 * that it closes.
	 */
	op_collector_release_files(collector, NULL);
}
