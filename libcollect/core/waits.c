// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/waits.h"

#include "libutil/clock.h"

/*
 * Each loss is extended by this much. A full ring loses records in hundreds of short bursts, and
 * joining them costs one pass over the waiting threads instead of one for each burst.
 */
#define LOSS_MARGIN (OP_NS_PER_MS / 10)

/*
 * One thread's current wait. A wait can outlast a flush, so it holds references to its image paths,
 * and keeps the labels themselves: the number of a label set is valid for one window only.
 */
struct wait {
	uint64_t began, since, period; /* the time before `since` has been counted already */
	bool runnable;
	enum op_fate fate;
	struct op_hit hit;
	struct op_label labels[OP_MAX_EXTRA_LABELS];
	size_t label_count;
	struct op_live_frame frames[];
};

struct op_switch {
	uint64_t time;
	size_t arrival;
	uint32_t tid;
	enum op_sample_kind kind;
	struct wait *wait; /* owned; the wait that a stop begins, else NULL */
	uint64_t end; /* when a loss of records ended; 0 for any other kind */
};

static void destroy_wait(struct wait *wait)
{
	if (!wait)
		return;
	op_image_path_release(wait->hit.key.app);
	for (size_t i = 0; i < wait->hit.depth; i++)
		op_image_path_release(wait->frames[i].image_path);
	free(wait);
}

void op_waits_forget_threads(struct op_waits *waits)
{
	for (size_t i = 0; i < waits->by_thread.slot_count; i++)
		destroy_wait(waits->by_thread.slots[i].value);
	op_intmap_deinit(&waits->by_thread);
}

void op_waits_deinit(struct op_waits *waits)
{
	for (size_t i = 0; i < waits->switches.len; i++)
		destroy_wait(waits->switches.items[i].wait);
	op_array_deinit(&waits->switches);
	op_waits_forget_threads(waits);
	op_dict_deinit(&waits->label_values);
}

static bool add_switch(struct op_waits *waits, struct op_switch entry)
{
	entry.arrival = waits->switches.len;
	return op_array_push(&waits->switches, entry);
}

bool op_waits_note(struct op_waits *waits, enum op_sample_kind kind, uint32_t tid, uint64_t time)
{
	waits->has_wakeups |= kind == OP_SAMPLE_WOKEN;
	return add_switch(waits, (struct op_switch){ .time = time, .tid = tid, .kind = kind });
}

void op_waits_note_loss(struct op_waits *waits, const struct op_sample *loss)
{
	if (!add_switch(waits, (struct op_switch){ loss->time, 0, loss->tid, loss->kind,
						   .end = loss->lost_until + LOSS_MARGIN }))
		op_waits_forget_threads(waits);
}

/*
 * Make @wait's labels point to copies of their values in @values. A value becomes NULL when memory
 * runs out, and the wait's samples are then dropped as over budget.
 */
static void copy_labels_to(struct op_dict *values, struct wait *wait)
{
	for (struct op_label *label = wait->labels; label < wait->labels + wait->label_count;
	     label++)
		label->value = label->value ? op_dict_intern(values, label->value) : NULL;
}

bool op_waits_stop(struct op_waits *waits, const struct op_sample *sample, const struct op_hit *hit,
		   enum op_fate fate)
{
	struct wait *wait = malloc(sizeof(*wait) + hit->depth * sizeof(*hit->frames));

	if (!wait)
		return false;
	*wait = (struct wait){ sample->time, sample->time, sample->weight, .fate = fate,
			       .hit = *hit };
	wait->hit.frames = memcpy(wait->frames, hit->frames, hit->depth * sizeof(*hit->frames));
	op_image_path_hold(hit->key.app);
	for (size_t i = 0; i < hit->depth; i++)
		op_image_path_hold(hit->frames[i].image_path);
	wait->label_count =
		op_extra_labels_list(&waits->window->extra_labels, hit->key.extra, wait->labels);
	copy_labels_to(&waits->label_values, wait);

	if (add_switch(waits, (struct op_switch){ sample->time, 0, sample->tid, OP_SAMPLE_STOPPED,
						  .wait = wait }))
		return true;
	destroy_wait(wait);
	return false;
}

static enum op_fate store_wait(struct op_waits *waits, const struct wait *wait, uint32_t count)
{
	static const char key[] = OP_LABEL_STATE, runnable[] = "runnable", blocked[] = "blocked";
	struct op_label state = { key, wait->runnable ? runnable : blocked };
	struct op_hit hit = wait->hit;

	hit.key.extra = OP_NO_EXTRA_LABELS;
	for (size_t i = 0; i <= wait->label_count; i++) {
		if (!op_extra_labels_add(&waits->window->extra_labels,
					 i < wait->label_count ? wait->labels[i] : state,
					 &hit.key.extra))
			return OP_FATE_OVER_BUDGET;
	}
	return op_window_counts_add(waits->window, &hit, count, wait->period);
}

static void count_until(struct op_waits *waits, struct wait *wait, uint64_t time)
{
	uint64_t *unsampled = &waits->unsampled[wait->runnable];
	struct op_event_fates *event = &waits->window->fates.events[wait->hit.key.event];

	if (time <= wait->since)
		return;
	*unsampled += time - wait->since;
	wait->since = time;
	const uint32_t count = (uint32_t)OP_MIN(*unsampled / wait->period, (uint64_t)UINT32_MAX);

	if (!count)
		return;
	*unsampled -= count * wait->period;
	event->taken += count;
	const enum op_fate fate =
		wait->fate == OP_FATE_STORED ? store_wait(waits, wait, count) : wait->fate;

	event->fates[fate] += count;
}

static bool may_end_unseen(const struct op_waits *waits, const struct wait *wait, uint64_t time)
{
	return time < waits->switches_lost_until &&
	       (wait->runnable || !waits->has_wakeups || wait->began < waits->wakeups_lost_until);
}

struct loss {
	struct op_waits *waits;
	uint64_t time;
};

static bool end_if_in_doubt(void *wait, void *context)
{
	const struct loss *loss = context;

	if (!may_end_unseen(loss->waits, wait, loss->time))
		return false;
	count_until(loss->waits, wait, loss->time);
	destroy_wait(wait);
	return true;
}

static void apply_loss(struct op_waits *waits, const struct op_switch *entry)
{
	uint64_t *until = entry->kind == OP_SAMPLE_LOST_WAKEUPS ? &waits->wakeups_lost_until :
								  &waits->switches_lost_until;
	const bool is_new = entry->time >= *until;

	*until = OP_MAX(*until, entry->end);
	if (is_new)
		op_intmap_remove_if(&waits->by_thread, end_if_in_doubt,
				    &(struct loss){ waits, entry->time });
}

static void apply_switch(struct op_waits *waits, const struct op_switch *entry)
{
	/*
	 * A loss record also ends the wait of its tid, further down: that thread stopped just
	 * before the loss, so the record saying that it was preempted may be among the lost ones.
	 */
	if (entry->end)
		apply_loss(waits, entry);
	struct wait *wait = op_intmap_get(&waits->by_thread, entry->tid);

	if (wait && (entry->kind == OP_SAMPLE_WOKEN || entry->kind == OP_SAMPLE_RESUMED))
		count_until(waits, wait, entry->time);
	if (wait && (entry->kind == OP_SAMPLE_WOKEN || entry->kind == OP_SAMPLE_PREEMPTED)) {
		wait->runnable = true;
		if (!may_end_unseen(waits, wait, entry->time))
			return;
	}
	destroy_wait(op_intmap_remove(&waits->by_thread, entry->tid));
	if (entry->wait && (may_end_unseen(waits, entry->wait, entry->time) ||
			    !op_intmap_put(&waits->by_thread, entry->tid, entry->wait)))
		destroy_wait(entry->wait);
}

static int compare_switches(const void *left, const void *right)
{
	const struct op_switch *a = left;
	const struct op_switch *b = right;

	return OP_COMPARE(a->time, b->time) ?: OP_COMPARE(a->arrival, b->arrival);
}

void op_waits_count_ended(struct op_waits *waits)
{
	op_array_sort(&waits->switches, compare_switches);
	for (size_t i = 0; i < waits->switches.len; i++)
		apply_switch(waits, &waits->switches.items[i]);
	waits->switches.len = 0;
}

void op_waits_count_open(struct op_waits *waits, uint64_t time)
{
	const struct op_intmap *threads = &waits->by_thread;

	for (size_t i = 0; i < threads->slot_count; i++) {
		if (threads->slots[i].value)
			count_until(waits, threads->slots[i].value, time);
	}
}

void op_waits_trim(struct op_waits *waits)
{
	struct op_dict kept = { 0 };

	/* Queued switches also point into `label_values`, so trim at a later flush instead. */
	if (waits->switches.len)
		return;
	for (size_t i = 0; i < waits->by_thread.slot_count; i++) {
		if (waits->by_thread.slots[i].value)
			copy_labels_to(&kept, waits->by_thread.slots[i].value);
	}
	op_dict_deinit(&waits->label_values);
	waits->label_values = kept;
}

const struct op_hit *op_waits_next_hit(const struct op_waits *waits, size_t *position)
{
	const size_t slots = waits->by_thread.slot_count;

	while (*position < slots + waits->switches.len) {
		const size_t at = (*position)++;
		const struct wait *wait = at < slots ? waits->by_thread.slots[at].value :
						       waits->switches.items[at - slots].wait;

		if (wait)
			return &wait->hit;
	}
	return NULL;
}
