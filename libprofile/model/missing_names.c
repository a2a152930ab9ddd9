// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/missing_names.h"

#include "libprofile/model/binaries.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"

/* An image is worth a notice if its nameless samples are this share of all that are shown. */
enum { MIN_PERCENT = 5, MAX_NOTICES = 3 };
/* Likewise for the functions that an interpreter calls on behalf of the user's. */
enum { MIN_HELPER_PERCENT = 20 };

struct shortage {
	struct op_profile_image *image; /* for generated code, one of its ranges */
	uint64_t samples;
	uint64_t by_runtime[OP_RUNTIME_COUNT]; /* of generated code */
};

static uint64_t count_nameless(const struct op_bucket *bucket)
{
	const struct op_profile_image *image = bucket->key.image_ref->image;
	uint64_t samples = 0, until = 0;
	bool named = false;

	for (size_t i = 0; i < bucket->addresses.entries.len; i++) {
		const struct op_entry *entry = &bucket->addresses.entries.items[i];

		if (entry->key >= until) {
			until = UINT64_MAX;
			named = op_functions_find_run(&image->saved, entry->key, &until) ||
				op_functions_find_run(&image->found, entry->key, &until);
		}
		if (!named)
			op_increase(&samples, entry->count);
	}
	return samples;
}

static int compare_shortages(const void *left, const void *right)
{
	const struct shortage *a = left, *b = right;

	return OP_COMPARE(b->samples, a->samples) ?:
		       a->samples ? strcmp(a->image->image_ref->path, b->image->image_ref->path) :
				    0;
}

static bool is_from_a_package(const char *path)
{
	return (op_skip_prefix(path, "/usr/") && !op_skip_prefix(path, "/usr/local/")) ||
	       op_skip_prefix(path, "/lib") || op_skip_prefix(path, "/bin/") ||
	       op_skip_prefix(path, "/sbin/");
}

/* The advice leaves out the ways that cannot work for this image, or that were tried already. */
static void explain_stripped(const struct shortage *shortage, double percent,
			     const struct op_profile_options *options)
{
	const struct op_profile_image *image = shortage->image;
	const char *servers = getenv("DEBUGINFOD_URLS"), *path = image->image_ref->path;
	const bool is_packaged = is_from_a_package(path);
	const bool servers_may_help = is_packaged && !(servers && *servers) &&
				      op_id_of_build(&image->about.id).kind == OP_ID_BUILD_ID;
	const bool was_searched =
		options->finder && op_finder_has_given_directories(options->finder);
	OP_AUTO(op_buffer_deinit) struct op_buffer hint = { 0 };

	if (is_packaged)
		op_buffer_printf(&hint, "Install its dbgsym or debuginfo package%s, or put",
				 servers_may_help ? ", set DEBUGINFOD_URLS" : "");
	op_buffer_printf(&hint, "%s its unstripped build or debug file %s.",
			 is_packaged ? "" : "Put",
			 was_searched ? "in the directories given, which have neither" :
					"under --root or --image-path");
	op_notify(options->notices, op_buffer_text(&hint),
		  "%s has no symbols for %s samples (%.0f%%)", path,
		  op_format_count(shortage->samples).text, percent);
}

/* ---- Language runtimes ---- */

static const struct op_profile_image *runtime_image(const struct op_profile *profile,
						    enum op_runtime_id id)
{
	const struct op_image image = op_runtime_image(op_runtime_words[id].image);

	return op_dict_find(&profile->images, &image.id, sizeof(image.id));
}

/* The advice for a runtime's nameless samples follows from why the recorder left them so. */
static struct op_error advice_for(const struct op_profile *profile, enum op_runtime_id id)
{
	const struct op_left_native *left = &profile->left_native[id];
	const struct op_runtime_words *words = &op_runtime_words[id];
	struct op_error advice;

	if (left->forbidden > left->unsupported)
		op_error_set_hint(&advice, "Record with sudo, or %s.", words->other_way);
	else if (left->unsupported)
		op_error_set_hint(&advice, "The recorder could not read this runtime, so %s.",
				  words->other_way);
	else if (runtime_image(profile, id))
		op_error_set_hint(
			&advice,
			"That code is no function, or may have been replaced before it was read. For more names, %s.",
			words->other_way);
	else
		op_error_set_hint(&advice, "Record with --runtimes=%s%s, or %s.", words->name,
				  id == OP_RUNTIME_JAVA ? "" : " as root", words->other_way);
	return advice;
}

static void count_by_runtime(struct shortage *shortage, const struct op_bucket *bucket,
			     uint64_t samples)
{
	const char *program = op_base_name(bucket->key.app->path);

	if (!strcmp(program, "java") || !strcmp(program, "javac"))
		op_increase(&shortage->by_runtime[OP_RUNTIME_JAVA], samples);
	else if (!strcmp(program, "node") || !strcmp(program, "nodejs"))
		op_increase(&shortage->by_runtime[OP_RUNTIME_NODE], samples);
}

static void explain_generated(const struct op_profile *profile, const struct shortage *shortage,
			      double percent, const struct op_notices *notices)
{
	struct op_error advice = {
		.hint = "If a JIT made it, have that write a perf map: node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf."
	};

	for (enum op_runtime_id id = 0; id < OP_RUNTIME_COUNT; id++) {
		if (shortage->by_runtime[id] > shortage->samples / 2)
			advice = advice_for(profile, id);
	}
	op_notify(notices, advice.hint, "generated code has no names for %s samples (%.0f%%)",
		  op_format_count(shortage->samples).text, percent);
}

static bool has_python_trampolines(const struct op_profile *profile)
{
	for (size_t i = 0; i < op_dict_len(&profile->images); i++) {
		const struct op_profile_image *image = op_dict_at(&profile->images, i);

		for (size_t j = 0; image->about.kind == OP_IMAGE_ANON && j < image->saved.all.len;
		     j++) {
			if (op_skip_prefix(image->saved.all.items[j].name, "py::"))
				return true;
		}
	}
	return false;
}

static uint64_t count_in_interpreter(const struct op_profile *profile)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->buckets.len; i++) {
		const struct op_bucket *bucket = profile->buckets.items[i];
		const struct op_image_ref *image_ref = bucket->key.image_ref;

		if (!image_ref->image->foreign && !bucket->key.event->is_counted &&
		    op_is_python_file(image_ref->path))
			op_increase(&samples, bucket->total.count);
	}
	return samples;
}

/* An interpreter's samples may all have names, but those are not the user's functions. */
static void explain_python(const struct op_profile *profile, uint64_t shown,
			   const struct op_profile_options *options)
{
	const struct op_left_native *left = &profile->left_native[OP_RUNTIME_PYTHON];
	const uint64_t in_interpreter = count_in_interpreter(profile);
	uint64_t unread = in_interpreter;

	if (!in_interpreter || options->frames == OP_FRAMES_NATIVE)
		return;
	if (runtime_image(profile, OP_RUNTIME_PYTHON))
		unread = OP_MIN(unread, op_add_saturating(left->forbidden, left->unsupported));
	const double unread_percent = 100 * (double)unread / (double)shown;
	const double helper_percent = 100 * (double)(in_interpreter - unread) / (double)shown;

	if (unread_percent >= MIN_PERCENT && !has_python_trampolines(profile))
		op_notify(
			options->notices, advice_for(profile, OP_RUNTIME_PYTHON).hint,
			"Python functions are not shown for %s samples (%.0f%%) in the interpreter",
			op_format_count(unread).text, unread_percent);
	if (helper_percent >= MIN_HELPER_PERCENT && options->frames == OP_FRAMES_ALL)
		op_notify(
			options->notices,
			"--frames=runtime charges them to the Python functions that they worked for.",
			"%s samples (%.0f%%) are in the interpreter's own functions",
			op_format_count(in_interpreter - unread).text, helper_percent);
}

/* ---- All images ---- */

static void explain(const struct op_profile *profile, const struct shortage *shortage,
		    double percent, const struct op_profile_options *options)
{
	struct op_profile_image *image = shortage->image;

	/* With --frames=native, generated code is shown without names on purpose. */
	if (image->about.kind == OP_IMAGE_ANON && options->frames == OP_FRAMES_NATIVE)
		return;
	if (image->about.kind == OP_IMAGE_ANON)
		explain_generated(profile, shortage, percent, options->notices);
	else if (image->failed_search && !image->has_saved_names)
		op_image_report_missing(image, image->failed_search, shortage->samples, "names",
					options->notices);
	else
		explain_stripped(shortage, percent, options);
}

int op_profile_explain_missing_names(struct op_profile *profile,
				     const struct op_profile_options *options, struct op_error *err)
{
	/* There is one for each image, and a last one for all generated code together. */
	const size_t count = op_dict_len(&profile->images) + 1;
	OP_AUTO_FREE struct shortage *shortages = calloc(count, sizeof(*shortages));
	uint64_t shown = 0;

	if (!shortages)
		return op_fail_memory(err);
	for (size_t i = 0; i < profile->buckets.len; i++) {
		const struct op_bucket *bucket = profile->buckets.items[i];
		struct op_profile_image *image = bucket->key.image_ref->image;
		const bool is_generated = image->about.kind == OP_IMAGE_ANON;

		if (bucket->key.event->is_counted)
			continue;
		op_increase(&shown, bucket->total.count);
		/* OProfile's data gets its warnings as each file is looked for. */
		if (image->foreign || (!is_generated && !op_image_may_have_file(image)))
			continue;
		struct shortage *shortage =
			&shortages[is_generated ? count - 1 : op_dict_entry_of(image)->index];

		const uint64_t nameless = count_nameless(bucket);

		shortage->image = image;
		op_increase(&shortage->samples, nameless);
		if (is_generated)
			count_by_runtime(shortage, bucket, nameless);
	}
	op_sort(shortages, count, sizeof(*shortages), compare_shortages);
	for (size_t i = 0; i < count && i < MAX_NOTICES && shortages[i].samples; i++) {
		const double percent = 100 * (double)shortages[i].samples / (double)shown;

		if (percent >= MIN_PERCENT)
			explain(profile, &shortages[i], percent, options);
	}
	explain_python(profile, shown, options);
	return 0;
}
