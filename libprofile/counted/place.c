// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/counted/place.h"

#include <inttypes.h>

#include "libprofile/counted/targets.h"
#include "libprofile/model/sites.h"
#include "libutil/buffer.h"

/* A function that has counts, and that no recording saw. */
struct own_function {
	struct op_function *function;
	bool has_several_files;
};

/* What was taken out of one bucket. */
struct load {
	struct op_bucket_key key; /* with the program that it goes to */
	const struct op_counted_image *counted;
	struct op_key_counts counts, calls;
};

struct placer {
	struct op_profile *profile;
	const struct op_profile_options *options;
	struct op_counted_images all;
	struct op_dict own_functions;
	struct op_dict site_keys; /* by image, function, file and line */
	OP_ARRAY(struct load) loads;
	bool nests_libraries;
};

struct place {
	struct op_profile_image *image;
	uint64_t key;
};

static void placer_deinit(struct placer *p)
{
	for (size_t i = 0; i < p->loads.len; i++) {
		op_key_counts_deinit(&p->loads.items[i].counts);
		op_key_counts_deinit(&p->loads.items[i].calls);
	}
	op_array_deinit(&p->loads);
	op_counted_images_deinit(&p->all);
	op_dict_deinit(&p->own_functions);
	op_dict_deinit(&p->site_keys);
}

/* ---- Functions and sites ---- */

static bool add_site(struct op_profile_image *image, struct op_site site, uint64_t *ret)
{
	*ret = OP_FIRST_SITE_KEY + image->sites.len;
	return op_array_push(&image->sites, site);
}

/* An unnamed function is labelled as the recorder's are. */
static bool describe_unnamed(struct placer *p, const struct op_profile_image *image,
			     const struct op_counted_function *counted, struct op_function *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer label = { 0 };

	op_buffer_printf(&label, "%s+0x%" PRIx64, op_base_name(image->image_ref->path),
			 counted->entry_address);
	*ret = (struct op_function){
		.start = counted->match.image ? counted->match.key : counted->entry_address,
		.name = op_dict_intern(&p->profile->strings, op_buffer_text(&label)),
		.unnamed = true,
	};
	return !label.failed && ret->name;
}

static struct own_function *find_own_function(struct placer *p, struct op_profile_image *image,
					      const struct op_counted_function *counted)
{
	const struct op_counted_match *match = &counted->match;
	const uint64_t identity[] = { (uintptr_t)image, match->image ? match->key : 0,
				      match->image ? 0 : (uintptr_t)counted->name,
				      match->image ? 0 : (uintptr_t)counted->home };
	struct own_function *own = op_dict_add(&p->own_functions, identity, sizeof(identity), NULL);

	if (!own || own->function)
		return own;
	struct op_function *function = op_arena_alloc(&p->profile->arena, 1, sizeof(*function));

	if (!function)
		return NULL;
	own->function = function;
	if (counted->is_unnamed && !match->name)
		return describe_unnamed(p, image, counted, function) ? own : NULL;
	function->name = op_dict_intern(&p->profile->strings, match->name ?: counted->name);

	const struct op_site start = {
		function, { *counted->home ? counted->home : NULL, counted->entry_line }
	};

	return function->name && add_site(image, start, &function->start) ? own : NULL;
}

/* Without a call to show where a function starts, its lowest line does, if it has only one file. */
static void note_line(struct own_function *own, const struct op_profile_image *image,
		      const struct op_counted_function *counted, struct op_source_line at)
{
	struct op_site *start = op_image_site(image, own->function->start);

	if (!start || !at.line || counted->entry_line ||
	    (*counted->home && at.file != counted->home))
		return;
	own->has_several_files |= start->source.file && start->source.file != at.file;
	if (own->has_several_files)
		start->source = (struct op_source_line){ 0 };
	else if (!start->source.line || at.line < start->source.line)
		start->source = at;
}

static bool has_no_row(const struct placer *p, const struct op_counted_function *counted)
{
	return !*counted->name ||
	       (counted->is_unnamed && !counted->match.name && p->options->merge.unnamed);
}

static bool find_place(struct placer *p, const struct op_counted_image *from, uint64_t key,
		       struct place *ret)
{
	const struct op_stored_piece *piece = op_counted_image_piece(from, key);
	const struct op_counted_function *counted = piece ? piece->function : NULL;
	struct op_profile_image *image =
		counted ? counted->match.image ?: from->target : from->target;
	struct op_site site = { .function = counted ? counted->match.function : NULL };
	bool added;

	if (piece && *piece->file)
		site.source = (struct op_source_line){ piece->file, op_runtime_line(key) };
	if (counted && !site.function && !has_no_row(p, counted)) {
		struct own_function *own = find_own_function(p, image, counted);

		if (!own)
			return false;
		note_line(own, image, counted, site.source);
		site.function = own->function;
	}
	const uint64_t identity[] = { (uintptr_t)image, (uintptr_t)site.function,
				      (uintptr_t)site.source.file, site.source.line };
	uint64_t *site_key = op_dict_add(&p->site_keys, identity, sizeof(identity), &added);

	if (!site_key || (added && !add_site(image, site, site_key)))
		return false;
	*ret = (struct place){ image, *site_key };
	return true;
}

/* ---- Buckets ---- */

/* All the counts leave their buckets first, since a bucket may then receive those of another. */
static bool take_loads(struct placer *p)
{
	for (size_t i = 0; i < op_dict_len(&p->profile->bucket_table); i++) {
		struct op_bucket *bucket = op_dict_at(&p->profile->bucket_table, i);
		struct load load = { bucket->key,
				     op_counted_images_find(&p->all, bucket->key.image_ref->image),
				     bucket->addresses, bucket->graph[OP_GRAPH_ARC_CALLS] };

		if (!load.counted || !bucket->key.event->is_counted)
			continue;
		load.key.app = op_counted_choose_app(p->profile, p->options, &p->all, load.key.app);
		if (!op_array_push(&p->loads, load))
			return false;
		bucket->addresses = bucket->graph[OP_GRAPH_ARC_CALLS] = (struct op_key_counts){ 0 };
		bucket->total = (struct op_tally){ 0 };
	}
	return true;
}

static struct op_bucket *find_bucket(const struct placer *p, struct op_bucket_key key,
				     const struct op_profile_image *image)
{
	key.image_ref = key.app->image == image ? key.app : image->image_ref;
	key.charged = p->nests_libraries ? key.app : key.image_ref;

	struct op_bucket *bucket = op_dict_add(&p->profile->bucket_table, &key, sizeof(key), NULL);

	if (bucket)
		bucket->key = key;
	return bucket;
}

static bool place_frames(struct placer *p)
{
	for (size_t i = 0; i < op_dict_len(&p->profile->frames); i++) {
		struct op_frame *frame = op_dict_at(&p->profile->frames, i);
		const struct op_counted_image *from = op_counted_images_find(&p->all, frame->image);
		struct place place = { frame->image, frame->key };

		if (from && !find_place(p, from, frame->key, &place))
			return false;
		frame->image = place.image;
		frame->key = place.key;
	}
	return true;
}

static bool place_load(struct placer *p, const struct load *load)
{
	for (size_t i = 0; i < load->counts.entries.len; i++) {
		const struct op_entry *entry = &load->counts.entries.items[i];
		struct place place;
		struct op_bucket *bucket = find_place(p, load->counted, entry->key, &place) ?
						   find_bucket(p, load->key, place.image) :
						   NULL;

		if (!bucket ||
		    !op_key_counts_add(&bucket->addresses, place.key, op_entry_tally(entry)))
			return false;
		op_tally_add(&bucket->total, op_entry_tally(entry));
	}
	for (size_t i = 0; i < load->calls.entries.len; i++) {
		const struct op_entry *entry = &load->calls.entries.items[i];
		struct op_bucket *bucket =
			find_bucket(p, load->key, op_profile_frame(p->profile, entry->key)->image);

		if (!bucket || !op_key_counts_add(&bucket->graph[OP_GRAPH_ARC_CALLS], entry->key,
						  op_entry_tally(entry)))
			return false;
	}
	return true;
}

/* Counts are nested as the samples are, or the two would be in different rows. */
static bool nests_libraries(const struct op_profile *profile,
			    const struct op_profile_options *options)
{
	const char *separate = op_profile_run_label(profile, OP_RUN_SEPARATE) ?: "none";

	return !options->merge.libraries && strcmp(separate, "none") != 0;
}

int op_profile_place_counts(struct op_profile *profile, const struct op_profile_options *options,
			    struct op_error *err)
{
	OP_AUTO(placer_deinit) struct placer p = {
		.profile = profile,
		.options = options,
		.own_functions.value_size = sizeof(struct own_function),
		.site_keys.value_size = sizeof(uint64_t),
		.nests_libraries = nests_libraries(profile, options),
	};

	OP_TRY(op_counted_choose_targets(profile, options, err, &p.all));

	bool placed = take_loads(&p) && place_frames(&p);

	for (size_t i = 0; placed && i < p.loads.len; i++)
		placed = place_load(&p, &p.loads.items[i]);
	return placed ? 0 : op_fail_memory(err);
}
