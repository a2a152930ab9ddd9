// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The Java frames of one sample. They are gathered as the stack is walked, and believed only at the
 * end, once the JVM's counters show that nothing was replaced while it was being read.
 */
#pragma once

#include "libcollect/runtimes/hotspot/scopes.h"
#include "libcollect/unwind/frame.h"

enum { OP_JVM_MAX_FRAMES = 1024 };

struct op_jvm_frame {
	size_t host; /* the caller's number for the native frame */
	const struct op_jvm_blob *blob;
	uint64_t method; /* of an interpreted frame */
	const struct op_jvm_place *places; /* innermost first; NULL in a stub */
	uint32_t place_count;
	const char *label; /* the name of a stub, or NULL */
};

struct op_jvm_trace {
	struct op_jvm *jvm;
	uint64_t time;
	uint32_t reads_left; /* as the trace began */
	bool is_astray; /* as op_jvm_step() gave it */
	size_t count;
	struct op_jvm_frame frames[OP_JVM_MAX_FRAMES];
};

/** Give @jvm the reads that a new one starts with. */
void op_jvm_allow_first_reads(struct op_jvm *jvm);

/** Read the open @jvm's counters. They can vouch only for samples that come after a reading. */
void op_jvm_begin_round(struct op_jvm *jvm);

/** Begin the sample that was taken at @time. False if the open @jvm can no longer be read. */
bool op_jvm_trace_begin(struct op_jvm_trace *trace, struct op_jvm *jvm, uint64_t time);

/** Add @frame, which is in the code cache. Returns its blob, or NULL if it is in none. */
struct op_jvm_blob *op_jvm_trace_add(struct op_jvm_trace *trace, struct op_native_frame *frame,
				     size_t host);

/** Replace @frame, which was just added and is in @blob, by its caller. */
enum op_step op_jvm_trace_step(struct op_jvm_trace *trace, struct op_jvm_blob *blob,
			       struct op_native_frame *frame);

/** Take out the frames whose names may be wrong. @is_whole says that the walk reached the root. */
void op_jvm_trace_end(struct op_jvm_trace *trace, bool is_whole);
