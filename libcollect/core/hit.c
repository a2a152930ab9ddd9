// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/core/hit.h"

#include "libcollect/core/stack.h"
#include "libcollect/labels/regions.h"

static struct op_image_path *app_of(struct op_maps *maps, const struct op_process *process,
				    const struct op_sample *sample)
{
	if (process && process->app)
		return process->app;
	if (sample->kind == OP_SAMPLE_USER)
		return op_maps_unknown_app(maps);
	return op_kernel_image(&maps->kernel, &maps->images);
}

/* Returns OP_FATE_STORED unless the sample must be dropped. */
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
	return !label.value || op_extra_labels_add(&collector->window.extra_labels, label, set) ?
		       OP_FATE_STORED :
		       OP_FATE_OVER_BUDGET;
}

enum op_fate op_describe_hit(struct op_collector *collector, const struct op_process *process,
			     const struct op_sample *sample, struct op_live_frame leaf,
			     struct op_hit *hit)
{
	const struct op_collector_options *options = &collector->options;
	struct op_extra_labels *extra = &collector->window.extra_labels;
	struct op_series_key *key = &hit->key;

	*key = (struct op_series_key){
		.image_path = leaf.image_path,
		.app = app_of(&collector->maps, process, sample),
		.cpu = options->by_cpu ? (uint16_t)sample->cpu : 0,
		.pid = options->by_thread && op_is_real_pid(sample->pid) ? sample->pid : 0,
		.tid = options->by_thread && op_is_real_pid(sample->tid) ? sample->tid : 0,
		.event = (uint8_t)sample->event,
	};

	collector->stack.frames[0] = leaf;
	hit->frames = collector->stack.frames;
	hit->depth = 1;
	hit->started = hit->pid = 0;
	if (!key->image_path || !key->app)
		return OP_FATE_OVER_BUDGET;
	if (!key->image_path->passes_filter && !key->app->passes_filter)
		return OP_FATE_IMAGE_FILTER;
	if (!op_task_labels_add(&collector->tasks, sample, process,
				op_mapping_cache_version(&collector->cache, sample->pid), extra,
				hit))
		return OP_FATE_OVER_BUDGET;
	const enum op_fate by_region =
		options->regions ? add_region(collector, sample, &key->extra) : OP_FATE_STORED;

	if (by_region != OP_FATE_STORED)
		return by_region;
	if (options->data_addresses &&
	    !op_data_labels_add(&collector->data_labels, process, sample, extra, &key->extra))
		return OP_FATE_OVER_BUDGET;
	if (!sample->frames && !op_may_have_runtime(process))
		return OP_FATE_STORED;
	op_build_stack(collector, process, sample);
	if (sample->frames || collector->stack.depth > 1) {
		hit->depth = collector->stack.depth;
		key->image_path = NULL;
		key->stack = !sample->frames	  ? OP_SERIES_LEAF_PAIRS :
			     collector->stack.cut ? OP_SERIES_CUT_STACKS :
						    OP_SERIES_USUAL;
	}
	return OP_FATE_STORED;
}
