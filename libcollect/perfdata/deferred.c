// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perfdata/deferred.h"

enum { MAX_BYTES = 256 << 20 };

void op_deferred_stacks_deinit(struct op_deferred_stacks *stacks)
{
	op_dict_deinit(&stacks->distinct);
	op_dict_deinit(&stacks->by_cookie);
}

int op_deferred_stacks_add(struct op_deferred_stacks *stacks,
			   const struct perf_event_header *record, struct op_error *err)
{
	struct op_cursor in = op_perf_data_body(record);
	const uint64_t cookie = op_cursor_u64(&in), depth = op_cursor_u64(&in);
	bool added;

	if (in.failed || depth > op_cursor_left(&in) / sizeof(uint64_t))
		return op_fail(err, EBADMSG, "a deferred stack is malformed");
	stacks->is_full = stacks->distinct.arena.total + stacks->by_cookie.arena.total > MAX_BYTES;
	if (stacks->is_full)
		return 0;
	stacks->by_cookie.value_size = sizeof(const void *);
	const size_t bytes = (size_t)depth * sizeof(uint64_t);
	const void *stack =
		op_dict_add(&stacks->distinct, op_cursor_bytes(&in, bytes), bytes, NULL);
	const void **known = op_dict_add(&stacks->by_cookie, &cookie, sizeof(cookie), &added);

	if (!stack || !known)
		return op_fail_memory(err);
	/* Each event repeats the stack under one cookie. Differing stacks cannot be trusted. */
	*known = added || *known == stack ? stack : NULL;
	return 0;
}

size_t op_deferred_stacks_copy(const struct op_deferred_stacks *stacks, uint64_t cookie,
			       uint64_t *addresses, size_t room)
{
	const void *const *known = op_dict_find(&stacks->by_cookie, &cookie, sizeof(cookie));

	if (!known || !*known)
		return 0;
	const struct op_dict_entry *stack = op_dict_entry_of(*known);
	const size_t depth = OP_MIN(stack->key_len / sizeof(*addresses), room);

	memcpy(addresses, stack->key, depth * sizeof(*addresses));
	return depth;
}
