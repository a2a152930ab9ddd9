// SPDX-License-Identifier: GPL-2.0-or-later
/* What is known of one JVM, and the memory that this takes. */
#pragma once

#include "libcollect/allowance.h"
#include "libcollect/runtimes/hotspot/reuse.h"
#include "libutil/dict.h"

enum { OP_JVM_MAX_HEAPS = 4 };

/** One part of the code cache. Its map has a byte for each segment. */
struct op_jvm_heap {
	uint64_t start, end, segment_map;
	uint8_t log2_segment_size;
};

/** Set the first three fields and zero the rest. */
struct op_jvm {
	struct op_jvm_reader reader;
	struct op_allowance *allowance; /* or NULL */
	uint64_t symbols[OP_JVM_SYMBOL_COUNT]; /* their addresses in memory, or 0 */

	const struct op_jvm_version *version; /* NULL until `structs` has been read */
	struct op_jvm_structs structs;
	struct op_jvm_reuse reuse;
	bool is_open; /* the JVM has started, and the fields down to the caches are set */
	bool keeps_frame_pointers, describes_every_pc;
	struct op_jvm_heap heaps[OP_JVM_MAX_HEAPS];
	size_t heap_count;
	uint64_t call_stub_return;
	uint64_t shared_start, shared_end; /* the archived classes, which are never freed */
	OP_ARRAY(struct op_jvm_transition) transitions; /* see interpreter.h */
	uint8_t interpreter_tries;

	/* The caches are emptied together, and only between two samples. */
	OP_ARRAY(struct op_jvm_blob *) blobs; /* sorted by address */
	struct op_dict cache; /* its arena holds the blobs too */
	bool must_empty_caches;
};

/** Read how the JVM lays out its data, and leave it closed. Fails as op_jvm_read_structs(). */
int op_jvm_read_tables(struct op_jvm *jvm, struct op_error *err);
/**
 * Once the tables are read, read what stays the same while the JVM runs. Fails with EAGAIN if it
 * has not started or cannot be read.
 */
int op_jvm_open(struct op_jvm *jvm, struct op_error *err);
void op_jvm_deinit(struct op_jvm *jvm);

void op_jvm_empty_caches(struct op_jvm *jvm);

/** Zeroed memory that lasts until the caches are emptied, or NULL if they may not grow. */
void *op_jvm_allocate(struct op_jvm *jvm, size_t size);

/** Says what a cached value is about. The meaning of `parts` depends on the kind. */
struct op_jvm_key {
	uint32_t kind;
	uint32_t generation; /* for what may be another thing once a class has been unloaded */
	uint64_t parts[3];
};

enum { OP_JVM_KEY_METHOD = 1, OP_JVM_KEY_BYTECODE, OP_JVM_KEY_SCOPE, OP_JVM_KEY_LAYOUT };

void *op_jvm_cached(const struct op_jvm *jvm, struct op_jvm_key key);
/** Remember @value, which came from op_jvm_allocate(), if there is room. */
void op_jvm_cache(struct op_jvm *jvm, struct op_jvm_key key, void *value);

/** The one copy of @text, which lasts until the caches are emptied; or NULL. */
const char *op_jvm_intern(struct op_jvm *jvm, const char *text);
