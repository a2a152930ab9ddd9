// SPDX-License-Identifier: GPL-2.0-or-later
/* Sampled addresses of one image, as the readers of gmon.out and of address lists yield them. */
#pragma once

#include "libformat/records.h"
#include "libutil/array.h"
#include "libutil/dict.h"
#include "libutil/hash.h"

enum { OP_LIMIT_PC_FILE_SIZE = 256 << 20 };
/* With a period of at most a second, no sum of weights can wrap. */
#define OP_LIMIT_PC_SAMPLES UINT64_C(10000000000)

struct op_pc_arc {
	uint64_t from, to, calls;
};

/** Samples with what a list says beside their address. */
struct op_pc_context {
	uint64_t address;
	uint64_t link; /* the link register, or 0 */
	const char *task; /* one of `tasks`; "" if it is not known */
	uint64_t caller; /* inside the call that `link` proves, or 0 */
	uint64_t count;
};

/**
 * A zeroed struct is empty. Addresses are link-time addresses inside the image's code, and may
 * repeat.
 */
struct op_pc_samples {
	OP_ARRAY(struct op_entry) hits; /* the keys are addresses */
	OP_ARRAY(struct op_pc_arc) arcs;
	/* For an address list: the samples of `hits` once more, in detail. */
	OP_ARRAY(struct op_pc_context) contexts;
	struct op_dict tasks;
	uint64_t period_ns; /* 0 if it is not known: each sample then weighs 1 */
	uint64_t inside, outside; /* samples in `hits`, and those that fell outside the code */
	uint64_t first_outside; /* the address of the first sample outside the code */
	/*
	 * If `hits` and `arcs` depend on the image's symbols, this is a digest of the raw data,
	 * which identifies the run instead.
	 */
	bool has_source_digest;
	uint8_t source_digest[OP_DIGEST_SIZE];
};

void op_pc_samples_deinit(struct op_pc_samples *samples);

/** Count samples that fell outside the code. */
void op_pc_samples_drop(struct op_pc_samples *samples, uint64_t address, uint64_t count);

/** Sort @hits by key, and add up those with one key. Returns how many are left. */
size_t op_pc_merge_hits(struct op_entry *hits, size_t count);
