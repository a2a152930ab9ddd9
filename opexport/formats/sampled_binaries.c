// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/formats/sampled_binaries.h"

#include <stdio.h>

#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "libutil/text.h"

/* With a tenth of this, a program the size of Lua's interpreter loses half of its gain. */
enum { ENOUGH_SAMPLES = 20000 };

void sampled_binaries_deinit(sampled_binaries *binaries)
{
	for (size_t i = 0; i < binaries->len; i++) {
		op_key_counts_deinit(&binaries->items[i].keys);
		op_array_deinit(&binaries->items[i].calls);
	}
	op_array_deinit(binaries);
}

static const char *name_of(const struct sampled_binary *binary)
{
	return op_base_name(binary->image_ref->path);
}

bool sampled_binaries_are_namesakes(const struct sampled_binary *a, const struct sampled_binary *b)
{
	return !strcmp(name_of(a), name_of(b));
}

struct binary_label sampled_binary_label(const struct sampled_binary *binary)
{
	const struct op_image_ref *image_ref = binary->image_ref;
	struct binary_label label;

	if (image_ref->collides)
		snprintf(label.text, sizeof(label.text), "%s (build %.8s)", image_ref->path,
			 op_image_ref_tag(image_ref).text);
	else
		snprintf(label.text, sizeof(label.text), "%s", image_ref->path);
	return label;
}

static bool add_call(const struct op_call_tree *tree, uint32_t frame, uint64_t count,
		     struct sampled_binary *binary)
{
	const uint32_t parent = tree->frames.items[frame].parent;

	if (parent == OP_CALL_NONE)
		return true;
	const struct op_call_address *caller = op_call_frame_address(tree, parent);
	const struct sampled_call call = { caller->key, op_call_frame_address(tree, frame)->key,
					   count };

	return caller->image_ref->image != binary->image_ref->image ||
	       op_array_push(&binary->calls, call);
}

static bool add_samples(const struct export_job *job, sampled_binaries *binaries)
{
	/* This maps an image's number to its place in @binaries, plus one. */
	OP_AUTO_FREE size_t *places = calloc(op_dict_len(&job->profile->images), sizeof(*places));
	struct export_scale scale = export_scale_of(job);

	for (size_t i = 0; places && i < job->tree.stacks.len; i++) {
		const struct op_call_stack *stack = &job->tree.stacks.items[i];
		const struct op_call_address *leaf =
			op_call_frame_address(&job->tree, stack->frame);
		const struct op_profile_image *image = leaf->image_ref->image;
		const struct op_tally tally = { .count = export_scale_next(&scale, stack->tally) };
		size_t *place = &places[op_dict_entry_of(image)->index];

		if (image->about.kind != OP_IMAGE_FILE || !op_image_may_have_file(image) ||
		    !tally.count)
			continue;
		if (!*place) {
			if (!op_array_push(binaries,
					   (struct sampled_binary){ .image_ref = leaf->image_ref }))
				return false;
			*place = binaries->len;
		}
		struct sampled_binary *binary = &binaries->items[*place - 1];

		binary->is_program |= image == stack->bucket->key.app->image;
		op_increase(&binary->samples, tally.count);
		if (!op_key_counts_add(&binary->keys, leaf->key, tally) ||
		    !add_call(&job->tree, stack->frame, tally.count, binary))
			return false;
	}
	for (size_t i = 0; i < binaries->len; i++) {
		if (!op_key_counts_merge_pending(&binaries->items[i].keys))
			return false;
	}
	return places;
}

static int compare_binaries(const void *left, const void *right)
{
	const struct sampled_binary *a = left, *b = right;

	return OP_COMPARE(b->is_program, a->is_program)	  ?:
		       OP_COMPARE(b->samples, a->samples) ?:
		       strcmp(a->image_ref->path, b->image_ref->path);
}

int sampled_binaries_list(const struct export_job *job, struct op_error *err,
			  sampled_binaries *binaries)
{
	if (job->event->is_counted)
		return op_hint(
			err,
			op_fail(err, EINVAL,
				"this format needs addresses, and the imported counts of %s have none",
				job->event->about.key),
			"Record the program with operf, and export those samples.");
	if (!add_samples(job, binaries))
		return op_fail_memory(err);
	if (!binaries->len)
		return op_hint(err, op_fail(err, ENODATA, "no sample is in a program or a library"),
			       "This format cannot describe the kernel or generated code.");
	op_array_sort(binaries, compare_binaries);
	const struct sampled_binary *busiest = &binaries->items[0];

	for (size_t i = 1; i < binaries->len && binaries->items[i].is_program; i++) {
		if (!sampled_binaries_are_namesakes(busiest, &binaries->items[i]))
			return op_hint(
				err,
				op_fail(err, EINVAL,
					"this format is for one program, but several have samples, such as %s and %s",
					busiest->image_ref->path,
					binaries->items[i].image_ref->path),
				"Select one, as with program:%s.", name_of(busiest));
	}
	return 0;
}

/* A key that is at no address still counts, as code that has no symbol. */
static uint64_t address_of(const struct op_found_image *found, uint64_t key)
{
	uint64_t address;

	return op_binary_key_address(found->binary, OP_IMAGE_FILE, found->root, key, &address) ?
		       address :
		       UINT64_MAX;
}

int sampled_code_open(const struct export_job *job, const struct sampled_binary *binary,
		      struct op_error *err, struct sampled_code *code)
{
	const struct op_found_image *found = &code->found;

	OP_TRY(op_image_find(job->options->profile.finder, binary->image_ref->image, err,
			     &code->found));
	if (found->status != OP_FIND_FOUND)
		return op_hint(err,
			       op_fail(err, ENOENT, "cannot find the build of %s that was profiled",
				       sampled_binary_label(binary).text),
			       "Point --root or --image-path at that build.");
	for (size_t i = 0; i < binary->keys.entries.len; i++) {
		const struct op_entry *entry = &binary->keys.entries.items[i];

		if (!op_key_counts_add(&code->addresses, address_of(found, entry->key),
				       op_entry_tally(entry)))
			return op_fail_memory(err);
	}
	for (size_t i = 0; i < binary->calls.len; i++) {
		struct sampled_call call = binary->calls.items[i];

		call.caller = address_of(found, call.caller);
		call.callee = address_of(found, call.callee);
		if (!op_array_push(&code->calls, call))
			return op_fail_memory(err);
	}
	if (!op_key_counts_merge_pending(&code->addresses))
		return op_fail_memory(err);
	return op_code_view_init(&code->view, found->binary, found->root, err);
}

void sampled_code_deinit(struct sampled_code *code)
{
	op_code_view_deinit(&code->view);
	op_key_counts_deinit(&code->addresses);
	op_array_deinit(&code->calls);
	op_found_image_deinit(&code->found);
	*code = (struct sampled_code){ 0 };
}

bool sampled_code_next(struct sampled_code *code, struct sampled_function *ret)
{
	const size_t left = code->addresses.entries.len - code->next;

	if (!left)
		return false;
	const struct op_entry *entries = &code->addresses.entries.items[code->next];
	const struct op_code_mark *symbol = op_code_view_symbol(&code->view, entries[0].key);
	size_t len = 1;

	while (len < left && op_code_view_symbol(&code->view, entries[len].key) == symbol)
		len++;
	code->next += len;
	*ret = (struct sampled_function){ symbol, entries, len,
					  op_entries_tally(entries, len).count };
	return true;
}

/* Does the event come about as often as instructions run? */
static bool follows_execution(const struct op_profile_event *event)
{
	static const char *const names[] = { "TIMER",	     "CYCLES",		 "INSTRUCTIONS",
					     "INST_RETIRED", "CPU_CLK_UNHALTED", "CPU_CYCLES",
					     "SAMPLES" };

	for (size_t i = 0; i < OP_COUNT_OF(names); i++) {
		if (!strcmp(event->about.name, names[i]))
			return true;
	}
	return false;
}

void warn_of_weak_profile(const struct export_job *job, uint64_t samples)
{
	const struct op_notices *notices = job->options->profile.notices;

	if (!follows_execution(job->event))
		op_notify(notices, "Use samples of TIMER, CYCLES or INSTRUCTIONS.",
			  "%s may not show how often code runs, and so may mislead the optimiser",
			  job->event->about.key);
	if (samples < ENOUGH_SAMPLES)
		op_notify(
			notices,
			"Record for longer or at a higher frequency, or select more time or hosts.",
			"too few samples to help much: the profile has %s, and should have %s or more",
			op_format_count(samples).text, op_format_count(ENOUGH_SAMPLES).text);
}
