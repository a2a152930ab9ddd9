// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/session_log.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "libutil/cleanup.h"
#include "libutil/escape.h"
#include "libutil/file.h"
#include "libutil/text.h"

/**
 * Set the log's owner, group and mode. The mode is widened last, so that a failure never leaves the
 * log readable by the wrong group.
 */
static void restrict_file(const struct op_log *log, int file)
{
	struct stat status;

	/* Skip a file that is already right: redoing this would briefly lock its readers out. */
	if (fstat(file, &status) == 0 && (status.st_mode & ALLPERMS) == 0640 &&
	    (log->owner == (uid_t)-1 || status.st_uid == log->owner) &&
	    (log->access.group == (gid_t)-1 || status.st_gid == log->access.group))
		return;
	if (fchmod(file, 0600) == 0 && fchown(file, log->owner, log->access.group) == 0)
		fchmod(file, 0640);
}

/* The log is open only during a write, since a writable descriptor blocks a read-only remount. */
static int open_file(const struct op_log *log, int samples)
{
	int file = op_open_unshared(samples, log->name, O_WRONLY | O_APPEND,
				    log->access.restricted ? 0600 : 0666);

	if (file >= 0 && log->access.restricted)
		restrict_file(log, file);
	else if (file >= 0)
		op_give_if_empty(file, log->owner);
	return file;
}

static int open_with_room(const struct op_log *log)
{
	OP_AUTO_CLOSE int samples =
		openat(log->top, "samples", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	OP_AUTO_CLOSE int file = samples < 0 ? -1 : open_file(log, samples);
	char old_name[NAME_MAX + 1];
	struct stat status;

	if (file < 0 || fstat(file, &status) < 0)
		return -1;
	if ((uint64_t)status.st_size + log->pending.len <= OP_LOG_MAX)
		return op_take_fd(&file);
	snprintf(old_name, sizeof(old_name), "%s.old", log->name);
	if (renameat(samples, log->name, samples, old_name) < 0 && errno != ENOENT)
		return ftruncate(file, 0) == 0 ? op_take_fd(&file) : -1;
	return open_file(log, samples);
}

/* Write the pending lines. Returns false, with errno set, if the log cannot be opened. */
static bool write_pending(struct op_log *log)
{
	OP_AUTO_CLOSE int file = open_with_room(log);

	if (file >= 0 && !log->pending.failed)
		op_write_all(file, log->pending.data, log->pending.len);
	log->pending.len = 0;
	log->pending.failed = false;
	return file >= 0;
}

int op_log_open(struct op_log *log, const struct op_session_lock *lock, const char *name,
		const struct op_recorder_options *options, struct op_error *err)
{
	log->name = name;
	log->access = options->access;
	log->owner = geteuid() == 0 ? lock->owner : (uid_t)-1;
	log->top = lock->directory;
	if (!write_pending(log))
		return op_hint(
			err,
			op_fail_errno(err, "cannot open the log %s/samples/%s",
				      options->session_dir, name),
			"It must be a plain file that you can write, not a link. Remove it.");
	return 0;
}

void op_log_close(struct op_log *log)
{
	log->top = -1;
	op_buffer_deinit(&log->pending);
}

void op_log_printf(struct op_log *log, const char *format, ...)
{
	time_t now = time(NULL);
	struct tm utc = { 0 };
	char text[2048];
	char stamp[32];
	va_list arguments;

	if (log->pending.len > OP_LOG_MAX / 2)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	gmtime_r(&now, &utc);
	op_buffer_add(&log->pending, stamp, strftime(stamp, sizeof(stamp), "%FT%TZ ", &utc));
	op_escape_text(&log->pending, text);
	op_buffer_add(&log->pending, "\n", 1);
	if (log->top >= 0)
		write_pending(log);
}

void op_log_error(struct op_log *log, const struct op_error *err)
{
	op_log_printf(log, "%s%s%s", err->message, *err->hint ? ". " : "", err->hint);
}

struct op_accounting_text op_format_accounting(const struct op_recorder_status *status)
{
	struct op_accounting_text result;

	snprintf(result.text, sizeof(result.text),
		 "%s taken, %s stored, %s idle, %s dropped, %s lost, %s throttled",
		 op_format_count(status->taken).text, op_format_count(status->stored).text,
		 op_format_count(status->idle).text, op_format_count(status->dropped).text,
		 op_format_count(status->lost).text, op_format_count(status->throttled).text);
	return result;
}
