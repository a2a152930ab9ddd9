// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/input_kinds.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "libutil/file.h"

#define UTF16_HINT \
	"Convert a file of Callgrind's with iconv -f UTF-16 -t UTF-8. A list of addresses needs opimport --image."

/* Files that no kind takes as they are, but whose first bytes show what must be done with them. */
static const struct near_miss {
	const char *magic, *problem, *hint;
} near_misses[] = {
	{ "PERFILE2", " in place: it is perf's",
	  "Add it to a session with opimport --session-dir=DIR, and report on that." },
	{ "\x1f\x8b", ": it is compressed with gzip", "Unpack it first, with gunzip." },
	{ "BZh", ": it is compressed with bzip2", "Unpack it first, with bunzip2." },
	{ "\3757zXZ", ": it is compressed with xz", "Unpack it first, with unxz." },
	{ "\x28\xb5\x2f\xfd", ": it is compressed with zstd", "Unpack it first, with unzstd." },
	{ "\xff\xfe", ": it is text in UTF-16", UTF16_HINT },
	{ "\xfe\xff", ": it is text in UTF-16", UTF16_HINT },
};

static int copy_stream(const char *path, struct op_candidate *candidate, struct op_error *err)
{
	int fd = op_stream_copy(candidate->options->streams, path, candidate->path, err);

	OP_TRY(fd);
	candidate->fd = fd;
	candidate->is_copy = true;
	return 0;
}

static int open_content(struct op_candidate *candidate, struct op_error *err)
{
	const char *path = candidate->path;
	struct stat status;

	if (!strcmp(path, "-")) {
		candidate->path = "standard input";
		return copy_stream(NULL, candidate, err);
	}
	if (stat(path, &status) < 0)
		return op_fail_errno(err, "cannot open %s", path);
	if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode) && !S_ISFIFO(status.st_mode))
		return op_fail(err, EINVAL, "cannot read %s: it is no file, directory or pipe",
			       path);
	if (S_ISFIFO(status.st_mode))
		return copy_stream(path, candidate, err);
	candidate->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	return candidate->fd < 0 ? op_fail_errno(err, "cannot open %s", path) : 0;
}

static int examine(struct op_candidate *candidate, struct op_error *err)
{
	struct stat status;

	OP_TRY(open_content(candidate, err));
	if (fstat(candidate->fd, &status) < 0)
		return op_fail_errno(err, "cannot read %s", candidate->path);
	candidate->is_directory = S_ISDIR(status.st_mode);
	if (candidate->is_directory)
		return 0;
	candidate->size = (uint64_t)status.st_size;
	candidate->head_len = (size_t)OP_MIN(candidate->size, sizeof(candidate->head));
	if (op_read_at(candidate->fd, candidate->head, candidate->head_len, 0) < 0)
		return op_fail_errno(err, "cannot read %s", candidate->path);
	return 0;
}

static void candidate_deinit(struct op_candidate *candidate)
{
	op_close_at(&candidate->fd);
}

static int fail_unknown(const struct op_candidate *candidate,
			const struct op_input_kind *const *kinds, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer known = { 0 };
	bool empty = !candidate->is_directory && !candidate->size;

	for (size_t i = 0; i < OP_COUNT_OF(near_misses); i++) {
		const struct near_miss *miss = &near_misses[i];

		if (candidate->head_len >= strlen(miss->magic) &&
		    !memcmp(candidate->head, miss->magic, strlen(miss->magic)))
			return op_hint(err,
				       op_fail(err, EINVAL, "cannot read %s%s", candidate->path,
					       miss->problem),
				       "%s", miss->hint);
	}
	for (size_t i = 0; kinds[i]; i++) {
		if (kinds[i]->description)
			op_buffer_printf(&known, "%s%s", known.len ? "; " : "",
					 kinds[i]->description);
	}
	if (candidate->options->extra_kind)
		op_buffer_printf(&known, "; %s", candidate->options->extra_kind->description);
	return op_hint(err,
		       op_fail(err, EINVAL, "cannot read %s: %s", candidate->path,
			       empty ? "it is empty" : "it is not profile data of a known kind"),
		       "Give one of these: %s.", op_buffer_text(&known));
}

int op_inputs_open_as(const struct op_input_kind *const *kinds, const char *path,
		      const struct op_open_options *options, struct op_error *err,
		      op_inputs *inputs)
{
	OP_AUTO(candidate_deinit)
	struct op_candidate candidate = { .path = path, .fd = -1, .options = options };

	OP_TRY(examine(&candidate, err));
	if (options->extra_kind && options->extra_kind->matches(&candidate))
		return options->extra_kind->open(&candidate, err, inputs);
	for (size_t i = 0; kinds[i]; i++) {
		if (kinds[i]->matches(&candidate))
			return kinds[i]->open(&candidate, err, inputs);
	}
	return fail_unknown(&candidate, kinds, err);
}
