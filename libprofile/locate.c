// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines for a table's rows. Each distinct address is looked up once, on some core. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "libprofile/binaries.h"
#include "libprofile/table.h"

/* Opening an image's DWARF twice only pays when there is this much to share out. */
enum { LEAST_ROWS_TO_SPLIT = 20000 };

/* A stretch of one image's rows, sorted by key. One thread owns it. */
struct job {
	struct op_profile_image *image;
	struct op_row **rows;
	size_t row_count;
	struct op_found_image found;
	struct op_dict files; /* the rows point here until the job is collected */
	int result;
	struct op_error err;
};

struct work {
	struct op_finder *finder;
	op_rows rows;
	OP_ARRAY(struct job) jobs;
	atomic_size_t next_job;
};

static void work_deinit(struct work *work)
{
	for (size_t i = 0; i < work->jobs.len; i++) {
		op_found_image_deinit(&work->jobs.items[i].found);
		op_dict_deinit(&work->jobs.items[i].files);
	}
	op_array_deinit(&work->jobs);
	op_array_deinit(&work->rows);
}

static int look_up(struct job *job, struct op_lines *lines)
{
	OP_AUTO_FREE uint64_t *wanted = calloc(job->row_count, sizeof(*wanted));
	OP_AUTO_FREE uint64_t *addresses = calloc(job->row_count, sizeof(*addresses));
	OP_AUTO_FREE struct op_source_line *found = calloc(job->row_count, sizeof(*found));
	size_t count = 0;

	if (!wanted || !addresses || !found)
		return op_fail_memory(&job->err);
	for (size_t i = 0; i < job->row_count; i++) {
		if (op_binary_key_address(job->found.binary, job->image->about.kind,
					  job->found.root, job->rows[i]->key, &wanted[i]))
			addresses[count++] = wanted[i];
		else
			wanted[i] = UINT64_MAX;
	}
	count = op_sort_unique_u64(addresses, count);
	OP_TRY(op_lines_find(lines, addresses, count, &job->err, found));
	for (size_t i = 0; i < job->row_count; i++) {
		size_t at = op_lower_bound_u64(addresses, count, wanted[i]);

		if (at == count || !found[at].file)
			continue;
		const char *file = op_dict_intern(&job->files, found[at].file);

		if (!file)
			return op_fail_memory(&job->err);
		job->rows[i]->source = (struct op_source_line){ file, found[at].line };
	}
	return 0;
}

static int run_job(struct op_finder *finder, struct job *job)
{
	OP_AUTO(op_lines_close_at) struct op_lines *lines = NULL;

	OP_TRY(op_image_find(finder, job->image, &job->err, &job->found));
	if (job->found.status != OP_FIND_FOUND)
		return 0;
	OP_TRY(op_lines_open(job->found.binary, job->found.root, &job->err, &lines));
	return look_up(job, lines);
}

static void *run_jobs(void *context)
{
	struct work *work = context;

	for (size_t i; (i = atomic_fetch_add(&work->next_job, 1)) < work->jobs.len;) {
		struct job *job = &work->jobs.items[i];

		job->result = run_job(work->finder, job);
		/* A profile may have more images than a process may have open files. */
		op_binary_close(OP_TAKE(job->found.binary));
	}
	return NULL;
}

static int compare_places(const void *left, const void *right)
{
	const struct op_row *a = *(struct op_row *const *)left, *b = *(struct op_row *const *)right;

	return OP_COMPARE(op_dict_entry_of(a->object->image)->index,
			  op_dict_entry_of(b->object->image)->index) ?:
		       OP_COMPARE(a->key, b->key);
}

static bool gather_rows(const struct op_table *table, op_rows *rows)
{
	for (size_t i = 0; i < table->rows.len; i++) {
		struct op_row *row = table->rows.items[i];

		if (!op_image_may_have_file(row->object->image))
			continue;
		if (row->function && !op_array_push(rows, row))
			return false;
		for (size_t j = 0; j < row->children.len; j++) {
			if (!op_array_push(rows, row->children.items[j]))
				return false;
		}
	}
	op_array_sort(rows, compare_places);
	return true;
}

static int compare_larger_first(const void *a, const void *b)
{
	return OP_COMPARE(((const struct job *)b)->row_count, ((const struct job *)a)->row_count);
}

static bool plan_jobs(struct work *work, size_t cores)
{
	size_t most = OP_MAX(work->rows.len / cores + 1, (size_t)LEAST_ROWS_TO_SPLIT);
	struct job *job = NULL;

	for (size_t i = 0; i < work->rows.len; i++) {
		struct op_row **row = &work->rows.items[i];

		if (!job || job->image != (*row)->object->image ||
		    (job->row_count >= most && row[-1]->key != (*row)->key)) {
			if (!op_array_push(
				    &work->jobs,
				    (struct job){ .image = (*row)->object->image, .rows = row }))
				return false;
			job = &work->jobs.items[work->jobs.len - 1];
		}
		job->row_count++;
	}
	op_array_sort(&work->jobs, compare_larger_first);
	return true;
}

static size_t count_cores(void)
{
	cpu_set_t allowed;

	return sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
}

/* This thread works too, so it all gets done even if no other can be started. */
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

static uint64_t samples_in(const struct op_profile *profile, const struct op_profile_image *image)
{
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->buckets.len; i++) {
		if (profile->buckets.items[i]->key.object->image == image)
			op_increase(&samples, profile->buckets.items[i]->total.count);
	}
	return samples;
}

static bool collect(struct op_table *table, const struct job *job, const struct op_notices *notices)
{
	bool complete = job->result != -ENOMEM;

	for (size_t i = 0; i < job->row_count; i++) {
		struct op_source_line *source = &job->rows[i]->source;

		if (source->file && !(source->file = op_dict_intern(&table->files, source->file)))
			complete = false;
	}
	if (job->result < 0)
		op_notify(notices, "Its rows have no source lines.", "%s", job->err.message);
	else if (job->found.status != OP_FIND_FOUND)
		op_image_report_missing(job->image, &job->found,
					samples_in(table->profile, job->image), "source lines",
					notices);
	return complete;
}

int op_table_locate(struct op_table *table, struct op_finder *finder,
		    const struct op_notices *notices, struct op_error *err)
{
	OP_AUTO(work_deinit) struct work work = { .finder = finder };
	size_t cores = count_cores();
	bool complete = true;

	if (!gather_rows(table, &work.rows) || !plan_jobs(&work, cores))
		return op_fail_memory(err);
	run_on_cores(&work, cores);
	for (size_t i = 0; i < work.jobs.len; i++)
		complete &= collect(table, &work.jobs.items[i], notices);
	return complete ? 0 : op_fail_memory(err);
}
