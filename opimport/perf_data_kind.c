// SPDX-License-Identifier: GPL-2.0-or-later
#include "opimport/perf_data_kind.h"

#include <sys/stat.h>

#include "libcollect/perfdata/perf_data.h"
#include "libformat/select/conversion.h"
#include "libutil/file.h"

/* A recording in perf's directory format keeps its header in a file of this name. */
#define HEADER_FILE "data"

static bool matches(const struct op_candidate *candidate)
{
	uint8_t head[8];

	if (!candidate->is_directory)
		return op_perf_data_has_magic(candidate->head, candidate->head_len);
	OP_AUTO_CLOSE int fd = op_open_regular(candidate->fd, HEADER_FILE, 0);

	return fd >= 0 && op_read_at(fd, head, sizeof(head), 0) == 0 &&
	       op_perf_data_has_magic(head, sizeof(head));
}

static int open_recording(const struct op_candidate *candidate, struct op_error *err,
			  op_inputs *inputs)
{
	const struct op_perf_data_content content = { .fd = candidate->fd,
						      .size = candidate->size };
	struct op_perf_data_options options = { .name = candidate->path,
						.notices = candidate->options->notices };
	OP_AUTO(op_buffer_deinit) struct op_buffer cache = { 0 };
	const char *home = getenv("HOME");
	struct op_input *input;
	struct stat status;

	if (candidate->is_directory)
		return op_hint(
			err,
			op_fail(err, ENOTSUP, "cannot import %s: it is in perf's directory format",
				candidate->path),
			"Record without --threads. After --kcore, import the file \"" HEADER_FILE
			"\" inside it.");
	if (fstat(candidate->fd, &status) == 0 &&
	    (uint64_t)status.st_mtim.tv_sec < INT64_MAX / OP_NS_PER_SECOND)
		options.written = status.st_mtim.tv_sec * OP_NS_PER_SECOND + status.st_mtim.tv_nsec;
	if (home) {
		op_buffer_printf(&cache, "%s/.debug", home);
		options.cache = op_buffer_text(&cache);
	}
	OP_TRY(op_perf_data_open(&content, &options, err, &input));
	return op_inputs_add_converted(inputs, input, err);
}

const struct op_input_kind op_perf_data_kind = {
	/*
	 * This description comes last in the message that lists what opimport reads, so it mentions
	 * --image too.
	 */
	.description = "a perf.data; or, with --image=ELF, a gmon.out or a list of addresses",
	.matches = matches,
	.open = open_recording,
};
