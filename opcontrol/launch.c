// SPDX-License-Identifier: GPL-2.0-or-later
#include "opcontrol/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "libutil/cleanup.h"

#define DAEMON_NAME "oprofiled"
#define READY_OPTION "--ready-fd=3"

enum { READY_FD = 3 };

static int find_daemon(struct op_error *err, char path[PATH_MAX])
{
	ssize_t len = readlink("/proc/self/exe", path, PATH_MAX - sizeof(DAEMON_NAME));

	if (len < 0)
		return op_hint(err, op_fail_errno(err, "cannot read /proc/self/exe"),
			       "Mount /proc.");
	path[len] = '\0';
	memcpy(path + (op_base_name(path) - path), DAEMON_NAME, sizeof(DAEMON_NAME));
	if (access(path, X_OK) == 0)
		return 0;

	/* In a build tree, oprofiled is in ../daemon/ instead of beside opcontrol. */
	char built[PATH_MAX + sizeof("../daemon/")];
	int cause = errno;

	snprintf(built, sizeof(built), "%.*s../daemon/" DAEMON_NAME,
		 (int)(op_base_name(path) - path), path);
	if (op_has_suffix(path, "/opcontrol/" DAEMON_NAME) && access(built, X_OK) == 0 &&
	    realpath(built, path))
		return 0;
	errno = cause;
	return op_hint(err, op_fail_errno(err, "cannot run %s", path),
		       "Install " DAEMON_NAME " beside opcontrol.");
}

static void close_from(int first)
{
#ifdef SYS_close_range
	if (syscall(SYS_close_range, first, ~0U, 0) == 0)
		return;
#endif
	for (long fd = sysconf(_SC_OPEN_MAX); fd-- > first;)
		close((int)fd);
}

/** Detach from the caller's terminal, directory and descriptors. *@ready is moved to READY_FD. */
static int detach(int *ready, struct op_error *err)
{
	int moved = fcntl(*ready, F_DUPFD, READY_FD + 1);

	if (moved < 0 || dup2(moved, READY_FD) < 0)
		return op_fail_errno(err, "cannot pass a socket to the daemon");
	*ready = READY_FD;
	close_from(READY_FD + 1);
	int null = open("/dev/null", O_RDWR);

	if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0 ||
	    dup2(null, STDERR_FILENO) < 0 || setsid() < 0 || chdir("/") < 0)
		return op_fail_errno(err, "cannot detach the daemon");
	if (null > READY_FD)
		close(null);
	return 0;
}

static _Noreturn void become_daemon(int ready, const op_strings *arguments)
{
	struct op_buffer reply = { 0 };
	struct op_error err;
	int result = detach(&ready, &err);

	if (result == 0) {
		execv(arguments->items[0], (char *const *)arguments->items);
		result = op_fail_errno(&err, "cannot run %s", arguments->items[0]);
	}
	op_reply_send(ready, &reply, result, &err);
	_exit(1);
}

static int await_daemon(pid_t pid, int ready, const struct op_reply_reader *reader,
			struct op_error *err)
{
	int result = op_reply_receive(ready, reader, err);
	int status = 0;

	if (result == 0 || result == -ENOMEM)
		return result;
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || result != -EPIPE)
		return result;
	return op_hint(err,
		       op_fail(err, EPIPE, DAEMON_NAME " ended as it started, with %s %d",
			       WIFSIGNALED(status) ? "signal" : "status",
			       WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status)),
		       "Run " DAEMON_NAME " in the foreground to see why.");
}

int launch_daemon(const struct op_settings *settings, bool paused, bool verbose,
		  const struct op_reply_reader *reader, struct op_error *err)
{
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_array_deinit_at) op_strings arguments = { 0 };
	char path[PATH_MAX];
	int ends[2];

	OP_TRY(find_daemon(err, path));
	if (!op_array_push(&arguments, path) || !op_array_push(&arguments, READY_OPTION) ||
	    !op_array_push(&arguments, "--no-daemonrc") ||
	    (paused && !op_array_push(&arguments, "--paused")) ||
	    (verbose && !op_array_push(&arguments, "--verbose=all")))
		return op_fail_memory(err);
	OP_TRY(op_settings_arguments(settings, &arena, &arguments, err));
	if (!op_array_push(&arguments, NULL))
		return op_fail_memory(err);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return op_fail_errno(err, "cannot create a socket");
	OP_AUTO_CLOSE int ready = ends[0];
	pid_t pid = fork();

	if (pid == 0)
		become_daemon(ends[1], &arguments);
	op_close_at(&ends[1]);
	if (pid < 0)
		return op_fail_errno(err, "cannot start " DAEMON_NAME);
	return await_daemon(pid, ready, reader, err);
}
