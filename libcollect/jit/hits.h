// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The hits of one process: the addresses in its anonymous code that were sampled, and when. Hits
 * are kept across flushes, since a JIT can publish a name at any later time, or a second name that
 * makes the first ambiguous.
 */
#pragma once

#include "libcollect/jit/loads.h"
#include "libcollect/maps/images.h"
#include "libutil/dict.h"

enum { OP_JIT_MAX_HITS = 1 << 18 };

/**
 * A second name for a key whose first is wrong for some samples, so reports show it as ambiguous.
 */
#define OP_JIT_UNKNOWN "[unknown]"

struct op_jit_recent_hit {
	struct op_image_path *image_path; /* holds a reference */
	uint64_t key, time;
};

/** A zeroed set of hits is empty. */
struct op_jit_hits {
	struct op_dict by_key; /* each hit holds a reference to its image path */
	/*
	 * Samples that are not yet merged into `by_key`. Most JITs never publish names, so the hash
	 * lookups are put off until they are needed.
	 */
	OP_ARRAY(struct op_jit_recent_hit) recent;
	struct op_dict given; /* the names that the session has, or will have */
	struct op_allowance *allowance; /* or NULL */
	/* Set this once loads that held a hit were forgotten. No name may then be left out. */
	bool lack_loads;
	bool changed;
};

void op_jit_hits_deinit(struct op_jit_hits *hits);

static inline size_t op_jit_hits_upper_bound(const struct op_jit_hits *hits)
{
	return op_dict_len(&hits->by_key) + hits->recent.len;
}

/**
 * Record a sample in the load @number and return its key. If the table is full, or memory is
 * short, the key is one that never gets a name.
 */
uint64_t op_jit_hits_add(struct op_jit_hits *hits, struct op_image_path *image_path,
			 uint64_t offset, uint32_t number, uint64_t time);

/** Bring `by_key` up to date. False when memory runs out. */
bool op_jit_hits_merge(struct op_jit_hits *hits);

/** Forget the @loads that hold no hit. False when memory runs out. */
bool op_jit_hits_thin_loads(struct op_jit_hits *hits, struct op_jit_loads *loads);

/** The hits from index @first of `by_key` on may have been in functions that are now unknown. */
void op_jit_hits_doubt(struct op_jit_hits *hits, size_t first);

/**
 * Add to the images the name of each load that held an address when it was sampled. Names are read
 * from @fd. Returns how many were added, or -ENOMEM, after which the call can be repeated. While
 * memory is short, names are left out where that makes no other name wrong.
 */
int op_jit_hits_name(struct op_jit_hits *hits, const struct op_jit_loads *loads, int fd);
