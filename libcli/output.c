// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/output.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "libutil/file.h"

enum { PIECE_SIZE = 64 * 1024 };

int op_output_open(const char *path, struct op_error *err, struct op_output *ret)
{
	*ret = (struct op_output){ .fd = STDOUT_FILENO };
	signal(SIGPIPE, SIG_IGN);
	if (!path || !strcmp(path, "-"))
		return 0;
	ret->path = path;
	ret->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	if (ret->fd < 0)
		return op_hint(err, op_fail_errno(err, "cannot write %s", path),
			       "Name a file in a directory that exists and that you may write to.");
	return 0;
}

static void write_out(struct op_output *output)
{
	if (output->text.failed)
		output->failure = ENOMEM;
	if (!output->failure && op_write_all(output->fd, output->text.data, output->text.len) < 0)
		output->failure = errno;
	output->text.len = 0;
}

bool op_output_continue(struct op_output *output)
{
	if (output->text.len >= PIECE_SIZE)
		write_out(output);
	return !output->failure;
}

int op_output_close(struct op_output *output, struct op_error *err)
{
	write_out(output);
	op_buffer_deinit(&output->text);
	if (output->path && close(output->fd) < 0 && !output->failure)
		output->failure = errno;
	if (!output->failure || output->failure == EPIPE)
		return 0;
	errno = output->failure;
	return op_fail_errno(err, "cannot write %s", output->path ? output->path : "the output");
}
