// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The loads of one process. A load is a function that its JIT has published, with its addresses and
 * the time during which it held them. Each load has a number, which goes into its samples' keys and
 * keeps apart functions that used one address at different times. Samples in no known load share
 * `unknown_number`. A load whose record is read late takes that number, so that its earlier and
 * later samples stay together.
 */
#pragma once

#include "libcollect/allowance.h"
#include "libcollect/jit/parse.h"
#include "libformat/records.h"
#include "libutil/array.h"

enum {
	OP_JIT_MAX_LOADS = 1 << 18,
	OP_JIT_NAMELESS = (1 << (64 - OP_ANON_OFFSET_BITS)) - 1, /* a number that gets no names */
};

/** Where a name is in the JIT's file. The text is read only when a sample needs it. */
struct op_jit_name {
	uint32_t offset, len, checksum;
};

struct op_jit_load {
	uint64_t start, end;
	uint64_t loaded_at, unloaded_at; /* times of load and unload; 0 and UINT64_MAX if unknown */
	struct op_jit_load *next_unloaded; /* the previously unloaded function in the same list */
	struct op_jit_name name;
	uint32_t number : 31;
	uint32_t late : 1; /* read late, so its first samples may have another number */
};

/** A zeroed table of loads is empty. */
struct op_jit_loads {
	OP_ARRAY(struct op_jit_load *) all;
	struct op_jit_load **unloaded; /* lists of unloaded functions, hashed by address; or NULL */
	void *live_by_address; /* a tsearch() tree of the functions that are loaded now */
	uint32_t unknown_number, last_number;
	/*
	 * The address range of the unloaded functions that may have named keys with
	 * `unknown_number`. A new load in this range must not share that number. Both are 0 if
	 * there are none.
	 */
	uint64_t retired_start, retired_end;
	uint64_t last_sample; /* the time of the newest sample that was given a number */
	uint64_t last_event;
	uint64_t highest_end; /* no live function reaches above this */
	struct op_allowance *allowance; /* or NULL */
	size_t allowed_len; /* `all` may grow to this before the allowance is asked again */
	bool changed;
};

void op_jit_loads_deinit(struct op_jit_loads *loads);

/** Is there room for one more load? */
bool op_jit_loads_have_room(struct op_jit_loads *loads);
/** Make sure of room for @count more loads, whatever the allowance says. */
void op_jit_loads_allow(struct op_jit_loads *loads, size_t count);

/** Apply one record of the file. @name is used for a load. Returns false if memory runs out. */
bool op_jit_loads_apply(struct op_jit_loads *loads, const struct op_jit_event *event,
			struct op_jit_name name);

/** Return the number of the load that held @address at @time, or else `unknown_number`. */
uint32_t op_jit_loads_number(struct op_jit_loads *loads, uint64_t address, uint64_t time);

/** Forget the functions that were unloaded before @time. */
void op_jit_loads_prune(struct op_jit_loads *loads, uint64_t time);
/**
 * Forget the loads that hold none of the sorted @addresses. In a file with times, loads that have
 * none are kept, since nothing else would show that they replaced a function.
 */
void op_jit_loads_thin(struct op_jit_loads *loads, const uint64_t *addresses, size_t count);
/** Forget all loads. With @renumber, their names will not apply to later samples. */
void op_jit_loads_forget(struct op_jit_loads *loads, bool renumber);
