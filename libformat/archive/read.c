// SPDX-License-Identifier: GPL-2.0-or-later
/* Verifies and reads an archive file. archive.h declares these functions. */
#include <fcntl.h>
#include <sys/stat.h>

#include "libformat/archive/archive.h"
#include "libformat/check.h"
#include "libformat/codec/chunk_stream.h"
#include "libformat/codec/fields.h"
#include "libformat/limits.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { MAX_BANNER_SIZE = 8192 };

/* The parts of an archive, in the order in which they are stored. */
enum part { PART_INDEX, PART_IMAGES, PART_COUNTS, PART_BINARIES, PART_END, PART_NONE };

struct archive {
	struct op_input input;
	/* The open archive, or -1 if each read opens `path`. */
	int fd;
	uint64_t ends[PART_END]; /* the offset after each part */
	uint32_t checksum;
	char path[];
};

static enum part part_of(uint8_t kind)
{
	switch (kind) {
	case OP_CHUNK_RUN:
	case OP_CHUNK_WINDOW:
		return PART_INDEX;
	case OP_CHUNK_IMAGE:
	case OP_CHUNK_NEWER_IMAGE:
		return PART_IMAGES;
	case OP_CHUNK_BINARY:
	case OP_CHUNK_PIECE:
		return PART_BINARIES;
	case OP_CHUNK_END:
		return PART_END;
	default:
		return kind == OP_CHUNK_NAMES || op_chunk_is_block(kind) ? PART_COUNTS : PART_NONE;
	}
}

bool op_is_archive(const uint8_t *head, size_t len)
{
	return op_has_file_magic(head, len);
}

/* ---- Verifying ---- */

struct survey {
	struct op_chunk_stream stream;
	struct archive *archive;
	struct op_packed_files *packed;
	/* How many bytes of the current binary are still to come in pieces. */
	uint64_t bytes_left;
};

static void survey_deinit(struct survey *survey)
{
	op_chunk_stream_deinit(&survey->stream);
}

static int open_payload(struct op_chunk_stream *stream, const struct op_chunk *chunk,
			struct op_error *err, struct op_cursor *ret)
{
	return op_chunk_stream_check(stream, op_unpack_chunk(&stream->unpacker, chunk, err, ret),
				     err);
}

static int survey_binary(struct survey *survey, const struct op_chunk *chunk, struct op_error *err)
{
	struct op_fields fields = { .err = err };
	struct op_packed_place place = { .path = survey->archive->path,
					 .fd = survey->archive->fd,
					 .offset = survey->stream.offset };
	struct op_packed_key key;

	OP_TRY(open_payload(&survey->stream, chunk, err, &fields.in));
	key.image = op_take_id(&fields);
	key.role = op_cursor_u8(&fields.in);
	place.size = survey->bytes_left = op_cursor_varint(&fields.in);
	if (op_fields_result(&fields) || op_check_id(&key.image, NULL))
		return op_chunk_stream_reject(&survey->stream, "describes no binary", err);
	if (place.size > OP_LIMIT_BINARY_SIZE)
		return op_chunk_stream_reject(&survey->stream,
					      "has a binary over the limit of 16 GiB", err);
	return survey->packed ? op_packed_files_add(survey->packed, &key, &place, err) : 0;
}

static int check_end(struct op_chunk_stream *stream, const struct op_chunk *chunk,
		     uint32_t checksum, struct op_error *err)
{
	struct op_cursor payload;

	OP_TRY(open_payload(stream, chunk, err, &payload));
	if (op_cursor_varint(&payload) != stream->chunk_offset ||
	    op_cursor_u32(&payload) != checksum || payload.failed)
		return op_chunk_stream_reject(stream, "ends other chunks than those before it",
					      err);
	if (stream->offset != stream->end)
		return op_chunk_stream_reject(stream, "is its end, but more bytes follow", err);
	return 0;
}

static int survey_chunk(struct survey *survey, const struct op_chunk *chunk, struct op_error *err)
{
	struct op_input_status *status = op_input_status(&survey->archive->input);
	bool is_piece = chunk->kind == OP_CHUNK_PIECE;

	op_measure_chunks(survey->stream.header, OP_CHUNK_HEADER_SIZE + (size_t)chunk->stored_len,
			  is_piece ? &status->binaries : &status->records);
	if (is_piece != (survey->bytes_left > 0) ||
	    (is_piece && chunk->raw_len > survey->bytes_left))
		return op_chunk_stream_reject(&survey->stream, "does not fit the binary before it",
					      err);
	if (is_piece)
		survey->bytes_left -= chunk->raw_len;
	if (chunk->kind == OP_CHUNK_BINARY)
		return survey_binary(survey, chunk, err);
	if (chunk->kind == OP_CHUNK_END)
		return check_end(&survey->stream, chunk, survey->archive->checksum, err);
	return 0;
}

/*
 * Explain two common results of `ssh device oparchive -o - > FILE`: an empty file, and a login
 * banner before the archive.
 */
static int check_transfer(const struct op_chunk_stream *stream, struct op_error *err)
{
	uint8_t head[MAX_BANNER_SIZE];
	size_t len = (size_t)OP_MIN(stream->end, sizeof(head));

	if (!len)
		return op_hint(
			err, op_fail(err, EBADMSG, "%s is cut short: it is empty", stream->name),
			"The command that was to write it failed. Run that again, and read its message.");
	if (op_read_at(stream->fd, head, len, 0) < 0 || op_is_archive(head, len))
		return 0;
	for (size_t at = 1; at + OP_FILE_HEADER_SIZE <= len; at++) {
		if (op_is_archive(head + at, len - at))
			return op_hint(
				err,
				op_fail(err, EBADMSG,
					"%s is damaged: %zu other bytes come before the archive",
					stream->name, at),
				"A login script may have printed them. Silence it, or cut them off with tail -c +%zu.",
				at + 1);
	}
	return 0;
}

static int survey_file(struct survey *survey, struct op_error *err)
{
	struct op_chunk_stream *stream = &survey->stream;
	struct archive *archive = survey->archive;

	int result = op_chunk_stream_file_header(stream, err);

	if (result < 0)
		return check_transfer(stream, err) ?: result;
	for (enum part at = PART_INDEX;;) {
		struct op_chunk chunk;

		OP_TRY(op_chunk_stream_next(stream, err, &chunk));
		enum part part = part_of(chunk.kind);

		if (part < at)
			return op_chunk_stream_reject(stream, "is out of order", err);
		for (; part != PART_NONE && at < part; at++)
			archive->ends[at] = stream->chunk_offset;
		OP_TRY(survey_chunk(survey, &chunk, err));
		if (part == PART_END)
			return 0;
		archive->checksum = op_checksum_chunk(archive->checksum, stream->header);
	}
}

/* ---- Reading ---- */

/*
 * A sink between the decoder and `target`. It refuses a window without its run, and a block without
 * its window.
 */
struct pass {
	struct op_sink sink;
	struct op_sink *target;
	struct op_chunk_stream stream;
	/* The run ids and ranges read so far. They can share a set because their lengths differ. */
	struct op_dict seen;
};

static void pass_deinit(struct pass *pass)
{
	op_close_at(&pass->stream.fd);
	op_chunk_stream_deinit(&pass->stream);
	op_dict_deinit(&pass->seen);
}

static int check_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct pass *pass = OP_CONTAINER_OF(sink, struct pass, sink);

	if (!op_dict_add(&pass->seen, &run->id, sizeof(run->id), NULL))
		return op_fail_memory(err);
	return op_sink_put(pass->target, run, run, err);
}

static int check_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	struct pass *pass = OP_CONTAINER_OF(sink, struct pass, sink);

	if (!op_dict_find(&pass->seen, &window->range.run, sizeof(window->range.run)))
		return op_chunk_stream_reject(&pass->stream, "is a window of no run", err);
	if (!op_dict_add(&pass->seen, &window->range, sizeof(window->range), NULL))
		return op_fail_memory(err);
	return op_sink_put(pass->target, window, window, err);
}

static int check_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct pass *pass = OP_CONTAINER_OF(sink, struct pass, sink);

	if (!op_dict_find(&pass->seen, &block->range, sizeof(block->range)))
		return op_chunk_stream_reject(&pass->stream, "has samples of no window", err);
	return op_sink_put(pass->target, block, block, err);
}

/*
 * Open the archive again. The checksum in its end chunk shows whether it is still the archive that
 * was verified.
 */
static int reopen(const struct archive *archive, struct op_error *err,
		  struct op_chunk_stream *stream)
{
	struct op_chunk chunk;
	struct stat status;

	stream->name = archive->path;
	stream->fd = archive->fd >= 0 ? fcntl(archive->fd, F_DUPFD_CLOEXEC, 0) :
					op_open_regular(AT_FDCWD, archive->path, 0);
	if (stream->fd < 0 || fstat(stream->fd, &status) < 0)
		return op_fail_errno(err, "cannot open %s", archive->path);

	OP_AUTO(op_chunk_stream_deinit) struct op_chunk_stream end = *stream;

	end.offset = archive->ends[PART_BINARIES];
	end.end = OP_MAX((uint64_t)status.st_size, end.offset);
	int result = op_chunk_stream_next(&end, err, &chunk);

	if (!result)
		result = check_end(&end, &chunk, archive->checksum, err);
	if (result == -EBADMSG)
		return op_hint(err,
			       op_fail(err, EBADMSG, "%s changed while it was read", archive->path),
			       "Try again.");
	stream->offset = OP_FILE_HEADER_SIZE;
	stream->end = archive->ends[PART_COUNTS];
	return result;
}

static int read_until(struct pass *pass, uint64_t end, struct op_sink *sink, struct op_error *err)
{
	struct op_chunk_stream *stream = &pass->stream;

	stream->end = end;
	while (stream->offset < end) {
		struct op_chunk chunk;

		OP_TRY(op_chunk_stream_next(stream, err, &chunk));
		int result =
			op_decode_chunk(&stream->unpacker, &chunk,
					chunk.kind == OP_CHUNK_NAMES ? pass->target : sink, err);

		OP_TRY(op_chunk_stream_check(stream, result, err));
	}
	return 0;
}

static int read_parts(struct op_input *input, struct op_sink *index, struct op_sink *data,
		      struct op_error *err)
{
	const struct archive *archive = OP_CONTAINER_OF(input, struct archive, input);
	OP_AUTO(pass_deinit)
	struct pass pass = { .sink = { .run = check_run, .window = check_window },
			     .target = index,
			     .stream.fd = -1 };

	OP_TRY(reopen(archive, err, &pass.stream));
	OP_TRY(read_until(&pass, archive->ends[PART_INDEX], &pass.sink, err));
	if (!data)
		return 0;
	pass.target = data;
	pass.sink = (struct op_sink){ .block = data->block ? check_block : NULL };
	OP_TRY(read_until(&pass, archive->ends[PART_IMAGES], data, err));
	return read_until(&pass, archive->ends[PART_COUNTS], &pass.sink, err);
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	return read_parts(input, sink, NULL, err);
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	return read_parts(input, &(struct op_sink){ 0 }, sink, err);
}

static void close_archive(struct op_input *input)
{
	struct archive *archive = OP_CONTAINER_OF(input, struct archive, input);

	op_close_at(&archive->fd);
	free(archive);
}

static int verify(struct archive *archive, int fd, bool unnamed, struct op_packed_files *packed,
		  struct op_error *err)
{
	struct stat status;

	archive->fd = unnamed ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
	if ((unnamed && archive->fd < 0) || fstat(fd, &status) < 0)
		return op_fail_errno(err, "cannot read %s", archive->path);

	OP_AUTO(survey_deinit)
	struct survey survey = {
		.stream = { .fd = fd, .name = archive->path, .end = (uint64_t)status.st_size },
		.archive = archive,
		.packed = packed,
	};

	return survey_file(&survey, err);
}

int op_archive_open(int fd, const char *path, bool unnamed, struct op_packed_files *packed,
		    struct op_error *err, struct op_input **ret)
{
	size_t path_size = strlen(path) + 1;
	struct archive *archive = calloc(1, sizeof(*archive) + path_size);

	if (!archive)
		return op_fail_memory(err);
	memcpy(archive->path, path, path_size);
	archive->input = (struct op_input){ .name = archive->path,
					    .read_index = read_index,
					    .read_data = read_data,
					    .close = close_archive,
					    .own_status.may_be_cut = true };
	int result = verify(archive, fd, unnamed, packed, err);

	if (result < 0)
		close_archive(&archive->input);
	else
		*ret = &archive->input;
	return result;
}
