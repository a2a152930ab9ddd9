// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/callgrind.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libread/callgrind/parse.h"
#include "libread/callgrind/records.h"
#include "libutil/cleanup.h"

struct reader {
	struct op_input input;
	struct op_callgrind_file file;
	int64_t time; /* the file says nothing of when it was made, so this is when it was saved */
};

static void reader_destroy(struct reader *reader)
{
	op_callgrind_file_deinit(&reader->file);
	free(reader);
}

OP_DEFINE_CLEANUP(struct reader, reader_destroy)

static void close_input(struct op_input *input)
{
	reader_destroy(OP_CONTAINER_OF(input, struct reader, input));
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct reader *reader = OP_CONTAINER_OF(input, struct reader, input);

	for (size_t i = 0; i < reader->file.parts.len; i++)
		OP_TRY(op_callgrind_put_index(&reader->file.parts.items[i], reader->time, sink,
					      err));
	return 0;
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	const struct reader *reader = OP_CONTAINER_OF(input, struct reader, input);

	for (size_t i = 0; i < reader->file.parts.len; i++)
		OP_TRY(op_callgrind_put_data(&reader->file.parts.items[i], sink, err));
	return 0;
}

bool op_is_callgrind_input(const struct op_input *input)
{
	while (input->wrapped)
		input = input->wrapped;
	return input->close == close_input;
}

/* With --separate-threads, Callgrind leaves NAME empty beside NAME-01, and a glob takes both. */
static bool is_placeholder(const struct op_candidate *candidate)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer first_thread = { 0 };

	if (candidate->is_directory || candidate->is_copy || candidate->size)
		return false;
	op_buffer_printf(&first_thread, "%s-01", candidate->path);
	return access(op_buffer_text(&first_thread), F_OK) == 0;
}

static bool matches(const struct op_candidate *candidate)
{
	return is_placeholder(candidate) ||
	       (!candidate->is_directory &&
		op_callgrind_has_header(candidate->head, candidate->head_len));
}

static int parse(const struct op_candidate *candidate, struct op_error *err, struct reader *reader)
{
	OP_AUTO_CLOSE int fd = fcntl(candidate->fd, F_DUPFD_CLOEXEC, 0);
	struct stat status;
	FILE *stream;

	if (fd < 0 || fstat(fd, &status) < 0 || lseek(fd, 0, SEEK_SET) < 0 ||
	    !(stream = fdopen(fd, "r")))
		return op_fail_errno(err, "cannot read %s", candidate->path);
	fd = -1;
	if (__builtin_mul_overflow(status.st_mtime, OP_NS_PER_SECOND, &reader->time))
		reader->time = 0;

	const int result = op_callgrind_parse(stream, candidate->path, candidate->options->notices,
					      err, &reader->file);

	fclose(stream);
	return result;
}

static int open_file(const struct op_candidate *candidate, struct op_error *err, op_inputs *inputs)
{
	OP_AUTO(reader_destroy_at) struct reader *reader = calloc(1, sizeof(*reader));
	const char *name = reader ? op_dict_intern(&reader->file.strings, candidate->path) : NULL;

	if (!name)
		return op_fail_memory(err);
	if (candidate->size)
		OP_TRY(parse(candidate, err, reader));
	else
		op_notify(
			candidate->options->notices,
			"Callgrind wrote each thread's counts to a file of its own, whose name ends in -01, -02 and so on.",
			"%s is empty", name);
	reader->input = (struct op_input){ name, read_index, read_data, .close = close_input };
	return op_inputs_add(inputs, &OP_TAKE(reader)->input, err);
}

const struct op_input_kind op_callgrind_kind = {
	.description = "a file of Callgrind's or Cachegrind's",
	.matches = matches,
	.open = open_file,
};
