// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcli/output.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libcli/messages.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum { PIECE_SIZE = 64 * 1024 };

static int fail_to_open(const char *path, struct op_error *err)
{
	return op_hint(err, op_fail_errno(err, "cannot write %s", path),
		       "Name a file in a directory that exists and that you may write to.");
}

int op_output_open(const char *path, struct op_error *err, struct op_output *ret)
{
	*ret = (struct op_output){ .fd = STDOUT_FILENO };
	signal(SIGPIPE, SIG_IGN);
	if (!path || !strcmp(path, "-"))
		return 0;
	ret->path = path;
	ret->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	return ret->fd < 0 ? fail_to_open(path, err) : 0;
}

static mode_t new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

int op_output_open_whole(const char *path, struct op_error *err, struct op_output *ret)
{
	struct stat old;
	bool exists = path && !stat(path, &old);

	/*
	 * /dev/stdout may lead to a regular file. That file must not be replaced, since the caller
	 * has it open.
	 */
	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return op_output_open(NULL, err, ret);
	if (exists && !S_ISREG(old.st_mode))
		return op_output_open(path, err, ret);
	OP_AUTO_FREE char *destination = exists ? realpath(path, NULL) : strdup(path);
	OP_AUTO(op_buffer_deinit) struct op_buffer name = { 0 };

	if (!destination || (exists && access(destination, W_OK) < 0))
		return fail_to_open(path, err);
	op_buffer_printf(&name, "%.*s.opsample-XXXXXX",
			 (int)(op_base_name(destination) - destination), destination);
	OP_AUTO_FREE char *draft = strdup(op_buffer_text(&name));
	int fd = draft ? mkostemp(draft, O_CLOEXEC) : -1;

	if (fd < 0)
		return fail_to_open(path, err);
	/* A failure is ignored, since some file systems have no permission bits. */
	(void)fchmod(fd, exists ? old.st_mode & 0777 : new_file_mode());
	signal(SIGXFSZ, SIG_IGN);
	*ret = (struct op_output){
		.path = path, .draft = OP_TAKE(draft), .destination = OP_TAKE(destination), .fd = fd
	};
	return 0;
}

void op_output_abandon(struct op_output *output)
{
	op_buffer_deinit(&output->text);
	if (output->path)
		op_close_at(&output->fd);
	if (output->draft)
		unlink(output->draft);
	free(OP_TAKE(output->draft));
	free(OP_TAKE(output->destination));
}

static void write_out(struct op_output *output)
{
	struct stat status;

	if (fstat(output->fd, &status) < 0 || !S_ISREG(status.st_mode))
		op_end_status();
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

bool op_output_flush(struct op_output *output)
{
	write_out(output);
	return !output->failure;
}

int op_output_close(struct op_output *output, struct op_error *err)
{
	write_out(output);
	if (output->path && close(op_take_fd(&output->fd)) < 0 && !output->failure)
		output->failure = errno;
	if (output->draft && !output->failure) {
		if (rename(output->draft, output->destination) < 0)
			output->failure = errno;
		else
			free(OP_TAKE(output->draft));
	}
	op_output_abandon(output);
	if (!output->failure || output->failure == EPIPE)
		return 0;
	errno = output->failure;
	return op_fail_errno(err, "cannot write %s", output->path ? output->path : "the output");
}
