// SPDX-License-Identifier: GPL-2.0-or-later
/* Which series a sample belongs to, and counting it there. */
#include "libcollect/core/internal.h"
#include "libcollect/labels/regions.h"

/* Field by field: @b was just written so, and a wider load would wait for those stores. */
static bool is_same_key(const struct op_series_key *a, const struct op_series_key *b)
{
	return a->site == b->site && a->app == b->app && a->extra == b->extra && a->pid == b->pid &&
	       a->tid == b->tid && a->cpu == b->cpu && a->event == b->event &&
	       a->stack_cut == b->stack_cut;
}

static struct op_live_series *find_series(struct op_collector *collector,
					  const struct op_series_key *key, uint64_t weight)
{
	struct op_live_series *series = collector->last_series;
	bool added;

	if (series && is_same_key(op_series_key_of(series), key))
		return series;
	if (collector->counts.sealed)
		return collector->last_series = op_dict_find(&collector->series, key, sizeof(*key));
	series = op_dict_add(&collector->series, key, sizeof(*key), &added);
	if (series && added) {
		series->period = weight;
		key->app->counted = true;
		if (key->site)
			key->site->counted = true;
	}
	collector->last_series = series;
	return series;
}

/* Returns OP_FATE_STORED to go on. */
static enum op_fate add_region(struct op_collector *collector, const struct op_sample *sample,
			       uint32_t *set)
{
	static const char key[] = OP_LABEL_REGION;
	struct op_label label = { .key = key };
	const enum op_region_verdict verdict =
		op_regions_find(collector->options.regions, sample, &label.value);

	if (verdict != OP_REGION_KEEP)
		return verdict == OP_REGION_UNWANTED ? OP_FATE_OUTSIDE_REGION :
						       OP_FATE_REGION_UNKNOWN;
	return !label.value || op_extra_labels_add(&collector->extra_labels, label, set) ?
		       OP_FATE_STORED :
		       OP_FATE_OVER_BUDGET;
}

static bool find_extra_labels(struct op_collector *collector, const struct op_process *process,
			      const struct op_sample *sample, uint32_t *set)
{
	if (collector->options.data_addresses &&
	    !op_data_labels_add(&collector->data_labels, process, sample, &collector->extra_labels,
				set))
		return false;
	if (!collector->cgroups)
		return true;
	static const char key[] = OP_LABEL_CGROUP;
	const char *name =
		op_cgroup_names_find(collector->cgroups, sample, process ? process->born : 0);

	return op_extra_labels_add(&collector->extra_labels, (struct op_label){ key, name }, set);
}

enum op_fate op_describe_hit(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample, struct op_live_frame leaf,
			     struct op_hit *hit)
{
	const struct op_collector_options *options = &collector->options;
	struct op_series_key *key = &hit->key;

	*key = (struct op_series_key){
		.site = leaf.site,
		.app = op_app_of(collector, process, sample),
		.cpu = options->by_cpu ? (uint16_t)sample->cpu : 0,
		.pid = options->by_thread && op_is_followed(sample->pid) ? sample->pid : 0,
		.tid = options->by_thread && op_is_followed(sample->tid) ? sample->tid : 0,
		.event = (uint8_t)sample->event,
	};

	collector->frames[0] = leaf;
	hit->frames = collector->frames;
	hit->depth = 1;
	if (!key->site || !key->app)
		return OP_FATE_OVER_BUDGET;
	if (!key->site->passes_filter && !key->app->passes_filter)
		return OP_FATE_IMAGE_FILTER;
	const enum op_fate by_region =
		options->regions ? add_region(collector, sample, &key->extra) : OP_FATE_STORED;

	if (by_region != OP_FATE_STORED)
		return by_region;
	if (!find_extra_labels(collector, process, sample, &key->extra))
		return OP_FATE_OVER_BUDGET;
	if (sample->frames) {
		bool cut;

		hit->depth = op_locate_stack(collector, process, sample, &cut);
		key->site = NULL;
		key->stack_cut = cut;
	}
	return OP_FATE_STORED;
}

enum op_fate op_collector_count(struct op_collector *collector, const struct op_hit *hit,
				uint32_t count, uint64_t weight)
{
	uint64_t key = hit->frames[0].key;

	if (!hit->key.site) {
		key = op_stack_tree_add(&collector->stacks, hit->frames, hit->depth,
					collector->counts.sealed);
		if (key == OP_NO_STACK)
			return OP_FATE_OVER_BUDGET;
	}

	const struct op_live_series *series = find_series(collector, &hit->key, weight);

	if (!series ||
	    !op_count_table_record(&collector->counts, op_dict_entry_of(series)->index, key, count,
				   (int64_t)((weight - series->period) * count)))
		return OP_FATE_OVER_BUDGET;
	return OP_FATE_STORED;
}
