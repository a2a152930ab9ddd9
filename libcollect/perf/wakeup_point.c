// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/perf/wakeup_point.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "libmachine/tracefs.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

#define FORMAT_FILE "events/sched/sched_wakeup/format"
#define FIRST_PID_NAMESPACE 0xeffffffcU

enum { FORMAT_MOST_BYTES = 16 << 10 };

static bool read_format(struct op_buffer *text)
{
	OP_AUTO_CLOSE int tracefs = op_tracefs_open(NULL);

	return tracefs >= 0 &&
	       op_read_file(tracefs, FORMAT_FILE, FORMAT_MOST_BYTES, NULL, text) == 0;
}

static uint64_t number_after(const char *label, const char *text)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

int op_wakeup_point_find(struct op_error *err, struct op_wakeup_point *ret)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
		return op_hint(err, op_fail(err, ENOTSUP, "this is a pid namespace"),
			       "Record from outside the container to tell them apart.");
	if (!read_format(&text))
		return op_hint(err, op_fail(err, EACCES, "sched_wakeup cannot be read in tracefs"),
			       "It needs root, and a kernel with CONFIG_EVENT_TRACING.");
	const struct op_wakeup_point point = {
		.id = number_after("\nID: ", op_buffer_text(&text)),
		.tid_offset = (uint32_t)number_after("pid_t pid;\toffset:", op_buffer_text(&text)),
	};

	if (!point.id || !point.tid_offset)
		return op_fail(err, ENOTSUP, "this kernel's sched_wakeup names no thread");
	*ret = point;
	return 0;
}
