// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/file.h"

#include <fcntl.h>

#include "libcollect/helper/handle.h"
#include "libmachine/record_clock.h"
#include "libopagent/jitdump.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/hash.h"

enum { CHUNK_SIZE = 64 << 10, FINGERPRINT_SIZE = 256 };

/* A buffer with `len` bytes of the file from `offset` on, and what is needed to parse them. */
struct chunk {
	struct op_jit_file *file;
	const struct op_jit_owner *owner;
	struct op_jit_loads *loads;
	uint32_t offset, len;
	uint64_t read_at;
	char data[CHUNK_SIZE];
};

static enum op_jit_progress apply(struct chunk *chunk, const struct op_jit_event *event)
{
	struct op_jit_name name = { 0 };

	if (!op_jit_loads_have_room(chunk->loads))
		return OP_JIT_FULL;
	if (event->kind == OP_JIT_LOAD)
		name = (struct op_jit_name){
			.offset = chunk->offset + (uint32_t)(event->name - chunk->data),
			.len = (uint32_t)event->name_len,
			.checksum = op_crc32(0, event->name, event->name_len),
		};
	return op_jit_loads_apply(chunk->loads, event, name) ? OP_JIT_UP_TO_DATE :
							       OP_JIT_UNREADABLE;
}

/* Apply the whole lines of a perf map. A line without its LF may still be growing, and is left. */
static enum op_jit_progress read_lines(struct chunk *chunk)
{
	struct op_jit_file *file = chunk->file;
	const char *line = chunk->data;
	const char *end = line + chunk->len;

	for (const char *lf; (lf = memchr(line, '\n', (size_t)(end - line))); line = lf + 1) {
		const struct op_jit_event event = op_jit_parse_map_line(line, (size_t)(lf - line));
		enum op_jit_progress progress =
			file->in_long_line ? OP_JIT_UP_TO_DATE : apply(chunk, &event);

		if (progress != OP_JIT_UP_TO_DATE)
			return progress;
		file->in_long_line = false;
		file->position += (uint32_t)(lf + 1 - line);
	}
	if (line == chunk->data && chunk->len == CHUNK_SIZE) {
		file->in_long_line = true;
		file->position += CHUNK_SIZE;
	}
	return OP_JIT_UP_TO_DATE;
}

static enum op_jit_progress read_header(struct chunk *chunk)
{
	struct op_jit_file *file = chunk->file;

	if (chunk->len < JITDUMP_HEADER_SIZE)
		return OP_JIT_UP_TO_DATE;
	if (!op_jitdump_parse_header(chunk->data, chunk->len, &file->header))
		return OP_JIT_UNREADABLE;
	if (file->header.size <= file->status.st_size)
		file->position = file->header.size;
	return OP_JIT_UP_TO_DATE;
}

static enum op_jit_progress read_records(struct chunk *chunk)
{
	struct op_jit_file *file = chunk->file;

	for (uint32_t at = 0; at + JITDUMP_PREFIX_SIZE <= chunk->len;) {
		struct op_jit_event event;
		const uint32_t left = chunk->len - at;
		const uint32_t size =
			op_jitdump_parse_record(&file->header, chunk->data + at, left, &event);

		if (!size || size > OP_JIT_MAX_FILE_SIZE)
			return OP_JIT_UNREADABLE;
		if (size > file->status.st_size - file->position ||
		    left < OP_MIN(size, (uint32_t)OP_JIT_RECORD_HEAD))
			break;
		/* A time outside the process's life must be from another clock, so ignore it. */
		if (event.time > chunk->read_at || (int64_t)event.time < chunk->owner->since)
			event.time = 0;
		enum op_jit_progress progress = apply(chunk, &event);

		if (progress != OP_JIT_UP_TO_DATE)
			return progress;
		file->position += size;
		at += size;
	}
	return OP_JIT_UP_TO_DATE;
}

static enum op_jit_progress read_chunks(struct chunk *chunk)
{
	struct op_jit_file *file = chunk->file;
	enum op_jit_progress progress;

	do {
		chunk->offset = file->position;
		chunk->len = (uint32_t)OP_MIN(file->status.st_size - file->position, CHUNK_SIZE);
		if (op_read_at(file->fd, chunk->data, chunk->len, chunk->offset) < 0)
			/* the file shrank, which the next read will handle */
			return OP_JIT_UP_TO_DATE;
		if (!file->is_dump)
			progress = read_lines(chunk);
		else
			progress = file->position ? read_records(chunk) : read_header(chunk);
	} while (progress == OP_JIT_UP_TO_DATE && file->position > chunk->offset);
	return progress;
}

/* A checksum of the first and last bytes read so far, which changes if the file is rewritten. */
static uint32_t fingerprint(const struct op_jit_file *file)
{
	const uint32_t len = OP_MIN(file->position, (uint32_t)FINGERPRINT_SIZE);
	char bytes[2 * FINGERPRINT_SIZE];

	if (op_read_at(file->fd, bytes, len, 0) < 0 ||
	    op_read_at(file->fd, bytes + len, len, file->position - len) < 0)
		return 0;
	return op_crc32(0, bytes, 2 * (size_t)len);
}

static bool was_written(const struct stat *before, const struct stat *now)
{
	return before->st_size != now->st_size || before->st_mtim.tv_sec != now->st_mtim.tv_sec ||
	       before->st_mtim.tv_nsec != now->st_mtim.tv_nsec;
}

/*
 * A new modification time with the same size means that a perf map was rewritten. That test is not
 * used for a jitdump, because an append in progress updates the time before the size.
 */
static bool was_rewritten(const struct op_jit_file *file, const struct stat *now)
{
	if (!file->position)
		return false;
	if (now->st_ino != file->status.st_ino || now->st_size < file->position)
		return true;
	return (!file->is_dump && now->st_size == file->status.st_size) ||
	       fingerprint(file) != file->fingerprint;
}

static enum op_jit_progress read_new_part(struct op_jit_file *file,
					  const struct op_jit_owner *owner,
					  struct op_jit_loads *loads)
{
	OP_AUTO_FREE struct chunk *chunk = malloc(sizeof(*chunk));

	if (!chunk)
		return OP_JIT_UNREADABLE;
	chunk->file = file;
	chunk->owner = owner;
	chunk->loads = loads;
	chunk->read_at = (uint64_t)op_record_clock();
	return read_chunks(chunk);
}

enum op_jit_progress op_jit_file_read(struct op_jit_file *file, const struct op_jit_owner *owner,
				      struct op_jit_loads *loads)
{
	enum op_jit_progress progress = OP_JIT_UP_TO_DATE;
	struct stat now;

	if (file->fd < 0 || (file->mirror && !op_mirror_update(file->mirror)) ||
	    fstat(file->fd, &now) < 0)
		return OP_JIT_UP_TO_DATE;
	const bool written = was_written(&file->status, &now);
	const int date = op_jit_owner_compare_mtime(owner, &now);

	if (date > 0 || (!written && file->position == now.st_size))
		return OP_JIT_UP_TO_DATE;
	if (now.st_size > OP_JIT_MAX_FILE_SIZE)
		return OP_JIT_UNREADABLE;
	if (written && was_rewritten(file, &now)) {
		*file = (struct op_jit_file){ .fd = file->fd,
					      .mirror = file->mirror,
					      .is_dump = file->is_dump };
		return OP_JIT_REWRITTEN;
	}
	file->status = now;
	/* Skip a perf map's content if an earlier process with this pid wrote it. */
	if (date < 0 && !file->is_dump)
		file->position = file->start = (uint32_t)now.st_size;
	else
		progress = read_new_part(file, owner, loads);
	file->fingerprint = fingerprint(file);
	return progress;
}

void op_jit_file_rewind(struct op_jit_file *file)
{
	file->position = file->start;
	file->in_long_line = false;
	file->fingerprint = fingerprint(file);
}

void op_jit_file_close(struct op_jit_file *file)
{
	op_close_at(&file->fd);
	op_mirror_destroy(OP_TAKE(file->mirror));
}

void op_jit_file_set_fd(struct op_jit_file *file, int fd, struct op_helpers *helpers,
			struct op_job_subject subject)
{
	const struct op_mirror_options options = {
		.helpers = helpers,
		.subject = subject,
		.time_shows_rewrite = !file->is_dump,
		.size_when_too_large = OP_JIT_MAX_FILE_SIZE + 1,
	};

	if (!op_is_handle(fd)) {
		op_jit_file_close(file);
		file->fd = fd;
		return;
	}
	if (!file->mirror) {
		op_close_at(&file->fd);
		file->mirror = op_mirror_create(&options);
		if (!file->mirror) {
			close(fd);
			return;
		}
		file->fd = fcntl(op_mirror_fd(file->mirror), F_DUPFD_CLOEXEC, 0);
	}
	op_mirror_follow(file->mirror, fd);
}
