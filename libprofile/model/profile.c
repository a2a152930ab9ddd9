// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/profile.h"

#include <string.h>

#include "libprofile/model/sites.h"
#include "libutil/cursor.h"
#include "libutil/text.h"

void op_profile_destroy(struct op_profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < op_dict_len(&profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&profile->bucket_table, i);

		op_key_counts_deinit(&bucket->addresses);
		for (int kind = 0; kind < OP_GRAPH_KINDS; kind++)
			op_key_counts_deinit(&bucket->graph[kind]);
	}
	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		struct op_profile_image *image = op_dict_at(&profile->images, i);

		op_array_deinit(&image->paths);
		op_array_deinit(&image->sites);
		op_functions_deinit(&image->saved);
		op_functions_deinit(&image->found);
		op_functions_deinit(&image->unnamed);
	}
	for (size_t i = 0; i < profile->events.len; i++)
		op_accounting_deinit(&profile->events.items[i]->accounting);
	op_accounting_deinit(&profile->accounting);
	op_time_series_deinit(&profile->time_series);
	op_sample_contexts_deinit(&profile->contexts);
	op_owners_deinit(&profile->owners);
	op_array_deinit(&profile->events);
	op_array_deinit(&profile->classes);
	op_array_deinit(&profile->buckets);
	op_array_deinit(&profile->recorded_events);
	op_array_deinit(&profile->patterns);
	op_dict_deinit(&profile->runs);
	op_dict_deinit(&profile->images);
	op_dict_deinit(&profile->builds);
	op_dict_deinit(&profile->image_aliases);
	op_dict_deinit(&profile->frames);
	op_dict_deinit(&profile->strings);
	op_dict_deinit(&profile->event_table);
	op_dict_deinit(&profile->image_refs);
	op_dict_deinit(&profile->bucket_table);
	op_arena_deinit(&profile->arena);
	free(profile);
}

bool op_profile_matches(const struct op_profile *profile, enum op_symbol_list list)
{
	for (size_t i = 0; i < profile->patterns.len; i++) {
		const struct op_symbol_pattern *pattern = &profile->patterns.items[i];

		if (pattern->list == list && pattern->match != OP_MATCH_NONE)
			return true;
	}
	return false;
}

bool op_profile_has_graph(const struct op_profile *profile, enum op_graph_kind kind)
{
	for (size_t i = 0; i < profile->buckets.len; i++) {
		if (profile->buckets.items[i]->graph[kind].entries.len)
			return true;
	}
	return false;
}

bool op_profile_has_counts(const struct op_profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		if (profile->events.items[i]->is_counted)
			return true;
	}
	return false;
}

uint64_t op_profile_real_samples(const struct op_profile *profile)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->events.len; i++) {
		if (!profile->events.items[i]->is_counted)
			op_increase(&samples, profile->events.items[i]->accounting.shown);
	}
	return samples;
}

static bool has_sampled_run(const struct op_profile *profile)
{
	for (size_t i = 0; i < op_dict_len(&profile->runs); i++) {
		if (!((const struct op_profile_run *)op_dict_at(&profile->runs, i))->is_counted)
			return true;
	}
	return false;
}

const char *op_profile_run_label(const struct op_profile *profile, const char *key)
{
	const bool skips_counted = has_sampled_run(profile);
	const char *agreed = NULL;

	for (size_t i = 0; i < op_dict_len(&profile->runs); i++) {
		const struct op_profile_run *run = op_dict_at(&profile->runs, i);
		const char *value = op_labels_get(run->labels, key);

		if (run->is_counted && skips_counted)
			continue;
		if (!value || (agreed && value != agreed))
			return NULL;
		agreed = value;
	}
	return agreed;
}

uint64_t op_event_period(const struct op_profile_event *event)
{
	struct op_tally total = event->total;

	if (!total.count)
		return event->about.count;
	return total.weight / total.count + (total.weight % total.count > (total.count - 1) / 2);
}

bool op_profile_idle_percent(const struct op_profile *profile, double *ret)
{
	const struct op_machine_time *time = &profile->machine;
	const char *scope = op_profile_run_label(profile, OP_RUN_SCOPE);

	/* The machine's idle time says nothing about a recording of a single command. */
	if ((!time->busy_ns && !time->idle_ns) || (scope && !strcmp(scope, "process")))
		return false;
	*ret = 100.0 * (double)time->idle_ns / ((double)time->busy_ns + (double)time->idle_ns);
	return true;
}

struct op_id_text op_image_ref_tag(const struct op_image_ref *image_ref)
{
	struct op_id_text tag;
	struct op_mark mark;
	uint8_t bytes[4];

	memcpy(bytes, image_ref->id.bytes, sizeof(bytes));
	if (image_ref->shares_build_id && op_id_mark(&image_ref->id, &mark))
		op_store_le(bytes, mark.content ^ ((uint32_t)mark.addresses << 16 | mark.offsets),
			    sizeof(bytes));
	op_format_hex(bytes, OP_MIN((size_t)image_ref->id.len, sizeof(bytes)), tag.text);
	return tag;
}

struct op_id op_image_ref_shown_id(const struct op_image_ref *image_ref)
{
	const bool was_moved =
		image_ref->image && image_ref->image->about.former.kind == OP_ID_MOVED;

	if (image_ref->id.kind != OP_ID_MARKED || image_ref->shares_build_id || was_moved)
		return image_ref->id;
	return op_id_of_build(&image_ref->id);
}

const struct op_function *op_image_function_run(const struct op_profile_image *image, uint64_t key,
						uint64_t *until)
{
	const struct op_site *site = op_image_site(image, key);

	*until = site ? key + 1 : UINT64_MAX;
	if (site)
		return site->function;
	return op_functions_find_run(&image->saved, key, until)		?:
		       op_functions_find_run(&image->found, key, until) ?:
		       op_functions_find_run(&image->unnamed, key, until);
}

const struct op_function *op_image_function(const struct op_profile_image *image, uint64_t key)
{
	uint64_t until;

	return op_image_function_run(image, key, &until);
}
