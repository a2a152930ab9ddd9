// SPDX-License-Identifier: GPL-2.0-or-later
#include "libimage/finder/compressed.h"

#include <sys/stat.h>
#include <zstd.h>
#ifdef HAVE_LZMA
#include <lzma.h>
#endif
#ifdef HAVE_ZLIB
#include <zlib.h>
#endif

#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

enum {
	PIECE_SIZE = 16384,
	MAX_UNPACKED = 1 << 30, /* the largest drivers come near this with their DWARF */
	MAX_DECODER_MEMORY = 128 << 20,
};

struct unpacking {
	int from, to;
	uint64_t consumed, written;
	int write_error;
	uint8_t in[PIECE_SIZE], out[PIECE_SIZE];
};

/* Fill `in` with the next piece of the module. Returns its length, which is 0 at the end. */
static size_t read_piece(struct unpacking *u)
{
	const ssize_t len = pread(u->from, u->in, sizeof(u->in), (off_t)u->consumed);

	if (len <= 0)
		return 0;
	u->consumed += (uint64_t)len;
	return (size_t)len;
}

static bool write_piece(struct unpacking *u, size_t len)
{
	u->written += len;
	if (u->written > MAX_UNPACKED)
		return false;
	if (op_write_all(u->to, u->out, len) < 0)
		u->write_error = errno;
	return !u->write_error;
}

static bool unpack_zstd(struct unpacking *u)
{
	ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = { .src = u->in };
	size_t result = 1;

	while (context && result) {
		ZSTD_outBuffer out = { .dst = u->out, .size = sizeof(u->out) };

		if (in.pos == in.size)
			in = (ZSTD_inBuffer){ .src = u->in, .size = read_piece(u) };
		const size_t left = ZSTD_decompressStream(context, &out, &in);

		if (ZSTD_isError(left) || (!in.size && !out.pos) || !write_piece(u, out.pos))
			break;
		result = left;
	}
	ZSTD_freeDCtx(context);
	return result == 0;
}

#ifdef HAVE_LZMA
static bool unpack_xz(struct unpacking *u)
{
	OP_AUTO(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_DECODER_MEMORY, 0);

	while (result == LZMA_OK) {
		if (!stream.avail_in) {
			stream.next_in = u->in;
			stream.avail_in = read_piece(u);
		}
		stream.next_out = u->out;
		stream.avail_out = sizeof(u->out);
		result = lzma_code(&stream, LZMA_RUN);
		if (!write_piece(u, sizeof(u->out) - stream.avail_out))
			return false;
	}
	return result == LZMA_STREAM_END;
}
#else
#define unpack_xz NULL
#endif

#ifdef HAVE_ZLIB
static bool unpack_gzip(struct unpacking *u)
{
	enum { WITH_GZIP_HEADER = 16 };
	OP_AUTO(inflateEnd) z_stream stream = { 0 };
	int result = inflateInit2(&stream, MAX_WBITS + WITH_GZIP_HEADER);

	while (result == Z_OK) {
		if (!stream.avail_in) {
			stream.next_in = u->in;
			stream.avail_in = (uInt)read_piece(u);
		}
		stream.next_out = u->out;
		stream.avail_out = sizeof(u->out);
		result = inflate(&stream, Z_NO_FLUSH);
		if (!write_piece(u, sizeof(u->out) - stream.avail_out))
			return false;
	}
	return result == Z_STREAM_END;
}
#else
#define unpack_gzip NULL
#endif

static const struct compression {
	const char *suffix;
	bool (*unpack)(struct unpacking *u); /* NULL if this build lacks the library */
} compressions[] = { { ".ko.xz", unpack_xz },
		     { ".ko.zst", unpack_zstd },
		     { ".ko.gz", unpack_gzip } };

static const struct compression *compression_of(const char *path)
{
	for (size_t i = 0; i < OP_COUNT_OF(compressions); i++)
		if (op_has_suffix(path, compressions[i].suffix))
			return &compressions[i];
	return NULL;
}

size_t op_uncompressed_name_length(const char *path)
{
	return compression_of(path) ? (size_t)(strrchr(path, '.') - path) : strlen(path);
}

int op_unpack_module(int fd, const char *path)
{
	const struct compression *compression = compression_of(path);
	OP_AUTO_CLOSE int copy = op_open_scratch();
	struct unpacking u = { .from = fd, .to = copy };
	struct stat status;

	if (copy < 0 || fstat(fd, &status) < 0)
		return -1;
	if (!compression || !compression->unpack || !compression->unpack(&u)) {
		errno = u.write_error ?: ENOEXEC;
		return -1;
	}
	if (futimens(copy, (struct timespec[]){ status.st_atim, status.st_mtim }) < 0)
		return -1;
	return op_take_fd(&copy);
}
