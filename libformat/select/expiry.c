// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/select/expiry.h"

#include "libformat/select/units.h"

struct account {
	size_t window;
	uint64_t stored;
	uint64_t explained; /* seen + expired; what is above `stored` has come back */
};

int op_expiry_init(struct op_expiry *ledger, size_t window_count, struct op_error *err)
{
	ledger->accounts.value_size = sizeof(struct account);
	ledger->group = op_arena_alloc(&ledger->accounts.arena, window_count, sizeof(size_t));
	if (!ledger->group)
		return op_fail_memory(err);
	for (size_t i = 0; i < window_count; i++)
		ledger->group[i] = i;
	return 0;
}

void op_expiry_deinit(struct op_expiry *ledger)
{
	op_dict_deinit(&ledger->accounts);
	op_buffer_deinit(&ledger->key);
	op_array_deinit(&ledger->counters);
}

static struct account *open_account(struct op_expiry *ledger, size_t window, const char *event)
{
	struct op_buffer *key = &ledger->key;

	key->len = 0;
	op_buffer_add_string(key, event);
	op_buffer_add_varint(key, window);
	struct account *account =
		key->failed ? NULL : op_dict_add(&ledger->accounts, key->data, key->len, NULL);

	if (account)
		account->window = window;
	return account;
}

static int enter(struct op_expiry *ledger, const char *event, struct account sums,
		 struct op_error *err)
{
	struct account *account = open_account(ledger, sums.window, event);

	if (!account)
		return op_fail_memory(err);
	account->stored = op_add_saturating(account->stored, sums.stored);
	account->explained = op_add_saturating(account->explained, sums.explained);
	return 0;
}

int op_expiry_add_window(struct op_expiry *ledger, size_t index, const struct op_window *window,
			 struct op_error *err)
{
	for (size_t i = 0; i < window->counter_count; i++) {
		const struct op_counter *counter = &window->counters[i];
		struct account sums = { .window = index };

		if (!strcmp(counter->name, OP_COUNTER_STORED))
			sums.stored = counter->value;
		else if (!strcmp(counter->name, OP_COUNTER_EXPIRED))
			sums.explained = counter->value;
		else
			continue;
		OP_TRY(enter(ledger, counter->event, sums, err));
	}
	return 0;
}

int op_expiry_add_block(struct op_expiry *ledger, const struct op_window_plan *timeline,
			const struct op_block *block, struct op_error *err)
{
	const op_claims *windows = &timeline->chosen;
	size_t first;

	if ((block->kind != OP_BLOCK_FLAT && block->kind != OP_BLOCK_STACKS) ||
	    !op_window_plan_find(timeline, &block->range, &first))
		return 0;
	for (size_t i = first + 1; i < windows->len; i++) {
		if (windows->items[i]->group != windows->items[first]->group ||
		    windows->items[i]->first > block->range.last)
			break;
		ledger->group[i] = i - 1;
	}
	for (size_t i = 0; i < block->series_count; i++) {
		const struct op_series *series = &block->series[i];
		const char *event = op_labels_get(series->labels, OP_LABEL_EVENT);
		struct account sums = { .window = first, .explained = op_series_total(series) };

		OP_TRY(enter(ledger, event ? event : "", sums, err));
	}
	return 0;
}

int op_expiry_balance(struct op_expiry *ledger, size_t window_count, struct op_error *err)
{
	for (size_t i = 0; i < window_count; i++)
		ledger->group[i] = ledger->group[ledger->group[i]];
	for (size_t i = 0; i < op_dict_len(&ledger->accounts); i++) {
		const struct account *account = op_dict_at(&ledger->accounts, i);
		const char *event = op_dict_entry_of(account)->key;
		struct account sums = *account;

		sums.window = ledger->group[account->window];
		if (sums.window != account->window)
			OP_TRY(enter(ledger, event, sums, err));
	}
	return 0;
}

int op_expiry_correct(struct op_expiry *ledger, size_t index, struct op_window *window,
		      struct op_error *err)
{
	if (!ledger->group)
		return 0;
	ledger->counters.len = 0;
	for (size_t i = 0; i < window->counter_count; i++) {
		struct op_counter counter = window->counters[i];

		if (!strcmp(counter.name, OP_COUNTER_EXPIRED)) {
			struct account *account =
				open_account(ledger, ledger->group[index], counter.event);

			if (!account)
				return op_fail_memory(err);
			uint64_t surplus =
				account->explained - OP_MIN(account->explained, account->stored);
			uint64_t recovered = OP_MIN(surplus, counter.value);

			counter.value -= recovered;
			account->explained -= recovered;
		}
		if (!op_array_push(&ledger->counters, counter))
			return op_fail_memory(err);
	}
	window->counters = ledger->counters.items;
	return 0;
}
