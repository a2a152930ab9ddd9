// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/missing_names.h"

#include "libprofile/model/binaries.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"

/* An image is worth a notice if its nameless samples are this share of all that are shown. */
enum { MIN_PERCENT = 5, MAX_NOTICES = 3 };

struct shortage {
	struct op_profile_image *image; /* for generated code, one of its ranges */
	uint64_t samples;
};

static uint64_t count_nameless(const struct op_bucket *bucket)
{
	const struct op_profile_image *image = bucket->key.image_ref->image;
	uint64_t samples = 0, named_until = 0;

	for (size_t i = 0; i < bucket->addresses.entries.len; i++) {
		const struct op_entry *entry = &bucket->addresses.entries.items[i];

		if (entry->key < named_until)
			continue;
		const struct op_function_span *span =
			op_functions_find(&image->saved, entry->key) ?:
				op_functions_find(&image->found, entry->key);

		if (span)
			named_until = span->end;
		else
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

static void explain(const struct shortage *shortage, double percent,
		    const struct op_profile_options *options)
{
	struct op_profile_image *image = shortage->image;

	if (image->about.kind == OP_IMAGE_ANON)
		op_notify(
			options->notices,
			"If a JIT made it, have that write a perf map: node --perf-basic-prof, java -XX:+DumpPerfMapAtExit, python -X perf.",
			"generated code has no names for %s samples (%.0f%%)",
			op_format_count(shortage->samples).text, percent);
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

		op_increase(&shown, bucket->total.count);
		/* OProfile's data gets its warnings as each file is looked for. */
		if (image->foreign || (!is_generated && !op_image_may_have_file(image)))
			continue;
		struct shortage *shortage =
			&shortages[is_generated ? count - 1 : op_dict_entry_of(image)->index];

		shortage->image = image;
		op_increase(&shortage->samples, count_nameless(bucket));
	}
	op_sort(shortages, count, sizeof(*shortages), compare_shortages);
	for (size_t i = 0; i < count && i < MAX_NOTICES && shortages[i].samples; i++) {
		const double percent = 100 * (double)shortages[i].samples / (double)shown;

		if (percent >= MIN_PERCENT)
			explain(&shortages[i], percent, options);
	}
	return 0;
}
