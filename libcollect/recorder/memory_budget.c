// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/recorder/memory_budget.h"

#include <fcntl.h>
#include <malloc.h>

#include "libmachine/cgroup_memory.h"
#include "libmachine/cgroup_mount.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/text.h"

#define STATM "/proc/self/statm"

#define REVIEW_INTERVAL (100 * OP_NS_PER_MS)
/* Far from the limit, only a table that asks can use the room up, and asking measures too. */
#define RELAXED_REVIEW_INTERVAL OP_NS_PER_SECOND
#define SHEDDING_INTERVAL OP_NS_PER_SECOND
#define UPKEEP_INTERVAL (15 * OP_NS_PER_SECOND)
#define NOTICE_INTERVAL (3600 * OP_NS_PER_SECOND)

enum {
	CODE_BYTES = 4 << 20, /* the program and its libraries, once all of them have run */
	/* This stays free for what does not ask: buffers, compression and a compaction. */
	RESERVE_BYTES = 3 << 20,
	LEAST_TABLE_BYTES = 3 << 20, /* the kernel's symbols take most of this */
	LEAST_COUNT_BYTES = 256 << 10, /* counts get this much whatever else is held */
	CREDIT_BYTES = 128 << 10, /* what one use may take between two measurements */
	USUAL_HEAP_BYTES = 2 << 20,
};

/* The eighths of the tables' room up to which each use may fill it. Counts can have the rest. */
static const unsigned int eighths[OP_MEMORY_COUNTS] = {
	[OP_MEMORY_CACHES] = 4, [OP_MEMORY_NAMES] = 5, [OP_MEMORY_MAPS] = 6
};

/*
 * A cgroup is also charged for page tables, the kernel's side of the events and files, and the
 * pages of a flush until they are on disk. An eighth of its limit is left for those.
 */
static void find_limit(struct op_memory_budget *budget)
{
	const uint64_t cgroup = op_cgroup_memory_limit(OP_MOUNTINFO, OP_OWN_CGROUPS) / 8 * 7;

	budget->status.limited_by_cgroup = cgroup < budget->options->max_rss;
	budget->status.limit = OP_MIN(cgroup, budget->options->max_rss);
}

static const char *limit_name(const struct op_memory_status *status)
{
	return status->limited_by_cgroup ? "the cgroup's memory limit" : "--max-rss";
}

static uint64_t fixed_bytes(const struct op_memory_budget *budget)
{
	return CODE_BYTES + budget->source->ring_bytes;
}

#ifdef __SANITIZE_ADDRESS__
size_t __sanitizer_get_current_allocated_bytes(void); /* NOLINT(bugprone-reserved-identifier) */

/* The sanitizer's own memory would fill any budget, so only the live allocations count. */
static void read_resident(const struct op_memory_budget *budget, uint64_t *heap, uint64_t *in_files)
{
	*heap = __sanitizer_get_current_allocated_bytes() + budget->tables.counts;
	*in_files = 0;
}
#else
static void read_resident(const struct op_memory_budget *budget, uint64_t *heap, uint64_t *in_files)
{
	const uint64_t page = (uint64_t)getpagesize();
	char text[128] = { 0 };
	char *field = text;

	/* The fields begin with the pages that are mapped, resident, and resident in files. */
	if (pread(budget->statm, text, sizeof(text) - 1, 0) <= 0)
		return;
	strsep(&field, " ");
	const uint64_t resident = strtoull(field ?: text, &field, 10) * page;

	*in_files = strtoull(field, NULL, 10) * page;
	*heap = resident - *in_files;
}
#endif

static void measure(struct op_memory_budget *budget)
{
	uint64_t in_files = 0;

	budget->tables = op_collector_memory(budget->collector);
	read_resident(budget, &budget->heap, &in_files);
	/* Whether a ring counts as resident depends on the kernel. */
	budget->status.used =
		budget->heap + OP_MAX(in_files, fixed_bytes(budget)) + budget->tables.in_kernel;
}

/* How much more @use may take, as of the last measurement. It is negative if too much is held. */
static int64_t room_for(const struct op_memory_budget *budget, enum op_memory_use use)
{
	const int64_t limit = (int64_t)budget->status.limit - RESERVE_BYTES;
	const int64_t used = (int64_t)budget->status.used, fixed = (int64_t)fixed_bytes(budget);
	const int64_t counts = (int64_t)budget->tables.counts;
	const int64_t room = limit - used - (int64_t)budget->tables.flush_work;

	if (use == OP_MEMORY_COUNTS)
		return OP_MAX(room, LEAST_COUNT_BYTES - counts);
	/* The next flush frees the counts, so they are no reason to give up anything else. */
	return OP_MIN(room, (limit - fixed) / 8 * eighths[use] - (used - fixed - counts));
}

static void return_free_heap(struct op_memory_budget *budget)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
	budget->trimmed = true;
	measure(budget);
}

struct op_error op_memory_notice(const struct op_memory_status *status, enum op_memory_use use)
{
	static const char *const consequences[OP_MEMORY_USES] = {
		[OP_MEMORY_CACHES] = "caches were shed, which costs only time",
		[OP_MEMORY_NAMES] = "some samples lack names or callers",
		[OP_MEMORY_MAPS] = "samples in some new code were dropped as over_budget",
		[OP_MEMORY_COUNTS] = "samples in some new places were dropped as over_budget",
	};
	struct op_error notice = { 0 };

	op_error_set(&notice, 0, "memory ran short of the %s that %s allows: %s",
		     op_format_size(status->limit).text, limit_name(status), consequences[use]);
	snprintf(notice.hint, sizeof(notice.hint), "Counting goes on. To prevent this, raise %s.",
		 limit_name(status));
	return notice;
}

static void note_shortage(struct op_memory_budget *budget, enum op_memory_use use)
{
	const int64_t now = op_record_clock();

	budget->status.shed[use] = true;
	if (now < budget->next_notice[use])
		return;
	budget->next_notice[use] = now + NOTICE_INTERVAL;
	const struct op_error notice = op_memory_notice(&budget->status, use);

	op_notify(&budget->options->notices, notice.hint, "%s", notice.message);
}

/* A refusal stands until the next review, so that asking again costs no system call. */
static bool ask(struct op_allowance *allowance, enum op_memory_use use, size_t bytes)
{
	struct op_memory_budget *budget =
		OP_CONTAINER_OF(allowance, struct op_memory_budget, allowance);

	if (budget->refused[use] && bytes >= budget->refused[use])
		return false;
	measure(budget);
	if (room_for(budget, use) < (int64_t)bytes && !budget->trimmed)
		return_free_heap(budget);
	const int64_t left = room_for(budget, use) - (int64_t)bytes;

	if (left < 0) {
		budget->refused[use] = bytes;
		note_shortage(budget, use);
		return false;
	}
	allowance->credit[use] = (size_t)OP_MIN(left, CREDIT_BYTES);
	return true;
}

/*
 * glibc would otherwise learn to put even the largest tables in its heap, where growing one needs
 * room for two copies, and where a freed one stays resident.
 */
static void keep_large_tables_out_of_heap(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 256 << 10);
	mallopt(M_TRIM_THRESHOLD, 512 << 10);
#endif
}

int op_memory_budget_init(struct op_memory_budget *budget, struct op_recorder_options *options,
			  struct op_error *err)
{
	if (!options->max_rss)
		return 0;
	const int statm = open(STATM, O_RDONLY | O_CLOEXEC);

	if (statm < 0)
		return op_fail_errno(err, "cannot measure the recorder's memory in " STATM);
	*budget = (struct op_memory_budget){ .allowance.ask = ask,
					     .options = options,
					     .statm = statm };
	find_limit(budget);
	keep_large_tables_out_of_heap();
	options->ring_limit = budget->status.limit / 3 / (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	return 0;
}

void op_memory_budget_deinit(struct op_memory_budget *budget)
{
	if (budget->options)
		op_close_at(&budget->statm);
}

int op_memory_budget_attach(struct op_memory_budget *budget, const struct op_source *source,
			    struct op_collector *collector, struct op_error *err)
{
	const struct op_memory_status *status = &budget->status;
	const uint64_t least = source->ring_bytes + CODE_BYTES + RESERVE_BYTES + LEAST_TABLE_BYTES;

	if (!budget->options)
		return 0;
	if (status->limit < least)
		return op_hint(
			err,
			op_fail(err, ENOMEM,
				"%s allows %s, but this recording needs %s, of which %s are rings",
				limit_name(status), op_format_size(status->limit).text,
				op_format_size(least).text,
				op_format_size(source->ring_bytes).text),
			"Raise %s.", limit_name(status));
	if (source->ring_bytes < source->wanted_ring_bytes)
		op_notify(&budget->options->notices,
			  "If samples are lost, raise that limit or lower --frequency.",
			  "the rings get %s and not %s, to stay within %s",
			  op_format_size(source->ring_bytes).text,
			  op_format_size(source->wanted_ring_bytes).text, limit_name(status));
	budget->source = source;
	budget->collector = collector;
	op_collector_limit_memory(collector, &budget->allowance);
	measure(budget);
	return 0;
}

static bool is_short_for(const struct op_memory_budget *budget, enum op_memory_use use)
{
	return room_for(budget, use) < (int64_t)budget->refused[use];
}

static void shed(struct op_memory_budget *budget)
{
	return_free_heap(budget);
	if (!is_short_for(budget, OP_MEMORY_CACHES) && !is_short_for(budget, OP_MEMORY_NAMES))
		return;
	note_shortage(budget, OP_MEMORY_CACHES);
	op_collector_shed(budget->collector, OP_MEMORY_CACHES);
	return_free_heap(budget);
	/* What has names is given up only for the sake of what decides whether a sample counts. */
	if (!is_short_for(budget, OP_MEMORY_MAPS))
		return;
	note_shortage(budget, OP_MEMORY_NAMES);
	op_collector_shed(budget->collector, OP_MEMORY_NAMES);
	return_free_heap(budget);
}

/* A call for a flush must not outlast that flush, or it would seal the next window's counts. */
static bool is_review_due(const struct op_memory_budget *budget, int64_t now)
{
	if (room_for(budget, OP_MEMORY_CACHES) > (int64_t)budget->status.limit / 4 &&
	    !op_memory_budget_needs_flush(budget))
		return now >= budget->last_review + RELAXED_REVIEW_INTERVAL;
	return now >= budget->last_review + REVIEW_INTERVAL ||
	       op_collector_pending_bytes(budget->collector) != budget->tables.counts;
}

void op_memory_budget_review(struct op_memory_budget *budget)
{
	if (!budget->options)
		return;
	const int64_t now = op_record_clock();

	if (!is_review_due(budget, now))
		return;
	budget->last_review = now;
	measure(budget);
	if (now >= budget->next_upkeep) {
		budget->next_upkeep = now + UPKEEP_INTERVAL;
		/* A service manager can change the limit while the recorder runs. */
		find_limit(budget);
		if (budget->heap > USUAL_HEAP_BYTES)
			return_free_heap(budget);
	}
	if (now >= budget->next_shedding && !op_memory_budget_needs_flush(budget) &&
	    (is_short_for(budget, OP_MEMORY_CACHES) || is_short_for(budget, OP_MEMORY_NAMES))) {
		budget->next_shedding = now + SHEDDING_INTERVAL;
		shed(budget);
	}
	memset(budget->refused, 0, sizeof(budget->refused));
	memset(budget->allowance.credit, 0, sizeof(budget->allowance.credit));
	budget->trimmed = false;
}

/* The tables of series and stacks double as they grow, and may need the old copy meanwhile. */
bool op_memory_budget_needs_flush(const struct op_memory_budget *budget)
{
	const size_t counts = budget->tables.counts;

	return budget->options && counts > LEAST_COUNT_BYTES / 4 &&
	       room_for(budget, OP_MEMORY_COUNTS) < 2 * (int64_t)counts;
}
