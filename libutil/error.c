// SPDX-License-Identifier: GPL-2.0-or-later
#include "libutil/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void op_error_set(struct op_error *err, int cause, const char *format, ...)
{
	char text[sizeof(err->message)];
	va_list arguments;

	if (!err)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);

	if (cause) {
		/* A long path must not push the cause out of the message. */
		const char *reason = strerror(cause);
		size_t end = strnlen(text, sizeof(text) - strlen(reason) - sizeof(": "));

		snprintf(text + end, sizeof(text) - end, ": %s", reason);
	}
	memcpy(err->message, text, strlen(text) + 1);
	err->hint[0] = '\0';
}

void op_error_set_hint(struct op_error *err, const char *format, ...)
{
	char text[sizeof(err->hint)];
	va_list arguments;

	if (!err)
		return;
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	memcpy(err->hint, text, strlen(text) + 1);
}

void op_notify(const struct op_notices *notices, const char *hint, const char *format, ...)
{
	struct op_error notice;
	va_list arguments;

	if (!notices || !notices->post)
		return;
	va_start(arguments, format);
	vsnprintf(notice.message, sizeof(notice.message), format, arguments);
	va_end(arguments);
	snprintf(notice.hint, sizeof(notice.hint), "%s", hint ? hint : "");
	notices->post(notices->context, &notice);
}
