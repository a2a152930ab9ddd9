// SPDX-License-Identifier: GPL-2.0-or-later
/* What the formats for optimisers share: the binaries of one program, with samples by address. */
#pragma once

#include "libdebuginfo/code_view.h"
#include "opexport/job/export.h"

/** Samples whose innermost frame and its caller are both in one binary. */
struct sampled_call {
	uint64_t caller; /* lies within the call instruction */
	uint64_t callee; /* where the samples were taken */
	uint64_t count;
};

typedef OP_ARRAY(struct sampled_call) sampled_calls;

struct sampled_binary {
	const struct op_image_ref *image_ref;
	bool is_program; /* rather than a library */
	uint64_t samples;
	struct op_key_counts keys; /* the counts are of samples of the mean period */
	sampled_calls calls; /* by key; empty unless stacks were recorded */
};

typedef OP_ARRAY(struct sampled_binary) sampled_binaries;

/**
 * List the files that have samples of `job->event`: the builds of the program, and then the
 * libraries, each with the busiest first. Fails if there is none, or if several programs ran.
 */
int sampled_binaries_list(const struct export_job *job, struct op_error *err,
			  sampled_binaries *binaries);
void sampled_binaries_deinit(sampled_binaries *binaries);

/** Are these builds of one program or library? That goes by their base names. */
bool sampled_binaries_are_namesakes(const struct sampled_binary *a, const struct sampled_binary *b);

struct binary_label {
	char text[512];
};

/** The binary's path, and its identity if the profile has another build at that path. */
struct binary_label sampled_binary_label(const struct sampled_binary *binary);

/** The samples of one function, or of code that has no symbol. */
struct sampled_function {
	const struct op_code_mark *symbol; /* or NULL */
	const struct op_entry *entries; /* their keys are addresses, in order */
	size_t len;
	uint64_t samples;
};

/** A binary's file on this machine. A zeroed one may be released. */
struct sampled_code {
	struct op_found_image found;
	struct op_code_view view;
	struct op_key_counts addresses;
	sampled_calls calls; /* by address */
	size_t next; /* the first entry that sampled_code_next() has not given */
};

/** Fails with ENOENT if the build that was profiled cannot be found. */
int sampled_code_open(const struct export_job *job, const struct sampled_binary *binary,
		      struct op_error *err, struct sampled_code *code);
void sampled_code_deinit(struct sampled_code *code);

/** Give the next function that has samples, by address. False after the last. */
bool sampled_code_next(struct sampled_code *code, struct sampled_function *ret);

/** Warn if the export's @samples are too few, or of the wrong event, to guide an optimiser. */
void warn_of_weak_profile(const struct export_job *job, uint64_t samples);
