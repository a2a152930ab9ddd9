// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/archive/packed.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libformat/codec/chunk_stream.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

void op_packed_files_deinit(struct op_packed_files *files)
{
	for (size_t i = 0; i < op_dict_len(&files->holders); i++)
		op_close_at(op_dict_at(&files->holders, i));
	op_dict_deinit(&files->holders);
	op_dict_deinit(&files->places);
}

int op_packed_files_add(struct op_packed_files *files, const struct op_packed_key *key,
			const struct op_packed_place *place, struct op_error *err)
{
	bool added;

	if (op_packed_files_find(files, key))
		return 0;
	files->places.value_size = sizeof(*place);
	files->holders.value_size = sizeof(int);

	int *fd = op_dict_add(&files->holders, place->path, strlen(place->path), &added);

	if (!fd)
		return op_fail_memory(err);
	if (added)
		*fd = place->fd < 0 ? -1 : fcntl(place->fd, F_DUPFD_CLOEXEC, 0);
	if (place->fd >= 0 && *fd < 0)
		return op_fail_errno(err, "cannot keep %s open", place->path);

	struct op_packed_place *copy = op_dict_add(&files->places, key, sizeof(*key), NULL);

	if (!copy)
		return op_fail_memory(err);
	*copy = (struct op_packed_place){ op_dict_entry_of(fd)->key, *fd, place->offset,
					  place->size };
	return 0;
}

static int fail_to_unpack(const char *path, struct op_error *err)
{
	return op_hint(err, op_fail_errno(err, "cannot unpack a binary of %s", path),
		       "Set TMPDIR to a directory with room for it.");
}

static int unpack(struct op_chunk_stream *stream, uint64_t size, struct op_error *err)
{
	OP_AUTO_CLOSE int copy = op_open_scratch();

	if (copy < 0)
		return fail_to_unpack(stream->name, err);
	while (size) {
		struct op_cursor piece;
		struct op_chunk chunk = { 0 };

		OP_TRY(op_chunk_stream_next(stream, err, &chunk));
		if (chunk.kind != OP_CHUNK_PIECE || chunk.raw_len > size)
			return op_chunk_stream_reject(stream, "is no piece of a binary", err);
		OP_TRY(op_chunk_stream_check(
			stream, op_unpack_chunk(&stream->unpacker, &chunk, err, &piece), err));
		if (op_write_all(copy, piece.data, piece.len) < 0)
			return fail_to_unpack(stream->name, err);
		size -= piece.len;
	}
	return op_take_fd(&copy);
}

int op_packed_open(const struct op_packed_place *place, struct op_error *err)
{
	OP_AUTO_CLOSE int fd = place->fd >= 0 ? fcntl(place->fd, F_DUPFD_CLOEXEC, 0) :
						op_open_regular(AT_FDCWD, place->path, 0);
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot open %s", place->path);
	if (!place->offset)
		return op_take_fd(&fd);

	OP_AUTO(op_chunk_stream_deinit)
	struct op_chunk_stream stream = { .fd = fd,
					  .name = place->path,
					  .offset = place->offset,
					  .end = OP_MAX((uint64_t)status.st_size, place->offset) };

	return unpack(&stream, place->size, err);
}
