// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Grouping buckets into classes, which are the columns of a report. loading.h declares
 * op_profile_classify(), and profile.h declares op_axes.
 */
#include "libformat/counted_code.h"
#include "libprofile/model/loading.h"

const struct op_axis_words op_axes[OP_AXIS_COUNT] = {
	[OP_AXIS_TGID] = { OP_LABEL_TGID, "Processes with a thread group ID of" },
	[OP_AXIS_TID] = { OP_LABEL_TID, "Processes with a thread ID of" },
	[OP_AXIS_CPU] = { OP_LABEL_CPU, "Samples on CPU" },
	[OP_AXIS_CGROUP] = { OP_LABEL_CGROUP, "Samples in the cgroup" },
	[OP_AXIS_STATE] = { OP_LABEL_STATE, "Waiting while" },
};

static bool holds_anything(const struct op_bucket *bucket)
{
	return bucket->total.count || bucket->graph[OP_GRAPH_STACKS].entries.len ||
	       bucket->graph[OP_GRAPH_ARC_SAMPLES].entries.len ||
	       bucket->graph[OP_GRAPH_ARC_CALLS].entries.len;
}

static bool events_vary(const struct op_profile *profile)
{
	for (size_t i = 1; i < profile->buckets.len; i++) {
		if (profile->buckets.items[i]->key.event != profile->buckets.items[0]->key.event)
			return true;
	}
	return false;
}

static bool labels_vary(const struct op_profile *profile, enum op_axis axis)
{
	struct op_bucket *const *buckets = profile->buckets.items;

	for (size_t i = 1; i < profile->buckets.len; i++) {
		if (buckets[i]->key.labels[axis] != buckets[0]->key.labels[axis])
			return true;
	}
	return false;
}

static bool has_threads(const struct op_profile *profile)
{
	for (size_t i = 0; i < profile->buckets.len; i++) {
		const char *const *labels = profile->buckets.items[i]->key.labels;

		if (labels[OP_AXIS_TID] != labels[OP_AXIS_TGID])
			return true;
	}
	return false;
}

static enum op_axis choose_axis(const struct op_profile *profile,
				const struct op_profile_options *options)
{
	const char *shown = events_vary(profile) && !options->split_each_event ? "event" : NULL;
	enum op_axis chosen = OP_AXIS_COUNT;
	bool varies[OP_AXIS_COUNT];

	for (int axis = 0; axis < OP_AXIS_COUNT; axis++)
		varies[axis] = labels_vary(profile, axis);
	/* A thread belongs to one process, so splitting by both would add nothing: keep one. */
	if (varies[OP_AXIS_TID] && varies[OP_AXIS_TGID])
		varies[has_threads(profile) ? OP_AXIS_TGID : OP_AXIS_TID] = false;
	for (int axis = 0; axis < OP_AXIS_COUNT; axis++) {
		struct op_error note;

		if (varies[axis] && !shown) {
			chosen = axis;
			shown = op_axes[axis].label;
		} else if (varies[axis]) {
			if (chosen == OP_AXIS_COUNT)
				op_error_set_hint(&note, "Choose one event: to split by %s.",
						  op_axes[axis].label);
			else
				op_error_set_hint(&note, "Give --merge=%s to split by %s.",
						  chosen == OP_AXIS_CPU ? "cpu" : "tgid",
						  op_axes[axis].label);
			op_notify(options->notices, note.hint,
				  "samples are shown by %s, and merged over %s", shown,
				  op_axes[axis].label);
		}
	}
	return chosen;
}

/* Rows are sorted by the first class, so real samples go before counts. */
static size_t rank_of(const struct op_profile_event *event)
{
	return event->is_counted ? 1 + op_counted_event_rank(event->about.name) : 0;
}

static int compare_events(const struct op_profile_event *a, const struct op_profile_event *b)
{
	return OP_COMPARE(rank_of(a), rank_of(b))			  ?:
		       strcmp(a->about.name, b->about.name)		  ?:
		       OP_COMPARE(a->about.unit_mask, b->about.unit_mask) ?:
		       strcmp(a->about.key, b->about.key);
}

static int compare_event_pointers(const void *a, const void *b)
{
	return compare_events(*(struct op_profile_event *const *)a,
			      *(struct op_profile_event *const *)b);
}

static const char *label_on(const struct op_bucket *bucket, enum op_axis axis)
{
	return axis == OP_AXIS_COUNT ? NULL : bucket->key.labels[axis];
}

struct class_order {
	enum op_axis axis;
	bool keeps_zero_first; /* OProfile's own reports put thread 0 first */
};

/*
 * Thread 0 holds the few samples taken outside any thread. Its class goes last, because rows are
 * sorted by the first class.
 */
static bool goes_last(const struct op_bucket *bucket, const struct class_order *order)
{
	return (order->axis == OP_AXIS_TID || order->axis == OP_AXIS_TGID) &&
	       !order->keeps_zero_first && !strcmp(label_on(bucket, order->axis) ?: "", "0");
}

static int compare_by_class(const void *left, const void *right, void *context)
{
	const struct class_order *order = context;
	const struct op_bucket *a = *(struct op_bucket *const *)left;
	const struct op_bucket *b = *(struct op_bucket *const *)right;

	if (a->key.event != b->key.event)
		return compare_events(a->key.event, b->key.event);
	return OP_COMPARE(goes_last(a, order), goes_last(b, order)) ?:
		       strverscmp(label_on(a, order->axis) ?: "", label_on(b, order->axis) ?: "");
}

static int compare_by_every_axis(const void *left, const void *right, void *context)
{
	struct class_order order = *(const struct class_order *)context;
	int result = 0;

	for (order.axis = 0; !result && order.axis < OP_AXIS_COUNT; order.axis++)
		result = compare_by_class(left, right, &order);
	return result;
}

static bool has_foreign_run(const struct op_profile *profile)
{
	for (size_t i = 0; i < op_dict_len(&profile->runs); i++) {
		if (((const struct op_profile_run *)op_dict_at(&profile->runs, i))->foreign)
			return true;
	}
	return false;
}

int op_profile_classify(struct op_profile *profile, const struct op_profile_options *options,
			struct op_error *err)
{
	op_array_sort(&profile->events, compare_event_pointers);
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		if (holds_anything(bucket) && !op_array_push(&profile->buckets, bucket))
			return op_fail_memory(err);
	}
	struct op_bucket **buckets = profile->buckets.items;
	int (*compare)(const void *, const void *, void *) =
		options->split_every_axis ? compare_by_every_axis : compare_by_class;

	profile->axis = options->split_every_axis ? OP_AXIS_COUNT : choose_axis(profile, options);
	if (!buckets)
		return 0;
	struct class_order order = { profile->axis, has_foreign_run(profile) };

	qsort_r(buckets, profile->buckets.len, sizeof(struct op_bucket *), compare, &order);
	for (size_t i = 0; i < profile->buckets.len; i++) {
		struct op_bucket *bucket = buckets[i];
		struct op_class class = { .event = bucket->key.event,
					  .label = label_on(bucket, profile->axis) };

		if (options->split_every_axis)
			memcpy(class.labels, bucket->key.labels, sizeof(class.labels));
		if ((!i || compare(&buckets[i - 1], &buckets[i], &order)) &&
		    !op_array_push(&profile->classes, class))
			return op_fail_memory(err);
		bucket->class_index = profile->classes.len - 1;
		op_tally_add(&profile->classes.items[bucket->class_index].total, bucket->total);
	}
	return 0;
}
