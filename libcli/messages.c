// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/messages.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcli/credentials.h"
#include "libutil/cleanup.h"
#include "libutil/escape.h"

static atomic_bool status_ended;
/* These are guarded by the lock of stderr. */
static bool status_shown;
static const struct op_notices *diversion;

const struct op_notices *op_divert_messages(const struct op_notices *notices)
{
	flockfile(stderr);
	const struct op_notices *previous = diversion;

	diversion = notices;
	funlockfile(stderr);
	return previous;
}

bool op_can_show_status(void)
{
	return !status_ended && isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0;
}

void op_print_status(const char *text)
{
	if (*text && !op_can_show_status())
		return;
	flockfile(stderr);
	if (!status_ended && (status_shown || *text))
		fprintf(stderr, "\r\033[K%s", text);
	status_shown = *text;
	funlockfile(stderr);
}

void op_end_status(void)
{
	flockfile(stderr);
	op_print_status("");
	status_ended = true;
	funlockfile(stderr);
}

static void print_line(const char *prefix, const char *separator, const char *text)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer shown = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer line = { 0 };

	op_hide_credentials(&shown, text);
	op_escape_text(&line, op_buffer_text(&shown));
	flockfile(stderr);
	op_print_status("");
	text = shown.failed || line.failed ? "out of memory" : op_buffer_text(&line);
	if (diversion)
		op_notify(diversion, NULL, "%s%s", *prefix ? "" : separator, text);
	else
		fprintf(stderr, "%s%s%s\n", prefix, separator, text);
	funlockfile(stderr);
}

int op_print_error(const struct op_error *err)
{
	print_line(program_invocation_short_name, ": ", err->message);
	if (err->hint[0])
		print_line("", "  ", err->hint);
	return 1;
}

void op_print_note(const char *format, ...)
{
	OP_AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	print_line("", "", text ? text : "out of memory");
}

static void print_notice(OP_UNUSED void *context, const struct op_error *notice)
{
	op_print_error(notice);
}

const struct op_notices op_stderr_notices = { .post = print_notice };

int op_finish_output(int status)
{
	struct op_error err;

	/* A closed pipe, as when `head` exits, is not an error. */
	if ((fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
		return status;
	op_error_set(&err, errno, "cannot write the output");
	return op_print_error(&err);
}
