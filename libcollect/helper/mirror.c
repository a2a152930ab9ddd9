// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/helper/mirror.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "libcollect/helper/handle.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { MAX_BYTES = 64 << 20, COMPARED_BYTES = 256 };
/* A copy has this much room to grow, so that most appends take only one job. */
enum { SPARE_BYTES = 64 << 10 };

struct op_mirror {
	struct op_mirror_options options;
	int handle, copy;
	struct op_job *job;
	size_t room; /* the bytes that are reserved for the copy */
	bool is_refused; /* the file has outgrown `room`, and gets no more */
	bool is_whole;
	char path[];
};

struct op_mirror *op_mirror_create(const struct op_mirror_options *options)
{
	const size_t path_bytes = strlen(options->subject.path) + 1;
	OP_AUTO_FREE struct op_mirror *mirror = malloc(sizeof(*mirror) + path_bytes);

	if (!mirror)
		return NULL;
	*mirror = (struct op_mirror){ .options = *options,
				      .handle = -1,
				      .copy = memfd_create("opsample-mirror", MFD_CLOEXEC) };
	mirror->options.subject.path = memcpy(mirror->path, options->subject.path, path_bytes);
	if (mirror->copy < 0)
		return NULL;
	/* If this is refused, the first update asks again. */
	op_helpers_reserve(options->helpers, &mirror->room, SPARE_BYTES);
	return OP_TAKE(mirror);
}

void op_mirror_destroy(struct op_mirror *mirror)
{
	if (!mirror)
		return;
	op_job_end(&mirror->job);
	op_close_at(&mirror->handle);
	op_close_at(&mirror->copy);
	op_helpers_reserve(mirror->options.helpers, &mirror->room, 0);
	free(mirror);
}

void op_mirror_follow(struct op_mirror *mirror, int handle)
{
	op_close_at(&mirror->handle);
	mirror->handle = handle;
}

int op_mirror_fd(const struct op_mirror *mirror)
{
	return mirror->copy;
}

static bool have_same_bytes(int a, int b, size_t len, off_t offset)
{
	char bytes[2][COMPARED_BYTES];

	return op_read_at(a, bytes[0], len, (uint64_t)offset) == 0 &&
	       op_read_at(b, bytes[1], len, (uint64_t)offset) == 0 &&
	       !memcmp(bytes[0], bytes[1], len);
}

/* Does @file begin with the @size bytes of @copy, as far as their first and last ones show? */
static bool begins_with(int file, int copy, off_t size)
{
	const size_t len = (size_t)OP_MIN(size, COMPARED_BYTES);

	return have_same_bytes(file, copy, len, 0) &&
	       have_same_bytes(file, copy, len, size - (off_t)len);
}

/* The answer is the file's size, and whether the copy is up to date. */
static void update_copy(struct op_message *request, struct op_message *answer)
{
	OP_AUTO_CLOSE int handle = op_message_take_fd(request);
	OP_AUTO_CLOSE int copy = op_message_take_fd(request);
	OP_AUTO_CLOSE int file = op_handle_open(handle);
	struct op_mirror_options options;
	struct stat theirs, ours;
	size_t room;
	bool is_refused;

	op_message_take(request, &options);
	op_message_take(request, &room);
	op_message_take(request, &is_refused);
	if (file < 0 || fstat(file, &theirs) < 0 || fstat(copy, &ours) < 0)
		return;
	const bool was_touched =
		theirs.st_size == ours.st_size && (theirs.st_mtim.tv_sec != ours.st_mtim.tv_sec ||
						   theirs.st_mtim.tv_nsec != ours.st_mtim.tv_nsec);
	const bool only_grew = !(was_touched && options.time_shows_rewrite) &&
			       begins_with(file, copy, ours.st_size);
	const off_t kept = only_grew ? ours.st_size : 0;
	bool done;

	if (theirs.st_size > (off_t)room)
		done = is_refused && ftruncate(copy, options.size_when_too_large) == 0;
	else
		done = (only_grew || ftruncate(copy, 0) == 0) &&
		       op_copy_range(file, (uint64_t)kept, copy, (uint64_t)kept,
				     (uint64_t)OP_MAX(theirs.st_size - kept, 0)) == 0;
	done = done && futimens(copy, (struct timespec[]){ theirs.st_atim, theirs.st_mtim }) == 0;
	op_message_add(answer, theirs.st_size);
	op_message_add(answer, done);
}

/* Returns true if the file did not fit, so that the job must be done again. */
static bool take_answer(struct op_mirror *mirror)
{
	struct op_message *answer = op_job_answer(mirror->job);
	off_t size;
	bool done;

	if (!answer)
		return false;
	const bool has_size = op_message_take(answer, &size);

	op_message_take(answer, &done);
	mirror->is_whole |= done;
	op_job_end(&mirror->job);
	if (!has_size || done || size <= (off_t)mirror->room)
		return false;
	mirror->is_refused =
		size > MAX_BYTES || !op_helpers_reserve(mirror->options.helpers, &mirror->room,
							(size_t)(size + size / 16) + SPARE_BYTES);
	return true;
}

static void start_job(struct op_mirror *mirror)
{
	struct op_message request = { 0 };

	op_message_add(&request, mirror->options);
	op_message_add(&request, mirror->room);
	op_message_add(&request, mirror->is_refused);
	op_message_lend_fd(&request, mirror->handle);
	op_message_lend_fd(&request, mirror->copy);
	mirror->job = op_job_start(mirror->options.helpers, mirror->options.subject, update_copy,
				   &request);
}

bool op_mirror_update(struct op_mirror *mirror)
{
	take_answer(mirror);
	if (mirror->job)
		return mirror->is_whole;
	start_job(mirror);
	if (take_answer(mirror)) {
		start_job(mirror);
		take_answer(mirror);
	}
	return mirror->is_whole;
}
