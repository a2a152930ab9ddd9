// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions that one process has published, and when each held its addresses.
 *
 * A load's number goes into the keys of its samples, which keeps two tenants of one address apart.
 * Samples in no known load share the vacant number. A load that is heard of late takes that
 * number, so that its samples from before and after stay one function.
 */
#pragma once

#include "libcollect/jit/parse.h"
#include "libformat/records.h"
#include "libutil/array.h"

enum {
	OP_JIT_MAX_LOADS = 1 << 18,
	OP_JIT_NAMELESS = (1 << (64 - OP_ANON_OFFSET_BITS)) - 1, /* a number that gets no names */
};

/** Names stay in the file until a sample needs one. */
struct op_jit_name {
	uint32_t offset, len, checksum;
};

struct op_jit_load {
	uint64_t start, end;
	uint64_t born, died; /* 0 and UINT64_MAX where they are not known */
	struct op_jit_load *next_dead; /* the one in its list that died before it */
	struct op_jit_name name;
	uint32_t number : 31;
	uint32_t late : 1; /* its first samples may have been given another number */
};

/** Zeroed, it is empty. */
struct op_jit_loads {
	OP_ARRAY(struct op_jit_load *) all;
	struct op_jit_load **dead; /* lists, by address, of those that have died; or NULL */
	void *tenants; /* a tsearch() tree of the newest at each address */
	uint32_t vacant, last_number;
	/* Spans the dead loads that may have named keys with the vacant number; or both are 0. */
	uint64_t spent_start, spent_end;
	uint64_t last_sample; /* the time of the newest that has been given a number */
	uint64_t last_event;
	bool changed;
};

void op_jit_loads_deinit(struct op_jit_loads *loads);

/** @name is that of a load. False when memory runs out. */
bool op_jit_loads_apply(struct op_jit_loads *loads, const struct op_jit_event *event,
			struct op_jit_name name);

/** The number for a sample. */
uint32_t op_jit_loads_number(struct op_jit_loads *loads, uint64_t address, uint64_t time);

/** Forget the loads that died before @time. */
void op_jit_loads_prune(struct op_jit_loads *loads, uint64_t time);
/** Forget them all. With @renumber, later samples get none of the names that those gave. */
void op_jit_loads_forget(struct op_jit_loads *loads, bool renumber);
