// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcontrol/driver_module.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

#define MODULE_NAME "opsample"

enum { COMPLAINT_MAX_BYTES = 4096 };

bool op_driver_is_loaded(void)
{
	return access("/sys/module/" MODULE_NAME, F_OK) == 0;
}

/* Start modprobe, and return 0 or an errno. /sbin is tried too, since PATH often lacks it. */
static int spawn_modprobe(int complaints, pid_t *ret)
{
	char *arguments[] = { "modprobe", MODULE_NAME, NULL };
	posix_spawn_file_actions_t actions;
	int cause = posix_spawn_file_actions_init(&actions);

	if (cause)
		return cause;
	cause = posix_spawn_file_actions_adddup2(&actions, complaints, STDERR_FILENO);
	if (!cause)
		cause = posix_spawn(ret, "/sbin/modprobe", &actions, NULL, arguments, environ);
	if (cause == ENOENT)
		cause = posix_spawnp(ret, arguments[0], &actions, NULL, arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return cause;
}

int op_driver_load(struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer complaint = { 0 };
	int ends[2];
	pid_t child = 0;

	if (op_driver_is_loaded())
		return 0;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return op_fail_errno(err, "cannot load the driver");
	OP_AUTO_CLOSE int reading = ends[0];

	errno = spawn_modprobe(ends[1], &child);
	op_close_at(&ends[1]);
	if (errno)
		return op_fail_errno(err, "cannot load the driver: cannot run modprobe");
	op_read_fd(reading, "modprobe", COMPLAINT_MAX_BYTES, NULL, &complaint);
	op_close_at(&reading);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	if (op_driver_is_loaded())
		return 0;

	const char *text = op_buffer_text(&complaint);

	return op_fail(err, ENOENT, "cannot load the driver: %.*s", (int)strcspn(text, "\n"), text);
}

int op_driver_unload(struct op_error *err)
{
	if (!op_driver_is_loaded() || syscall(SYS_delete_module, MODULE_NAME, O_NONBLOCK) == 0)
		return 0;
	if (errno == EWOULDBLOCK)
		return op_hint(
			err, op_fail(err, EBUSY, "cannot unload the driver: it is in use"),
			"End the recording that uses it, in another session directory or operf.");
	if (errno == EPERM)
		return op_hint(err, op_fail_errno(err, "cannot unload the driver"), "Run as root.");
	return op_fail_errno(err, "cannot unload the driver");
}
