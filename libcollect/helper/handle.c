// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/helper/handle.h"

#include <fcntl.h>

#include "libcollect/helper/mounts.h"
#include "libutil/cleanup.h"

static int reopen(int fd, int flags)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return open(link, flags | O_CLOEXEC);
}

bool op_is_handle(int fd)
{
	return fd >= 0 && (fcntl(fd, F_GETFL) & O_PATH);
}

int op_handle_of(int fd)
{
	return reopen(fd, O_PATH);
}

int op_handle_open(int fd)
{
	return op_is_handle(fd) ? reopen(fd, O_RDONLY | O_NONBLOCK) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

int op_make_safe_to_hold(int fd)
{
	if (fd < 0 || op_is_on_local_file_system(fd))
		return fd;
	const int handle = op_handle_of(fd);

	close(fd);
	return handle;
}
