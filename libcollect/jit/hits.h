// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Where and when one process's anonymous code was sampled. This outlives flushes, since a name, or
 * a second one that makes it ambiguous, can come at any time.
 */
#pragma once

#include "libcollect/jit/loads.h"
#include "libcollect/maps/images.h"
#include "libutil/dict.h"

enum { OP_JIT_MAX_HITS = 1 << 18 };

/** Stands beside a name that is wrong for some of a key's samples, to make it ambiguous. */
#define OP_JIT_UNKNOWN "[unknown]"

struct op_jit_sighting {
	struct op_image_path *site; /* held */
	uint64_t key, time;
};

/** Zeroed, it is empty. */
struct op_jit_hits {
	struct op_dict by_key; /* each holds its site */
	/* Not yet in there. Most JITs never name their code, and theirs need not be looked up. */
	OP_ARRAY(struct op_jit_sighting) recent;
	struct op_dict given; /* the names that the session has, or will have */
	bool changed;
};

void op_jit_hits_deinit(struct op_jit_hits *hits);

static inline size_t op_jit_hits_at_most(const struct op_jit_hits *hits)
{
	return op_dict_len(&hits->by_key) + hits->recent.len;
}

/** Note a sample, and return its key. When there is no room, that is one that gets no name. */
uint64_t op_jit_hits_add(struct op_jit_hits *hits, struct op_image_path *site, uint64_t offset,
			 uint32_t number, uint64_t time);

/**
 * Give the images the names, from the file @fd, of all that held a sampled address when it was
 * sampled. Returns how many are new, or -ENOMEM; it can then be repeated.
 */
int op_jit_hits_name(struct op_jit_hits *hits, const struct op_jit_loads *loads, int fd);
