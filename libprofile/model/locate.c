// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/model/locate.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "libimage/symbols/names.h"
#include "libprofile/model/binaries.h"
#include "libprofile/model/sites.h"

/* Every job opens the image's DWARF anew, so an image is split into jobs no smaller than this. */
enum { MIN_LOCATIONS_PER_JOB = 20000 };

/* A job looks up consecutive locations of one image, sorted by key, on a single thread. */
struct job {
	struct op_profile_image *image;
	struct op_location **locations;
	size_t count;
	struct op_found_image found;
	struct op_dict strings; /* holds the results' strings until collect() copies them */
	int result;
	bool unreadable; /* some debug information could not be read, and `err` says why */
	struct op_error err;
};

struct work {
	const struct op_locate_options *options;
	const op_locations *wanted;
	OP_ARRAY(struct job) jobs;
	atomic_size_t next_job;
};

static void work_deinit(struct work *work)
{
	for (size_t i = 0; i < work->jobs.len; i++) {
		op_found_image_deinit(&work->jobs.items[i].found);
		op_dict_deinit(&work->jobs.items[i].strings);
	}
	op_array_deinit(&work->jobs);
}

static bool intern(struct op_dict *strings, const char **text)
{
	return !*text || (*text = op_dict_intern(strings, *text));
}

/* Copy @location's strings and inlined calls into @strings, and make it point to the copies. */
static bool copy_results(struct op_dict *strings, struct op_location *location)
{
	size_t count = location->inlined.len;
	struct op_inlined_call *calls = NULL;
	bool kept = intern(strings, &location->source.file);

	if (count) {
		calls = op_arena_copy(&strings->arena, location->inlined.items,
				      count * sizeof(*calls));
		kept = kept && calls;
	}
	for (size_t i = 0; kept && i < count; i++)
		kept = intern(strings, &calls[i].function) && intern(strings, &calls[i].site.file);
	location->inlined = (struct op_inlined_calls){ calls, kept ? count : 0 };
	if (!kept)
		location->source.file = NULL;
	return kept;
}

static int fill_in(const struct op_locate_options *options, struct job *job, struct op_lines *lines,
		   uint64_t address, struct op_source_line innermost, struct op_location *location)
{
	const struct op_inlined_calls *calls = &location->inlined;
	const struct op_function *function = op_image_function(job->image, location->key);
	const enum op_folding folding = function ? function->folding : OP_NOT_FOLDED;
	/* A function may start with inlined code, and folded ones may inline different code. */
	const bool own_line = location->starts_function || folding != OP_NOT_FOLDED;

	if (folding == OP_FOLDED)
		return 0;
	if (options->inlined || own_line)
		OP_TRY(op_lines_inlined(lines, address, &job->err, &location->inlined));
	if (own_line && calls->len && calls->items[0].site.file)
		location->source = calls->items[0].site;
	else if (innermost.file)
		location->source = innermost;
	if (folding != OP_NOT_FOLDED)
		location->inlined.len = 0;
	return copy_results(&job->strings, location) ? 0 : op_fail_memory(&job->err);
}

static int look_up(const struct op_locate_options *options, struct job *job, struct op_lines *lines)
{
	OP_AUTO_FREE uint64_t *wanted = calloc(job->count, sizeof(*wanted));
	OP_AUTO_FREE uint64_t *addresses = calloc(job->count, sizeof(*addresses));
	OP_AUTO_FREE struct op_source_line *found = calloc(job->count, sizeof(*found));
	size_t count = 0;

	if (!wanted || !addresses || !found)
		return op_fail_memory(&job->err);
	for (size_t i = 0; i < job->count; i++) {
		if (op_binary_key_address(job->found.binary, job->image->about.kind,
					  job->found.root, job->locations[i]->key, &wanted[i]))
			addresses[count++] = wanted[i];
		else
			wanted[i] = UINT64_MAX;
	}
	count = op_sort_unique_u64(addresses, count);
	if (options->lines)
		OP_TRY(op_lines_find(lines, addresses, count, &job->err, found));
	for (size_t i = 0; i < job->count; i++) {
		size_t at = op_lower_bound_u64(addresses, count, wanted[i]);

		if (at == count)
			continue;
		OP_TRY(fill_in(options, job, lines, wanted[i], found[at], job->locations[i]));
	}
	return 0;
}

static int run_job(const struct op_locate_options *options, struct job *job)
{
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;

	OP_TRY(op_image_find(options->finder, job->image, &job->err, &job->found));
	if (job->found.status != OP_FIND_FOUND)
		return 0;
	OP_TRY(op_lines_open(job->found.binary, job->found.root, &job->err, &lines));
	OP_TRY(look_up(options, job, lines));
	const struct op_error *problem = op_lines_problem(lines);

	job->unreadable = problem != NULL;
	if (problem)
		job->err = *problem;
	return 0;
}

static void *run_jobs(void *context)
{
	struct work *work = context;

	for (size_t i; (i = atomic_fetch_add(&work->next_job, 1)) < work->jobs.len;) {
		struct job *job = &work->jobs.items[i];

		job->result = run_job(work->options, job);
		/*
		 * Close the binary now: a profile may have more images than we may have open files.
		 */
		op_binary_close(OP_TAKE(job->found.binary));
	}
	return NULL;
}

static int compare_locations(const void *left, const void *right)
{
	const struct op_location *a = *(struct op_location *const *)left;
	const struct op_location *b = *(struct op_location *const *)right;

	return OP_COMPARE(op_dict_entry_of(a->image)->index, op_dict_entry_of(b->image)->index) ?:
		       OP_COMPARE(a->key, b->key);
}

static int compare_larger_first(const void *a, const void *b)
{
	return OP_COMPARE(((const struct job *)b)->count, ((const struct job *)a)->count);
}

static bool plan_jobs(struct work *work, size_t cores)
{
	size_t job_size = OP_MAX(work->wanted->len / cores + 1, (size_t)MIN_LOCATIONS_PER_JOB);
	struct job *job = NULL;

	for (size_t i = 0; i < work->wanted->len; i++) {
		struct op_location **next = &work->wanted->items[i];

		if (!op_image_may_have_file((*next)->image) ||
		    op_image_site((*next)->image, (*next)->key))
			continue;
		if (!job || job->image != (*next)->image ||
		    (job->count >= job_size && next[-1]->key != (*next)->key)) {
			if (!op_array_push(&work->jobs, (struct job){ .image = (*next)->image,
								      .locations = next }))
				return false;
			job = &work->jobs.items[work->jobs.len - 1];
		}
		job->count++;
	}
	op_array_sort(&work->jobs, compare_larger_first);
	return true;
}

static size_t count_cores(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
}

/* The calling thread runs jobs too, so all of them finish even if no thread can be started. */
static void run_on_cores(struct work *work, size_t cores)
{
	OP_AUTO_FREE pthread_t *threads = calloc(cores, sizeof(*threads));
	size_t started = 0;

	while (threads && started + 1 < OP_MIN(cores, work->jobs.len) &&
	       !pthread_create(&threads[started], NULL, run_jobs, work))
		started++;
	run_jobs(work);
	while (started)
		pthread_join(threads[--started], NULL);
}

/* Return a new array of each image's sample count, by its index, or NULL without memory. */
static uint64_t *count_samples(const struct op_profile *profile)
{
	uint64_t *samples = calloc(op_dict_len(&profile->images) + 1, sizeof(*samples));

	for (size_t i = 0; samples && i < profile->buckets.len; i++) {
		const struct op_bucket *bucket = profile->buckets.items[i];

		if (!bucket->key.event->is_counted)
			op_increase(&samples[op_dict_entry_of(bucket->key.image_ref->image)->index],
				    bucket->total.count);
	}
	return samples;
}

static bool collect(const struct job *job, const uint64_t *samples,
		    const struct op_locate_options *options)
{
	bool complete = job->result != -ENOMEM;

	for (size_t i = 0; i < job->count; i++)
		complete &= copy_results(options->strings, job->locations[i]);
	if (job->result < 0)
		op_notify(options->notices,
			  options->lines ? "Its rows have no source lines." :
					   "Its inlined calls are not shown.",
			  "%s", job->err.message);
	else if (options->lines && !options->lines_are_optional &&
		 job->found.status != OP_FIND_FOUND)
		op_image_report_missing(job->image, &job->found,
					samples[op_dict_entry_of(job->image)->index],
					"source lines", options->notices);
	if (job->unreadable && !job->image->reported_unreadable) {
		op_notify(options->notices, job->err.hint, "%s", job->err.message);
		job->image->reported_unreadable = true;
	}
	return complete;
}

/* A runtime's frame has its line in its key, and its file in its function's name. */
static bool locate_runtime_frames(const op_locations *wanted, struct op_dict *strings)
{
	for (size_t i = 0; i < wanted->len; i++) {
		struct op_location *at = wanted->items[i];
		const struct op_function *function = at->image->about.kind == OP_IMAGE_RUNTIME ?
							     op_image_function(at->image, at->key) :
							     NULL;
		const struct op_runtime_function *parts = function ? function->in_runtime : NULL;

		if (!parts || !parts->file[0])
			continue;
		at->source =
			(struct op_source_line){ parts->file, at->starts_function ?
								      parts->first_line :
								      op_runtime_line(at->key) };
		if (!intern(strings, &at->source.file))
			return false;
	}
	return true;
}

static int locate_code(const struct op_profile *profile, op_locations *wanted,
		       const struct op_locate_options *options, struct op_error *err)
{
	OP_AUTO(work_deinit) struct work work = { .options = options, .wanted = wanted };
	size_t cores = count_cores();
	bool complete = true;

	if (options->lines && !locate_runtime_frames(wanted, options->strings))
		return op_fail_memory(err);
	if (!options->finder || (!options->lines && !options->inlined))
		return 0;
	OP_AUTO_FREE uint64_t *samples = count_samples(profile);

	op_array_sort(wanted, compare_locations);
	if (!samples || !plan_jobs(&work, cores))
		return op_fail_memory(err);
	run_on_cores(&work, cores);
	for (size_t i = 0; i < work.jobs.len; i++)
		complete &= collect(&work.jobs.items[i], samples, options);
	return complete ? 0 : op_fail_memory(err);
}

int op_locate(const struct op_profile *profile, op_locations *wanted,
	      const struct op_locate_options *options, struct op_error *err)
{
	OP_TRY(locate_code(profile, wanted, options, err));
	if (options->lines && op_profile_has_counts(profile) &&
	    !op_locate_sites(wanted, options->strings))
		return op_fail_memory(err);
	return 0;
}
