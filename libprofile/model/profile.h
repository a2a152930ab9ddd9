// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The model behind every report and export: the selected samples of any number of inputs, merged by
 * image identity. Memory grows with the number of distinct addresses, and not with the number of
 * windows or inputs.
 *
 * Samples are summed in buckets, one for each event, application, image and set of labels. A class
 * is the set of buckets that make one column of a report. table.h groups buckets into rows. Data
 * that is called foreign was recorded by OProfile, which knows images by their paths alone.
 */
#pragma once

#include "libdebuginfo/demangle.h"
#include "libdebuginfo/lines.h"
#include "libformat/key_counts.h"
#include "libformat/spec/spec.h"
#include "libimage/finder/finder.h"
#include "libprofile/model/accounting.h"
#include "libprofile/model/contexts.h"
#include "libprofile/model/frame_choice.h"
#include "libprofile/model/functions.h"
#include "libprofile/model/owners.h"
#include "libprofile/model/symbol_patterns.h"
#include "libprofile/model/timeline.h"
#include "libutil/dict.h"

/**
 * An axis is a label by which samples can be split into columns. If several of them vary, a report
 * uses the first in this list.
 */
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
	const char *sentence; /* a heading, to which the label's value is appended */
};

extern const struct op_axis_words op_axes[OP_AXIS_COUNT];

struct op_run_event {
	const char *key; /* the name by which this run's records refer to the event */
	struct op_profile_event *merged;
};

struct op_profile_run {
	struct op_labels labels;
	struct op_run_event *events; /* only those that the specification selects */
	size_t event_count;
	bool foreign;
	bool is_counted; /* as its events are */
};

/**
 * One event, merged from all runs that give it the same key, unit and unit mask. The runs' sampling
 * periods may differ.
 */
struct op_profile_event {
	struct op_event about; /* as first seen, but its `key` is unique in the profile */
	bool is_counted; /* it is from a file such as Callgrind's, and was not sampled by us */
	bool is_exact; /* it is counted, and has no sampling noise */
	bool count_varies; /* the runs asked for different counts */
	bool reach_varies; /* only some runs sampled the kernel, or user space */
	bool filtered_by_symbol; /* --focus, --ignore, -i or -e took some of its samples out */
	struct op_tally total; /* the sum of the samples that are shown */
	struct op_accounting accounting;
	uint64_t filtered_by_label; /* the part of `accounting.filtered` that was whole series */
};

/** A place that has counts, and no address: see sites.h. */
struct op_site {
	const struct op_function *function; /* or NULL */
	struct op_source_line source;
};

struct op_profile_image {
	struct op_image about;
	/*
	 * An image recorded both with a mark and without has the first identity in `about`, and the
	 * one with the mark here. Otherwise this is empty.
	 */
	struct op_id marked_id;
	struct op_profile_image *next_of_build; /* another with the same build-id */
	bool described; /* false if damage lost its record; `about` is then a guess */
	bool foreign;
	const char *vmlinux; /* the kernel's file, if its run named one */
	op_strings paths; /* every path that the image was loaded from */
	/*
	 * The reference for the path with the most samples, or NULL if no sample or frame is in the
	 * image.
	 */
	struct op_image_ref *image_ref;
	bool has_saved_names; /* true even for an empty list, since the recorder read the file */
	/* `found` holds the names read from binaries on this machine. */
	struct op_functions saved, found;
	struct op_functions unnamed; /* ranges from either source, for the keys that have no name */
	const struct op_found_image *failed_search; /* if its binary was sought for names in vain */
	OP_ARRAY(struct op_site) sites;
	const char *found_path; /* the binary that `found` was read from, or NULL */
	bool reported_missing;
	bool is_other_build; /* it is counted code, and not of the build recorded at its path */
	bool reported_unreadable; /* a notice has said that its debug information cannot be read */
};

/** One build at one path, which is how reports identify a program or a library. */
struct op_image_ref {
	const char *path;
	struct op_id id; /* its `len` is 0 if the build is not known */
	/* This is NULL for a program that has no samples in its own executable. */
	struct op_profile_image *image;
	struct op_image_ref
		*same_as; /* the one that replaces this: see op_profile_choose_paths() */
	bool collides; /* the profile shows another build at this path too */
	bool shares_build_id; /* with other code in the profile */
	uint64_t samples; /* the samples that hit this build at this path */
};

/** The identity to show for @image_ref: its plain build-id, if that is enough. */
struct op_id op_image_ref_shown_id(const struct op_image_ref *image_ref);
/** Eight hex digits that tell @image_ref from other builds of the same name. */
struct op_id_text op_image_ref_tag(const struct op_image_ref *image_ref);

enum op_stack_state { OP_STACK_NONE, OP_STACK_WHOLE, OP_STACK_CUT };

/**
 * What all samples in a bucket share. The struct is hashed as bytes, so it must have no padding.
 */
struct op_bucket_key {
	struct op_profile_event *event;
	const char *labels[OP_AXIS_COUNT]; /* NULL if the label was not recorded, or is merged */
	struct op_image_ref *app; /* the program that ran */
	/* Text reports list the samples under this, which is either `app` or `image_ref`. */
	struct op_image_ref *charged;
	struct op_image_ref *image_ref; /* the image that was hit */
	/* With the option `data`, these name the data that the samples accessed. */
	const char *mapping, *variable;
	const char *direction, *reason; /* time by data has one of these */
	const char *region; /* only with the option `regions` */
	const struct op_owner *owner; /* only with the option `by` */
	const struct op_sample_context *context; /* only with the option `contexts` */
	uintptr_t stack_state; /* an op_stack_state */
};

/**
 * The kinds of call-graph counts that a bucket has with OP_DETAIL_STACKS. Their keys are indexes
 * into the profile's `frames`: the innermost frame of a stack, or the callee of an arc.
 */
enum op_graph_kind { OP_GRAPH_STACKS, OP_GRAPH_ARC_SAMPLES, OP_GRAPH_ARC_CALLS, OP_GRAPH_KINDS };

struct op_bucket {
	struct op_bucket_key key;
	size_t class_index;
	struct op_tally total; /* zero in a bucket that has only arcs */
	/* Samples by their key in the image. A stack counts at its innermost frame. */
	struct op_key_counts addresses;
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
	/* The value of the label that is the profile's axis, or NULL if there is none. */
	const char *label;
	/* With `split_every_axis`, these are the values of all the labels. */
	const char *labels[OP_AXIS_COUNT];
	struct op_tally total;
};

/** What the specification missed of a program that it asked for by a bare word or image:. */
struct op_missed_cost {
	const char *word; /* the first such word, or NULL */
	uint64_t samples; /* in libraries and the kernel, which are charged to themselves */
};

struct op_profile {
	OP_ARRAY(struct op_profile_event *)
	events; /* the selected: sampled by name, then counted */
	OP_ARRAY(struct op_class) classes; /* by event, then by label */
	enum op_axis axis; /* OP_AXIS_COUNT if the classes differ by event alone */
	OP_ARRAY(struct op_bucket *) buckets; /* by class */
	struct op_dict runs; /* of struct op_profile_run */
	struct op_dict images; /* of struct op_profile_image */
	/* These point into `images`: to the last image of each build-id, and by second ids. */
	struct op_dict builds, image_aliases;
	struct op_dict frames; /* of struct op_frame */

	struct op_accounting accounting; /* summed over all events */
	struct op_machine_time machine;
	struct op_left_native left_native[OP_RUNTIME_COUNT];
	uint64_t window_count;
	int64_t start, end; /* the selected windows' limits, in nanoseconds since 1970 */
	bool has_span; /* since: or until: was given */
	/* The times on record. If the span selects a window, only the straddling one is set. */
	struct op_extent extent;
	uint64_t duration_ns; /* the total length of the selected windows */
	/* This is filled only with the option `timeline`, and ignores symbol filters. */
	struct op_time_series time_series;
	op_strings recorded_events; /* the names of all events, selected or not */
	bool recorded_axes[OP_AXIS_COUNT];
	OP_ARRAY(struct op_symbol_pattern) patterns; /* the names that the symbol filters gave */
	bool recorded_thread_names;
	struct op_owners owners;
	struct op_sample_contexts contexts;
	struct op_missed_cost missed_cost;
	const char *missed_focus; /* the first name of --focus, if that option left no sample */
	const char *missed_symbol; /* likewise for --include-symbols */

	/* These own the memory that the fields above point to. */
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
	bool unnamed; /* show an image's unnamed functions as one, with its code outside any
			 function */
};

struct op_profile_options {
	const struct op_spec *spec;
	enum op_detail detail;
	struct op_merge merge;
	bool exclude_dependent;
	bool joins_counts; /* show counted code under the recorded functions that it matches */
	bool data; /* keep samples apart by the data that they touched */
	bool regions; /* keep samples apart by the region that they were taken in */
	enum op_owner_kind by; /* keep samples apart by their owner of this kind */
	bool timeline; /* note when the samples of each owner, or else application, were taken */
	/* Keep samples apart by every owner and by state, and with `timeline` by time too. */
	bool contexts;
	bool split_each_event; /* let a label split classes even where there are several events */
	/* Make a class for each event and set of labels. The profile then has no single axis. */
	bool split_every_axis;
	/*
	 * These filter by function name, mangled or not, and need OP_DETAIL_ADDRESSES. The samples
	 * that they remove count as filtered.
	 */
	op_strings included_symbols, excluded_symbols;
	/*
	 * Do not apply those filters to `graph`, which may then hold more than the bucket's total.
	 */
	bool keep_whole_graph;
	/*
	 * Keep only the samples in or below a function of `focus`, and in or below none of
	 * `ignore`. Each implies OP_DETAIL_STACKS.
	 */
	op_strings focus, ignore;
	/* In call trees: charge inlined code to the function that holds it. */
	bool no_inlined_calls;
	bool lines_are_optional; /* in call trees: do not warn of the binaries that lines need */
	enum op_frame_choice frames;
	enum op_demangle_mode demangle;
	struct op_finder *finder; /* NULL to use the saved names alone */
	const struct op_notices *notices;
};

/** Do @options choose samples by the functions on their stacks? */
static inline bool op_filters_stacks(const struct op_profile_options *options)
{
	return options->focus.len || options->ignore.len;
}

/** Do @options choose samples by any function's name? */
static inline bool op_filters_symbols(const struct op_profile_options *options)
{
	return op_filters_stacks(options) || options->included_symbols.len ||
	       options->excluded_symbols.len;
}

void op_profile_destroy(struct op_profile *profile);
OP_DEFINE_CLEANUP(struct op_profile, op_profile_destroy)

/** If @profile shows no sample, fail with ENODATA and say what in @spec or the data caused it. */
int op_profile_require_samples(const struct op_profile *profile, const struct op_spec *spec,
			       struct op_error *err);

/** Does any name in @list match a function of @profile? */
bool op_profile_matches(const struct op_profile *profile, enum op_symbol_list list);

/** With OP_DETAIL_STACKS: does any selected bucket hold that kind of graph? */
bool op_profile_has_graph(const struct op_profile *profile, enum op_graph_kind kind);

/** Fail with ENODATA, saying that @option needs call stacks and how to record them. */
int op_fail_without_stacks(const char *option, struct op_error *err);

/** Fail with ENODATA, saying that the samples have no owners of @kind, and why. */
int op_fail_without_owners(enum op_owner_kind kind, struct op_error *err);

/** Fail in that way if @profile was loaded by owner, and none of its samples has one. */
int op_profile_require_owners(const struct op_profile *profile, struct op_error *err);

/** Is any of the selected events counted? */
bool op_profile_has_counts(const struct op_profile *profile);

/** How many of the shown samples are real ones, and not counts. */
uint64_t op_profile_real_samples(const struct op_profile *profile);

/**
 * The value that all runs give a label, or NULL if it is absent or they disagree. Counted runs have
 * a say only if there are no others.
 */
const char *op_profile_run_label(const struct op_profile *profile, const char *key);

/** Return the mean weight of @event's shown samples, or the requested count if there are none. */
uint64_t op_event_period(const struct op_profile_event *event);

/** The share of CPU time that was idle, from 0 to 100. False if it was not counted. */
bool op_profile_idle_percent(const struct op_profile *profile, double *ret);

/** The function that @key falls in, or NULL. */
const struct op_function *op_image_function(const struct op_profile_image *image, uint64_t key);
/** The same, and *@until gets a key below which all from @key on have the same answer. */
const struct op_function *op_image_function_run(const struct op_profile_image *image, uint64_t key,
						uint64_t *until);

static inline const struct op_frame *op_profile_frame(const struct op_profile *profile,
						      uint64_t index)
{
	return op_dict_at(&profile->frames, (size_t)index);
}
