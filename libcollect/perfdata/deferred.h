// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * With `perf record --call-graph fp,defer`, a sample holds only a cookie for its user stack. The
 * kernel writes the stack when the thread returns to user space, which can be much later and on
 * another CPU. So the stacks are gathered in a pass of their own, before any sample is read.
 */
#pragma once

#include "libcollect/perfdata/header.h"

/* These two are newer than most kernel headers. */
enum { OP_PERF_RECORD_CALLCHAIN_DEFERRED = 22 };
#define OP_PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)

/** A zeroed one is empty. */
struct op_deferred_stacks {
	struct op_dict distinct; /* each stack once, as a key */
	struct op_dict
		by_cookie; /* to an entry of `distinct`, or to NULL if the cookie has several */
	bool is_full; /* later stacks were left out, to bound the memory */
};

void op_deferred_stacks_deinit(struct op_deferred_stacks *stacks);

/** Take in an OP_PERF_RECORD_CALLCHAIN_DEFERRED. */
int op_deferred_stacks_add(struct op_deferred_stacks *stacks,
			   const struct perf_event_header *record, struct op_error *err);

/** Copy at most @room addresses of the stack with @cookie, innermost first. Returns how many. */
size_t op_deferred_stacks_copy(const struct op_deferred_stacks *stacks, uint64_t cookie,
			       uint64_t *addresses, size_t room);
