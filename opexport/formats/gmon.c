// SPDX-License-Identifier: GPL-2.0-or-later
/* A gmon.out for gprof: the samples and calls of one binary, at its link-time addresses. */
#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "opexport/formats/formats.h"
#include "opexport/formats/gmon_records.h"

struct gatherer {
	const struct export_job *job;
	const struct op_profile_image *image;
	const char *path;
	struct op_found_image found; /* looked for only if the profile lacks the image's layout */
	struct gmon_records records;
	struct op_dict stack_arcs; /* counts, keyed by the caller's and callee's place numbers */
	struct export_scale scale;
	uint64_t below_threshold, unplaced;
};

static void gatherer_deinit(struct gatherer *g)
{
	op_found_image_deinit(&g->found);
	gmon_records_deinit(&g->records);
	op_dict_deinit(&g->stack_arcs);
}

/*
 * Put up to two images that have samples in @ret, and return how many. With @programs, count only
 * images that ran as the program itself.
 */
static size_t list_images(const struct export_job *job, bool programs,
			  const struct op_image_ref *ret[2])
{
	size_t count = 0;

	for (size_t i = 0; i < job->tree.stacks.len && count < 2; i++) {
		const struct op_bucket_key *key = &job->tree.stacks.items[i].bucket->key;
		const struct op_profile_image *image = key->image_ref->image;

		if (programs && (image != key->app->image || image->about.kind != OP_IMAGE_FILE))
			continue;
		if (!count || ret[0]->image != image)
			ret[count++] = key->image_ref;
	}
	return count;
}

static int choose_image(struct gatherer *g, struct op_error *err)
{
	const struct op_image_ref *found[2] = { 0 };

	if ((list_images(g->job, true, found) ?: list_images(g->job, false, found)) == 1) {
		g->image = found[0]->image;
		g->path = found[0]->path;
		return 0;
	}
	if (!found[1])
		return op_fail(err, ENODATA, "there are no samples to export");
	if (!strcmp(found[0]->path, found[1]->path))
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"a gmon.out is for one binary, but several builds of %s have samples",
				found[0]->path),
			"Select the time when one of them ran, with since: and until:.");
	return op_hint(
		err,
		op_fail(err, EINVAL,
			"a gmon.out is for one binary, but several have samples, such as %s and %s",
			found[0]->path, found[1]->path),
		"Add the path of one of them to the command.");
}

static int learn_layout(struct gatherer *g, struct op_error *err)
{
	const struct op_image *layout = &g->image->about;

	if (!op_image_may_have_file(g->image))
		return op_hint(
			err, op_fail(err, EINVAL, "%s has no file that gprof could read", g->path),
			"Use opexport with another format.");
	if (layout->kind != OP_IMAGE_FILE || !layout->segment_count || !layout->word_size) {
		OP_TRY(op_image_find(g->job->options->profile.finder, g->image, err, &g->found));
		if (g->found.status != OP_FIND_FOUND)
			return op_hint(
				err,
				op_fail(err, ENOENT,
					"cannot find the build of %s that was profiled, and its addresses depend on it",
					g->path),
				"Point --root or --image-path at that build.");
		layout = op_binary_image(g->found.binary);
	}
	g->records.word_size = layout->word_size == 4 ? 4 : 8;
	g->records.big_endian = layout->big_endian;
	return 0;
}

static bool address_of(struct gatherer *g, uint64_t key, uint64_t *ret)
{
	uint64_t most = g->records.word_size == 4 ? UINT32_MAX : UINT64_MAX;

	if (!g->found.binary)
		*ret = op_image_address(&g->image->about, key);
	else if (!op_binary_key_address(g->found.binary, g->image->about.kind, g->found.root, key,
					ret))
		return false;
	return *ret <= most - GMON_BIN_BYTES;
}

static bool is_inside(const struct gatherer *g, const struct op_call_address *place)
{
	return place->image_ref->image == g->image;
}

static bool add_sample(struct gatherer *g, const struct op_call_address *place, uint64_t count)
{
	const struct op_function *function = place->steps[0].function->function;
	struct gmon_bin bin = { .count = count, .function = function };

	if (!address_of(g, place->key, &bin.address)) {
		op_increase(&g->unplaced, count);
		return true;
	}
	/*
	 * gprof credits a bin that two functions share to the second, so move a sample in a
	 * function's last byte back by one.
	 */
	if (function && function->size > 1 && place->key == function->start + function->size - 1 &&
	    bin.address)
		bin.address--;
	bin.address -= bin.address % GMON_BIN_BYTES;
	return op_array_push(&g->records.bins, bin);
}

static bool add_arc(struct gatherer *g, const struct op_call_address *caller,
		    const struct op_call_address *callee, uint64_t count)
{
	const struct op_function *function = callee->steps[0].function->function;
	struct gmon_arc arc = { .count = count };

	return !is_inside(g, caller) || !is_inside(g, callee) ||
	       !address_of(g, caller->key, &arc.from) ||
	       !address_of(g, function ? function->start : callee->key, &arc.to) ||
	       op_array_push(&g->records.arcs, arc);
}

static bool count_calls(struct gatherer *g, const struct op_call_stack *stack, uint64_t samples)
{
	const struct op_call_frame *frames = g->job->tree.frames.items;

	for (uint32_t at = stack->frame; frames[at].parent != OP_CALL_NONE;
	     at = frames[at].parent) {
		uint32_t ends[] = { frames[frames[at].parent].place, frames[at].place };
		uint64_t *count = op_dict_add(&g->stack_arcs, ends, sizeof(ends), NULL);

		if (!count)
			return false;
		op_increase(count, samples);
	}
	return true;
}

/*
 * gprof shares a function's time among its callers by their counts. It knows only the time in this
 * binary, so stacks that end elsewhere would skew the shares.
 */
static bool add_stacks(struct gatherer *g, struct op_tally *total)
{
	const struct op_call_tree *tree = &g->job->tree;
	OP_AUTO_FREE struct op_tally *own = calloc(tree->functions.len, sizeof(*own));
	bool ok = own;

	for (size_t i = 0; ok && i < tree->stacks.len; i++) {
		const struct op_call_stack *stack = &tree->stacks.items[i];
		const struct op_call_address *place = op_call_frame_address(tree, stack->frame);

		if (!is_inside(g, place))
			continue;
		op_tally_add(total, stack->tally);
		op_tally_add(&own[place->steps[0].function->index], stack->tally);
	}
	for (size_t i = 0; ok && i < tree->stacks.len; i++) {
		const struct op_call_stack *stack = &tree->stacks.items[i];
		const struct op_call_address *place = op_call_frame_address(tree, stack->frame);

		if (!is_inside(g, place))
			continue;
		const uint64_t samples = export_scale_next(&g->scale, stack->tally);

		if (op_tally_percent(own[place->steps[0].function->index], *total) <
		    g->job->options->threshold)
			op_increase(&g->below_threshold, stack->tally.count);
		else if (samples)
			ok = add_sample(g, place, samples) && count_calls(g, stack, samples);
	}
	return ok;
}

/*
 * Add the caller-callee pairs. If the profile has true call counts, use only those, since they
 * cannot be added to sample counts.
 */
static bool add_arcs(struct gatherer *g)
{
	const struct op_call_tree *tree = &g->job->tree;
	enum op_graph_kind kind = OP_GRAPH_ARC_SAMPLES;
	bool ok = true;

	for (size_t i = 0; i < tree->arcs.len; i++) {
		if (tree->arcs.items[i].kind == OP_GRAPH_ARC_CALLS &&
		    is_inside(g, tree->arcs.items[i].callee))
			kind = OP_GRAPH_ARC_CALLS;
	}
	for (size_t i = 0; ok && i < tree->arcs.len; i++) {
		const struct op_call_arc *arc = &tree->arcs.items[i];

		ok = arc->kind != kind || add_arc(g, arc->caller, arc->callee, arc->tally.count);
	}
	for (size_t i = 0; ok && kind != OP_GRAPH_ARC_CALLS && i < op_dict_len(&g->stack_arcs);
	     i++) {
		const uint64_t *count = op_dict_at(&g->stack_arcs, i);
		uint32_t ends[2];

		memcpy(ends, op_dict_entry_of(count)->key, sizeof(ends));
		ok = add_arc(g, &tree->addresses.items[ends[0]], &tree->addresses.items[ends[1]],
			     *count);
	}
	return ok;
}

static void note_left_out(const struct gatherer *g, uint64_t samples, const char *where)
{
	if (samples)
		op_notify(g->job->options->profile.notices, NULL,
			  "%s of %s samples are left out: they are %s %s",
			  op_format_count(samples).text,
			  op_format_count(g->job->event->total.count).text, where, g->path);
}

static int write_gmon(struct export_job *job, struct op_error *err)
{
	OP_AUTO(gatherer_deinit)
	struct gatherer g = { .job = job, .stack_arcs.value_size = sizeof(uint64_t) };
	struct op_tally total = { 0 };

	OP_TRY(choose_image(&g, err));
	OP_TRY(learn_layout(&g, err));
	g.scale = export_scale_of(job);
	if (!add_stacks(&g, &total) || !add_arcs(&g))
		return op_fail_memory(err);
	note_left_out(&g, job->event->total.count - total.count, "outside");
	note_left_out(&g, g.unplaced, "at no address of");
	note_left_out(&g, g.below_threshold, "below the threshold in");
	if (!g.records.bins.len)
		return op_hint(err, op_fail(err, ENODATA, "no sample of %s is left", g.path),
			       g.below_threshold ? "Lower --threshold." : "Use another format.");
	return gmon_records_write(&g.records, err, &job->out);
}

/* formats.h declares this. */
const struct format gmon_format = { .name = "gmon",
				    .suffixes = (const char *const[]){ ".gmon", "gmon.out", NULL },
				    .has_no_roots = true,
				    .one_event = true,
				    .addresses = true,
				    .binary = true,
				    .write = write_gmon };
