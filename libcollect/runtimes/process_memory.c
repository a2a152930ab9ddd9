// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/process_memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/clock.h"
#include "libutil/file.h"

#define REVIEW_INTERVAL OP_NS_PER_SECOND

struct opening {
	uint32_t pid;
	uint32_t is_forbidden;
};

struct piece {
	uint64_t address;
	uint32_t len, was_read;
	uint8_t bytes[4096];
};

void op_process_memory_deinit(struct op_process_memory *memory)
{
	op_close_at(&memory->fd);
}

static int open_file(void *data, OP_UNUSED int unused_fd)
{
	struct opening *opening = data;
	struct stat status;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", opening->pid);
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd >= 0 || (errno != EACCES && errno != EPERM))
		return fd;
	/* The files of a process that has ended belong to root. It has no program any more. */
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/exe", opening->pid);
	opening->is_forbidden = stat(path, &status) == 0 || errno != ENOENT;
	return -1;
}

static int open_memory(struct op_process_memory *memory)
{
	struct opening opening = { .pid = memory->pid };
	const struct op_helper_call call = { open_file, &opening, sizeof(opening), -1 };

	if (memory->needs_helper)
		op_helpers_call(memory->helpers, op_process_subject(memory->pid), call,
				&memory->fd);
	else
		memory->fd = open_file(&opening, -1);
	if (memory->fd >= 0)
		return 0;
	return opening.is_forbidden ? -EPERM : -EFAULT;
}

static int read_piece(void *data, int fd)
{
	struct piece *piece = data;

	piece->was_read = op_read_at(fd, piece->bytes, piece->len, piece->address) == 0;
	return -1;
}

static bool read_in_helper(const struct op_process_memory *memory, uint64_t address, size_t len,
			   uint8_t *ret)
{
	for (size_t done = 0; done < len;) {
		struct piece piece = { .address = address + done };

		piece.len = (uint32_t)OP_MIN(len - done, sizeof(piece.bytes));
		const struct op_helper_call call = { read_piece, &piece,
						     offsetof(struct piece, bytes) + piece.len,
						     memory->fd };

		if (!op_helpers_call(memory->helpers, op_process_subject(memory->pid), call,
				     NULL) ||
		    !piece.was_read)
			return false;
		memcpy(ret + done, piece.bytes, piece.len);
		done += piece.len;
	}
	return true;
}

/* A process is read for as long as it lives, and its mounts may change in that time. */
static void review_mounts(struct op_process_memory *memory)
{
	const int64_t now = op_record_clock();

	if (now < memory->next_review)
		return;
	memory->needs_helper = op_needs_helper(memory->helpers, memory->pid);
	memory->next_review = now + REVIEW_INTERVAL;
}

int op_process_memory_read(struct op_process_memory *memory, uint64_t address, size_t len,
			   void *ret)
{
	if (address > (uint64_t)INT64_MAX - len)
		return -EFAULT;
	review_mounts(memory);
	if (memory->fd < 0)
		OP_TRY(open_memory(memory));
	if (memory->needs_helper)
		return read_in_helper(memory, address, len, ret) ? 0 : -EFAULT;
	return op_read_at(memory->fd, ret, len, address) == 0 ? 0 : -EFAULT;
}
