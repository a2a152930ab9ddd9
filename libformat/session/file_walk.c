// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/file_walk.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

int op_file_walk_open(struct op_file_walk *walk, const struct op_directory *directory,
		      const char *name, uint64_t length, struct op_error *err)
{
	struct op_chunk_stream *stream = &walk->stream;
	struct stat status;

	op_file_walk_close(walk);
	if (asprintf(&walk->path, "%s/%s", directory->path, name) < 0) {
		walk->path = NULL;
		return op_fail_memory(err);
	}
	stream->name = walk->path;
	stream->offset = OP_FILE_HEADER_SIZE;
	stream->fd = op_open_regular(directory->fd, name, O_NOFOLLOW);
	if (stream->fd >= 0 && fstat(stream->fd, &status) == 0)
		stream->end = OP_MIN((uint64_t)status.st_size, length);
	else if (errno != ENOENT && errno != ELOOP && errno != EINVAL)
		return op_fail_errno(err, "cannot open %s", walk->path);
	walk->damaged = stream->end < length;
	return 0;
}

void op_file_walk_close(struct op_file_walk *walk)
{
	op_close_at(&walk->stream.fd);
	op_chunk_stream_deinit(&walk->stream);
	free(walk->path);
	*walk = OP_NO_FILE_WALK;
}

int op_file_walk_advance(struct op_file_walk *walk, uint64_t bytes, struct op_sink *sink,
			 struct op_error *err)
{
	struct op_chunk_stream *stream = &walk->stream;
	const uint64_t start = stream->offset;

	while (!op_file_walk_is_done(walk) && stream->offset - start < bytes) {
		int result = op_chunk_stream_next(stream, err, &walk->chunk);

		if (result == -EBADMSG) {
			stream->offset++;
			result = OP_DAMAGED;
		} else if (result == 0) {
			result = (walk->outlines ? op_decode_outline : op_decode_chunk)(
				&stream->unpacker, &walk->chunk, sink, err);
		}
		OP_TRY(result);
		walk->damaged |= result == OP_DAMAGED;
	}
	return 0;
}
