// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The model behind every report and export: the selected samples of any number of inputs, merged
 * by image identity. Its memory follows the distinct keys, not the windows or the inputs.
 *
 * Samples lie in buckets, one for each event, application, image and set of labels. A report
 * groups the buckets into rows (table.h) and shows each class of them as a column.
 */
#pragma once

#include "libdebuginfo/demangle.h"
#include "libformat/key_counts.h"
#include "libformat/spec/spec.h"
#include "libimage/finder/finder.h"
#include "libprofile/model/accounting.h"
#include "libprofile/model/functions.h"
#include "libprofile/model/timeline.h"
#include "libutil/dict.h"

/** The labels that can split samples into classes, in the order of their claim to be shown. */
enum op_axis {
	OP_AXIS_TGID,
	OP_AXIS_TID,
	OP_AXIS_CPU,
	OP_AXIS_CGROUP,
	OP_AXIS_STATE,
	OP_AXIS_COUNT
};

struct op_axis_words {
	const char *label;
	const char *sentence; /* that the label's value completes */
};

extern const struct op_axis_words op_axes[OP_AXIS_COUNT];

struct op_run_event {
	const char *key; /* in its run */
	struct op_profile_event *merged;
};

struct op_profile_run {
	struct op_labels labels;
	struct op_run_event *events; /* the selected ones */
	size_t event_count;
	bool foreign;
};

/** The events of all runs that have one key, unit and unit mask. Their periods may differ. */
struct op_profile_event {
	struct op_event about; /* as first seen, but its `key` is unique in the profile */
	bool count_varies; /* the runs asked for different counts */
	bool reach_varies; /* only some sampled the kernel, or user space */
	struct op_tally total; /* of what is shown */
	struct op_accounting accounting;
};

struct op_profile_image {
	struct op_image about;
	bool described; /* false only after damage: `about` is then a guess */
	bool foreign;
	const char *vmlinux; /* the kernel's file, if its run named one */
	op_strings paths; /* all that it ran from */
	struct op_image_ref *image_ref; /* under its busiest path; NULL if nothing refers to it */
	bool has_saved_names; /* even an empty list: the recorder could read the file */
	struct op_functions saved, found; /* `found` is from files on this machine */
	const char *found_path; /* of the file that gave those, or NULL */
	bool reported_missing;
};

/** A program or an image as people know it: one build at one path. */
struct op_image_ref {
	const char *path;
	struct op_id id; /* its `len` is 0 if the build is not known */
	struct op_profile_image *image; /* NULL for a program that only took samples elsewhere */
	bool collides; /* the profile shows another build at this path too */
	uint64_t samples; /* taken in it */
};

enum op_stack_state { OP_STACK_NONE, OP_STACK_WHOLE, OP_STACK_CUT };

/** Hashed whole, so it has no padding. */
struct op_bucket_key {
	struct op_profile_event *event;
	const char *labels[OP_AXIS_COUNT]; /* NULL where not recorded, or merged */
	struct op_image_ref *app; /* the program that ran */
	struct op_image_ref *charged; /* whom text reports charge: `app` or `image_ref` */
	struct op_image_ref *image_ref; /* the image that was hit */
	const char *mapping, *variable; /* the data that was touched; only with the option `data` */
	const char *region; /* only with the option `regions` */
	uintptr_t stack_state; /* an op_stack_state */
};

/** With OP_DETAIL_STACKS. A key is the index of a frame: a stack's leaf, or an arc's callee. */
enum op_graph_kind { OP_GRAPH_STACKS, OP_GRAPH_ARC_SAMPLES, OP_GRAPH_ARC_CALLS, OP_GRAPH_KINDS };

struct op_bucket {
	struct op_bucket_key key;
	size_t class_index;
	struct op_tally total; /* zero in a bucket that has only arcs */
	struct op_key_counts addresses; /* by the image's keys, with the leaves of stacks */
	struct op_key_counts graph[OP_GRAPH_KINDS];
};

/** A node of the one prefix tree that all stacks and arcs share. */
struct op_frame {
	uint32_t parent; /* a smaller index, or OP_NO_PARENT */
	struct op_profile_image *image;
	uint64_t key;
};

/** One column of a report. */
struct op_class {
	const struct op_profile_event *event;
	const char *label; /* its value on the profile's axis; NULL if it has none */
	const char *labels[OP_AXIS_COUNT]; /* with `split_every_axis`, its value on each */
	struct op_tally total;
};

/** Summed over the CPUs. All zero if the recorder did not count them. */
struct op_machine_time {
	uint64_t busy_ns, idle_ns, steal_ns;
};

struct op_profile {
	OP_ARRAY(struct op_profile_event *) events; /* the selected ones, by name */
	OP_ARRAY(struct op_class) classes; /* by event, then by label */
	enum op_axis axis; /* OP_AXIS_COUNT if the classes differ by event alone */
	OP_ARRAY(struct op_bucket *) buckets; /* by class */
	struct op_dict runs; /* of struct op_profile_run */
	struct op_dict images; /* of struct op_profile_image */
	struct op_dict frames; /* of struct op_frame */

	struct op_accounting accounting; /* the sum of the events' */
	struct op_machine_time machine;
	uint64_t window_count;
	int64_t start, end; /* of those windows, in nanoseconds since 1970 */
	bool has_span; /* since: or until: was given */
	struct op_extent extent; /* only if that took no window */
	uint64_t duration_ns; /* the sum of their lengths */
	struct op_time_series time_series; /* with `timeline`; symbol filters do not apply to it */
	op_strings recorded_events; /* the names, selected or not */
	bool recorded_axes[OP_AXIS_COUNT];
	const char *missed_focus; /* set if it is the focus that left no sample */
	const char *missed_symbol; /* the same for the included symbols */

	/* What the above points into. */
	struct op_dict strings, event_table, image_refs, bucket_table;
	struct op_arena arena;
};

enum op_detail {
	OP_DETAIL_IMAGES, /* a total for each bucket; no name is decoded */
	OP_DETAIL_ADDRESSES, /* also `addresses`, and the functions that they fall in */
	OP_DETAIL_STACKS, /* also `graph`, and the frames and their functions */
};

struct op_merge {
	bool axes[OP_AXIS_COUNT];
	bool unit_masks;
	bool libraries; /* charge every image to itself */
};

struct op_profile_options {
	const struct op_spec *spec;
	enum op_detail detail;
	struct op_merge merge;
	bool exclude_dependent;
	bool data; /* keep samples apart by the data that they touched */
	bool regions; /* and by the regions that they were taken in */
	bool timeline; /* note when each application's samples were taken */
	bool split_each_event; /* let a label split classes even where there are several events */
	bool split_every_axis; /* a class for each event and set of labels; the profile has no axis
				*/
	/* Mangled or demangled. They need OP_DETAIL_ADDRESSES; what they drop counts as filtered.
	 */
	op_strings included_symbols, excluded_symbols;
	/* Those two leave `graph` whole, so that it may hold more than the total. */
	bool keep_whole_graph;
	op_strings
		focus; /* keep only what ran in or below one of these; implies OP_DETAIL_STACKS */
	bool no_inlined_calls; /* in call trees: charge inlined code to the function that holds it
				*/
	enum op_demangle_mode demangle;
	struct op_finder *finder; /* NULL to use the saved names alone */
	const struct op_notices *notices;
};

void op_profile_destroy(struct op_profile *profile);
OP_DEFINE_CLEANUP(struct op_profile, op_profile_destroy)

/** Fail with ENODATA, saying why, unless the profile that @spec selected shows a sample. */
int op_profile_require_samples(const struct op_profile *profile, const struct op_spec *spec,
			       struct op_error *err);

/** With OP_DETAIL_STACKS: does any selected bucket hold that kind of graph? */
bool op_profile_has_graph(const struct op_profile *profile, enum op_graph_kind kind);

/** Fail with ENODATA, saying that @option needs call stacks and how to record them. */
int op_fail_without_stacks(const char *option, struct op_error *err);

/** The value that all runs give a label, or NULL if it is absent or they disagree. */
const char *op_profile_run_label(const struct op_profile *profile, const char *key);

/** The mean weight of the samples shown; without any, the count that was asked for. */
uint64_t op_event_period(const struct op_profile_event *event);

/** The share of CPU time that was idle, from 0 to 100. False if it was not counted. */
bool op_profile_idle_percent(const struct op_profile *profile, double *ret);

/** The function that @key falls in, or NULL. */
const struct op_function *op_image_function(const struct op_profile_image *image, uint64_t key);

static inline const struct op_frame *op_profile_frame(const struct op_profile *profile,
						      uint64_t index)
{
	return op_dict_at(&profile->frames, (size_t)index);
}
