// SPDX-License-Identifier: GPL-2.0-or-later
#include "opexport/job/sides.h"

#include <inttypes.h>

#include "libcli/messages.h"
#include "libcli/two_profiles.h"
#include "libprofile/compare/compare.h"
#include "libprofile/compare/sides.h"

static int load_side(struct op_report_options *options, enum op_side side, struct op_error *err,
		     struct op_profile **ret)
{
	OP_TRY(op_report_load(options, side, err, ret));
	/* A symbol filter may empty one side, as long as it leaves something on the other. */
	if (!op_profile_was_filtered_by_symbol(*ret))
		OP_TRY(op_profile_require_samples(*ret, &options->specs.sides[side], err));
	if ((*ret)->accounting.shown)
		OP_TRY(op_profile_require_owners(*ret, err));
	op_print_note("The %s profile has %s samples.", op_side_names[side],
		      op_format_count((*ret)->accounting.shown).text);
	op_report_print_caveats(*ret);
	op_report_print_stack_caveats(*ret);
	return 0;
}

/* The sides are compared by weight, and OProfile's TIMER counts ticks where ours has a time. */
static int require_same_units(const struct op_profile *old, const struct op_profile *new,
			      struct op_error *err)
{
	for (size_t i = 0; i < new->classes.len; i++) {
		const struct op_profile_event *event = new->classes.items[i].event;

		if (strcmp(old->classes.items[i].event->about.unit, event->about.unit) != 0)
			return op_hint(err,
				       op_fail(err, EINVAL,
					       "the two profiles count %s in different units",
					       event->about.key),
				       "Compare their shares with opreport.");
	}
	return 0;
}

static void mention_one_sided_stacks(struct op_profile *const sides[OP_SIDES])
{
	const bool old_has = op_profile_has_graph(sides[OP_OLD], OP_GRAPH_STACKS);
	const bool new_has = op_profile_has_graph(sides[OP_NEW], OP_GRAPH_STACKS);

	if (old_has != new_has && sides[old_has ? OP_NEW : OP_OLD]->accounting.shown)
		op_print_note(
			"Only the %s profile has call stacks, so only the functions' own samples compare. Record both with -g.",
			op_side_names[old_has ? OP_OLD : OP_NEW]);
}

int export_load_sides(struct op_report_options *options, struct op_error *err,
		      struct op_profile **old, struct op_profile **new)
{
	OP_TRY(op_blame_side(OP_OLD, load_side(options, OP_OLD, err, old), err));
	OP_TRY(op_blame_side(OP_NEW, load_side(options, OP_NEW, err, new), err));

	struct op_profile *const sides[OP_SIDES] = { *old, *new };

	OP_TRY(op_align_sides(sides, options->profile.notices, err));
	for (int side = 0; side < OP_SIDES; side++) {
		if (!sides[side]->classes.len)
			return op_blame_side(side,
					     op_profile_require_samples(
						     sides[side], &options->specs.sides[side], err),
					     err);
	}
	OP_TRY(op_require_same_events(*old, *new, err));
	OP_TRY(require_same_units(*old, *new, err));
	op_mention_unequal_lengths(*old, *new);
	mention_one_sided_stacks(sides);
	return 0;
}

static bool add_images(struct op_pairing *pairing, const struct op_call_tree *tree,
		       enum op_side side)
{
	bool added = true;

	for (size_t i = 0; added && i < tree->roots.len; i++)
		added = op_pairing_add(pairing, tree->roots.items[i].app, side);
	for (size_t i = 0; added && i < tree->functions.len; i++)
		added = op_pairing_add(pairing, tree->functions.items[i]->image_ref, side);
	return added;
}

int export_pair_images(struct export_job *job, struct op_error *err)
{
	if (!add_images(&job->pairing, &job->old->tree, OP_OLD) ||
	    !add_images(&job->pairing, &job->tree, OP_NEW) || !op_pairing_finish(&job->pairing))
		return op_fail_memory(err);
	return 0;
}

const struct op_profile_event *export_old_event(const struct export_job *job,
						const struct op_profile_event *event)
{
	for (size_t i = 0; job->old && i < job->profile->classes.len; i++) {
		if (job->profile->classes.items[i].event == event)
			return job->old->profile->classes.items[i].event;
	}
	return NULL;
}

const struct op_image_ref *export_shared_image(const struct export_job *job,
					       const struct op_image_ref *image_ref)
{
	return job->old ? op_pairing_find(&job->pairing, image_ref) : image_ref;
}

/* The label of @unnamed, or of all the image's nameless code if that is NULL. */
static const char *label_by_image(const struct op_image_ref *image_ref,
				  const struct op_function *unnamed, struct op_dict *strings)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer label = { 0 };
	const char *name = op_base_name(image_ref->path);

	if (unnamed)
		op_buffer_printf(&label, "%s+0x%" PRIx64, name,
				 op_image_address(&image_ref->image->about, unnamed->start));
	else
		op_buffer_printf(&label, name[0] == '[' ? "%s" : "[%s]", name);
	const char *text = op_buffer_text(&label);

	return label.failed ? NULL : op_dict_intern(strings, text);
}

const char *export_shared_label(const struct export_job *job,
				const struct op_call_function *function, struct op_dict *strings)
{
	const struct op_image_ref *image_ref = export_shared_image(job, function->image_ref);
	const struct op_function *real = function->function;

	if (!job->old)
		return op_dict_intern(strings, function->label);
	/* In another build an address means other code, so all nameless code is one function. */
	if (!real || (real->unnamed && !op_pairing_has_same_ranges(image_ref)))
		return label_by_image(image_ref, NULL, strings);
	/* An unnamed function's own label depends on its side's other images. */
	if (real->unnamed)
		return label_by_image(image_ref, real, strings);
	/* The old build is often gone, and then only the new side knows of folded functions. */
	if (real->name_without_dwarf)
		return op_dict_intern(strings,
				      op_demangle(real->name_without_dwarf,
						  job->options->profile.demangle, &strings->arena));
	return op_dict_intern(strings, function->label);
}

const char *export_shared_owner(const struct export_job *job, const struct op_owner *owner)
{
	return job->old ? owner->name : owner->label;
}
