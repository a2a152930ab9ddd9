// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Builds an OProfile session's accounting from the samples in its files and the losses in its
 * stats/ directory. session.h declares op_legacy_account().
 */
#include <fcntl.h>

#include "libformat/session/directory.h"
#include "libread/oprofile/session.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define DROPPED(reason) OP_COUNTER_DROPPED_PREFIX reason

/* The files in stats/ that count lost samples. The others count kept samples or stack frames. */
static const struct {
	const char *file, *counter;
} losses[] = {
	/* OProfile's driver writes these. The last two are in a directory for each CPU. */
	{ "event_lost_overflow", OP_COUNTER_LOST },
	{ "sample_lost_no_mapping", DROPPED("no_mapping") },
	{ "sample_lost_no_mm", DROPPED("no_process") },
	{ "sample_lost_overflow", DROPPED("buffer_full") },
	{ "sample_invalid_eip", DROPPED("bad_address") },
	/* OProfile's operf writes these. */
	{ "lost_records_by_kernel", OP_COUNTER_LOST },
	{ "lost_no_mapping", DROPPED("no_mapping") },
	{ "lost_kernel", DROPPED("no_mapping") },
	{ "lost_no_app_for_kernel_sample", DROPPED("no_process") },
	{ "lost_no_app_for_user_sample", DROPPED("no_process") },
	{ "lost_invalid_domain", DROPPED("bad_address") },
	{ "lost_invalid_hypervisor_addr", DROPPED("bad_address") },
	{ "lost_samplefile", DROPPED("no_sample_file") },
};

struct stats_directory {
	struct op_legacy_session *session;
	int fd;
};

static int add(struct op_legacy_session *session, size_t event, const char *name, uint64_t value,
	       struct op_error *err)
{
	struct op_counter added = { session->events.items[event].key, name, value };

	for (size_t i = 0; i < session->counters.len; i++) {
		struct op_counter *counter = &session->counters.items[i];

		if (counter->event == added.event && !strcmp(counter->name, name)) {
			op_increase(&counter->value, value);
			return 0;
		}
	}
	return !value || op_array_push(&session->counters, added) ? 0 : op_fail_memory(err);
}

/* Read the counter in the file @name. A missing file counts as zero. */
static uint64_t read_number(const struct stats_directory *stats, const char *name)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };
	OP_AUTO_CLOSE int fd = op_open_regular(stats->fd, name, O_NOFOLLOW);
	uint64_t value;

	if (fd < 0 && errno == ENOENT)
		return 0;
	if (fd >= 0 && op_read_fd(fd, name, 64, NULL, &content) == 0) {
		op_buffer_add(&content, "", 1);
		if (!content.failed && op_parse_u64(op_trim((char *)content.data), 10, &value))
			return value;
	}
	op_notify(stats->session->notices, "Those losses are not counted.",
		  "%s: cannot read a number from %s in stats", stats->session->input.name, name);
	return 0;
}

/* OProfile does not say which event lost a sample, so all losses go to the first. */
static int read_losses(const struct stats_directory *stats, struct op_error *err)
{
	for (size_t i = 0; i < OP_COUNT_OF(losses); i++) {
		uint64_t value = read_number(stats, losses[i].file);

		OP_TRY(add(stats->session, 0, losses[i].counter, value, err));
		if (op_skip_prefix(losses[i].counter, OP_COUNTER_DROPPED_PREFIX))
			OP_TRY(add(stats->session, 0, OP_COUNTER_TAKEN, value, err));
	}
	return 0;
}

static int open_below(int dir, const char *name)
{
	return openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int read_cpu_losses(const char *name, void *context, struct op_error *err)
{
	const struct stats_directory *stats = context;
	OP_AUTO_CLOSE int fd = op_skip_prefix(name, "cpu") ? open_below(stats->fd, name) : -1;

	return fd < 0 ? 0 : read_losses(&(struct stats_directory){ stats->session, fd }, err);
}

/* operf leaves an empty file for each event that was throttled, however often. */
static int read_throttling(const struct stats_directory *stats, struct op_error *err)
{
	OP_AUTO_CLOSE int fd = open_below(stats->fd, "throttled");

	for (size_t i = 0; fd >= 0 && i < stats->session->events.len; i++) {
		OP_AUTO_CLOSE int mark =
			op_open_regular(fd, stats->session->events.items[i].name, O_NOFOLLOW);

		OP_TRY(add(stats->session, i, OP_COUNTER_THROTTLED, mark >= 0, err));
	}
	return 0;
}

static int read_stats(struct op_legacy_session *session, int dir, struct op_error *err)
{
	OP_AUTO_CLOSE int fd = open_below(dir, "stats");
	struct stats_directory stats = { session, fd };

	if (fd < 0 && errno != ENOENT)
		op_notify(session->notices, "Its losses are not counted.",
			  "cannot open %s/stats: %m", session->input.name);
	if (fd < 0)
		return 0;
	OP_TRY(read_losses(&stats, err));
	OP_TRY(op_each_name(fd, session->input.name, read_cpu_losses, &stats, err));
	return read_throttling(&stats, err);
}

static int compare_counters(const void *left, const void *right)
{
	const struct op_counter *a = left, *b = right;

	return strcmp(a->event, b->event) ?: strcmp(a->name, b->name);
}

int op_legacy_account(struct op_legacy_session *session, int dir, struct op_error *err)
{
	for (size_t i = 0; i < session->parts.len; i++) {
		const struct op_legacy_sample_file *part = &session->parts.items[i];
		uint64_t count =
			op_entries_tally(part->counts.entries.items, part->counts.entries.len)
				.count;

		if (part->callee)
			continue;
		OP_TRY(add(session, part->event, OP_COUNTER_TAKEN, count, err));
		OP_TRY(add(session, part->event, OP_COUNTER_STORED, count, err));
	}
	OP_TRY(read_stats(session, dir, err));
	op_array_sort(&session->counters, compare_counters);
	session->window.counters = session->counters.items;
	session->window.counter_count = session->counters.len;
	return 0;
}
