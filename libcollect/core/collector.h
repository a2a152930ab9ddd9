// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Turns changes and samples, in time order, into merged counts. It is the same behind every
 * source. collector.c follows the changes, attribute.c counts the samples, naming.c looks up the
 * functions that they hit, and emit.c writes it all to a sink.
 */
#pragma once

#include "libcollect/counts/count_table.h"
#include "libcollect/counts/fates.h"
#include "libcollect/core/mapping_cache.h"
#include "libcollect/counts/stack_tree.h"
#include "libcollect/core/waits.h"
#include "libcollect/jit/jit.h"
#include "libcollect/labels/cgroup_names.h"
#include "libcollect/labels/data_labels.h"
#include "libcollect/labels/extra_labels.h"
#include "libcollect/maps/processes.h"
#include "libcollect/maps/vdso.h"
#include "libutil/dict.h"

#define OP_KERNEL_NAME "vmlinux"

/** Asked, sparingly, about addresses that no change explains. It may apply changes. */
struct op_lookup {
	void (*process)(struct op_lookup *lookup, const struct op_sample *sample);
	void (*kernel)(struct op_lookup *lookup, const struct op_sample *sample);
};

/** Identifies files and the vdso in place of the running system. NULL when memory runs out. */
struct op_resolver {
	struct op_image_path *(*resolve)(struct op_resolver *resolver,
					 struct op_collector *collector,
					 const struct op_change *change);
};

struct op_collector_options {
	bool by_cpu, by_thread, by_cgroup;
	bool include_idle;
	bool data_addresses;
	uint32_t stack_depth; /* the most frames to unwind */
	const char *const *image_filter;
	size_t image_filter_count;
	bool from_first_exec; /* samples before that are of the recorder's own child */
	struct op_regions *regions; /* or NULL */
	uint64_t salt; /* tells this recording's anonymous code from any other's */
	struct op_lookup *lookup; /* or NULL */
	struct op_resolver *resolver; /* if set, the pids are not this machine's: ask no /proc */
};

/** What tells one series from another. It has no padding, and is hashed whole. */
struct op_series_key {
	struct op_image_path *site; /* NULL for stacks, which belong to the application */
	struct op_image_path *app;
	uint32_t extra; /* a set of the collector's `extra_labels` */
	uint32_t pid, tid; /* these and `cpu` are 0 unless they are recorded */
	uint16_t cpu;
	uint8_t event;
	uint8_t stack_cut;
};

/** Where a sample belongs. Without a stack, `key.site` is that of its one frame. */
struct op_hit {
	struct op_series_key key;
	const struct op_live_frame *frames; /* innermost first */
	size_t depth;
};

struct op_live_series {
	uint64_t period; /* the weight of its first sample */
};

struct op_collector {
	struct op_collector_options options;

	struct op_images images;
	struct op_files files;
	struct op_vdsos vdsos;
	struct op_processes processes;
	struct op_jits jits;
	struct op_data_labels data_labels;
	struct op_address_space kernel;
	struct op_image_path *kernel_site; /* held, once known: the application of kernel threads */
	struct op_image_path
		*unplaced_site; /* held, once needed: for kernel code in no known image */
	/* Where the idle task waits, sorted. If it is empty, all that the task does is idling. */
	OP_ARRAY(struct op_key_range) idle_code;
	struct op_key_range scheduler_code; /* the addresses through which every thread stops */
	struct op_waits waits;
	uint64_t next_kernel_lookup;
	uint64_t ended_tasks; /* ever */
	struct op_cgroup_names *cgroups; /* NULL unless they are recorded */

	/* Since the last flush. */
	struct op_dict series; /* op_series_key to op_live_series */
	struct op_extra_labels extra_labels;
	struct op_count_table counts;
	struct op_stack_tree stacks;
	struct op_fates tally;

	struct op_live_series *last_series; /* of the last sample that was stored */
	struct op_shortcuts shortcuts;
	struct op_live_frame frames[OP_MAX_FRAMES];
	uint64_t unwound[OP_MAX_FRAMES];
};

/** What @options points to must outlive the collector. */
int op_collector_create(const struct op_collector_options *options, struct op_error *err,
			struct op_collector **ret);
void op_collector_destroy(struct op_collector *collector);

/** Identify what @change maps, if anything, without waiting for its turn. The caller holds *@ret.
 */
int op_collector_resolve(struct op_collector *collector, const struct op_change *change,
			 struct op_error *err, struct op_mapped_image *ret);
/** Apply a resolved change when its turn has come. `map.path` is no longer needed. */
int op_collector_apply(struct op_collector *collector, const struct op_change *change,
		       struct op_mapped_image backing, struct op_error *err);
/** Both, for a change that is in order already. */
int op_collector_change(struct op_collector *collector, const struct op_change *change,
			struct op_error *err);

/** Store the sample, or count why not. */
void op_collector_sample(struct op_collector *collector, const struct op_sample *sample);

/** Store @count samples of @weight each. The caller counts the fate. */
enum op_fate op_collector_count(struct op_collector *collector, const struct op_hit *hit,
				uint32_t count, uint64_t weight);

/** For op_collector_sample(): apply a sample's placement. False when memory runs out. */
bool op_collector_place(struct op_collector *collector, const struct op_sample *sample);

/** Forget the processes that ended well before @time. */
void op_collector_reap(struct op_collector *collector, uint64_t time);

enum { OP_FILE_IDLE_ROUNDS = 3 };

/** Take names from the files that were unused at OP_FILE_IDLE_ROUNDS calls, and close them. */
int op_collector_release_files(struct op_collector *collector, struct op_error *err);

/** Look up the functions hit since the last flush: all, or only those in idle files. */
int op_collector_find_names(struct op_collector *collector, bool only_idle_files,
			    struct op_error *err);

/** Put the images, names and blocks since the last flush. It can be repeated after a failure. */
int op_collector_emit(struct op_collector *collector, const struct op_run *run,
		      struct op_range range, struct op_sink *sink, struct op_error *err);

/** Start afresh, once what was emitted is safe. */
void op_collector_clear(struct op_collector *collector);

/** Look names up again from now on, as if the session had none. */
void op_collector_forget_saved_names(struct op_collector *collector);

/** The memory that the counts take, and that a flush gives back. */
size_t op_collector_pending_bytes(const struct op_collector *collector);

static inline const struct op_series_key *op_series_key_of(const struct op_live_series *series)
{
	return (const void *)op_dict_entry_of(series)->key;
}
