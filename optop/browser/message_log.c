// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/browser/message_log.h"

#include "libcli/messages.h"

enum { MAX_LINES = 200 };

static bool is_logged(const struct message_log *log, const char *line)
{
	for (size_t i = 0; i < log->lines.len; i++) {
		if (!strcmp(log->lines.items[i], line))
			return true;
	}
	return false;
}

/* Each load of a profile repeats its messages, and those are no news. */
static void add_line(void *context, const struct op_error *notice)
{
	struct message_log *log = context;
	const bool is_hint = notice->message[0] == ' ';

	if (!is_hint)
		log->skips_hint = is_logged(log, notice->message);
	char *line = log->skips_hint ? NULL : strdup(notice->message);

	if (!line || !op_array_push(&log->lines, line)) {
		free(line);
		return;
	}
	if (!is_hint)
		log->unread = line;
	if (log->lines.len > MAX_LINES) {
		free((char *)log->lines.items[0]);
		memmove(log->lines.items, log->lines.items + 1, --log->lines.len * sizeof(line));
	}
}

void message_log_start(struct message_log *log)
{
	log->notices = (struct op_notices){ add_line, log };
	op_divert_messages(&log->notices);
}

void message_log_end(struct message_log *log, bool print)
{
	op_divert_messages(NULL);
	for (size_t i = 0; i < log->lines.len; i++) {
		if (print)
			op_print_note("%s", log->lines.items[i]);
		free((char *)log->lines.items[i]);
	}
	op_array_deinit(&log->lines);
	log->unread = NULL;
}
