// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/samples/command.h"

#include <fcntl.h>
#include <signal.h>

#include "libcli/signals.h"
#include "optop/samples/source.h"

enum { STREAMS = 3, KEPT_OUTPUT_BYTES = 64 << 10 };

/* A child inherits our own streams, so they are swapped while it is forked. */
static int prepare_with_streams(struct op_child *child, const char *const *words,
				const int streams[STREAMS], struct op_error *err)
{
	int saved[STREAMS] = { -1, -1, -1 }, result = 0;

	for (int fd = 0; !result && fd < STREAMS; fd++) {
		if (isatty(fd) && ((saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, STREAMS)) < 0 ||
				   dup2(streams[fd], fd) < 0))
			result = op_fail_errno(err, "cannot keep %s off the terminal", words[0]);
	}
	if (!result)
		result = op_child_prepare(child, words, err);
	for (int fd = 0; fd < STREAMS; fd++) {
		if (saved[fd] >= 0)
			dup2(saved[fd], fd);
		op_close_at(&saved[fd]);
	}
	return result;
}

int command_prepare(struct command *command, const char *const *words, bool off_screen,
		    struct op_error *err)
{
	int ends[2];

	if (!off_screen)
		return op_child_prepare(&command->child, words, err);
	OP_AUTO_CLOSE int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

	if (nothing < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return op_fail_errno(err, "cannot keep %s off the terminal", words[0]);
	OP_AUTO_CLOSE int its_end = ends[1];

	command->output = ends[0];
	fcntl(command->output, F_SETFL, O_NONBLOCK);
	return prepare_with_streams(&command->child, words,
				    (const int[]){ nothing, its_end, its_end }, err);
}

void command_deinit(struct command *command)
{
	/* Only an error leaves a command that was not asked to end. */
	if (command->child.pid && command->child.released && !command->child.interrupted)
		kill(command->child.pid, SIGTERM);
	op_child_deinit(&command->child);
	op_close_at(&command->output);
}

void command_read_output(struct command *command, struct op_buffer *kept)
{
	char piece[KEPT_OUTPUT_BYTES];
	const ssize_t len = command->output < 0 ? -1 : read(command->output, piece, sizeof(piece));

	if (len == 0)
		op_close_at(&command->output);
	if (len <= 0)
		return;
	op_buffer_add(kept, piece, (size_t)len);
	if (kept->len <= KEPT_OUTPUT_BYTES)
		return;
	const uint8_t *end = kept->data + kept->len, *start = end - KEPT_OUTPUT_BYTES;
	const uint8_t *line_end = memchr(start, '\n', KEPT_OUTPUT_BYTES - 1);

	start = line_end ? line_end + 1 : start;
	kept->len = (size_t)(end - start);
	memmove(kept->data, start, kept->len);
}

int command_end(struct command *command, const struct signalfd_siginfo *signal, int signals,
		struct op_buffer *kept, struct op_error *err)
{
	struct op_child *child = &command->child;
	struct signalfd_siginfo next = *signal;

	while (!op_child_has_ended(child) &&
	       (next.ssi_signo == SIGCHLD || op_child_interrupt(child, &next))) {
		struct pollfd fds[] = { { .fd = signals, .events = POLLIN },
					{ .fd = command->output, .events = POLLIN } };

		OP_TRY(source_poll(fds, OP_COUNT_OF(fds), err));
		command_read_output(command, kept);
		next.ssi_signo = SIGCHLD;
		if (fds[0].revents)
			OP_TRY(op_next_signal(signals, err, &next));
	}
	command_read_output(command, kept);
	/* A command that optop itself has ended did not fail. */
	return child->interrupted && child->status == OP_SIGNAL_STATUS_BASE + SIGTERM ?
		       0 :
		       child->status;
}
