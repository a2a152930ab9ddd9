// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/find_file.h"

#include <fcntl.h>

#include "libcollect/helper/handle.h"
#include "libcollect/maps/file_content.h"
#include "libcollect/maps/mapped_file.h"
#include "libimage/identity.h"
#include "libutil/file.h"

/* The group of the jobs that hash large files. No device has this number. */
#define HASHING_GROUP (UINT64_C(1) << 63)

void op_found_file_deinit(struct op_found_file *found)
{
	op_binary_close(OP_TAKE(found->binary));
	op_close_at(&found->fd);
}

/*
 * Open the file that @change maps. If the source gave a build-id, any file at the path will do,
 * since the caller compares build-ids. Otherwise it must be the very inode that was mapped.
 */
static int open_for(const struct op_change *change, struct stat *status)
{
	const struct op_map *map = &change->map;

	if (!map->id.len && !map->fd)
		return op_mapped_file_open(change, status);
	OP_AUTO_CLOSE int fd =
		map->fd ? op_handle_open(*map->fd) : op_open_regular(AT_FDCWD, map->path, 0);

	return fd >= 0 && fstat(fd, status) == 0 ? op_take_fd(&fd) : -1;
}

static bool was_written_since(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) < 0 || now.st_size != before->st_size ||
	       !op_is_same_time(now.st_mtim, before->st_mtim);
}

/* Read the file that open_for() gave. Empties @found if it is not what @map describes. */
static void identify(const struct op_map *map, const char *path, struct op_found_file *found)
{
	if (found->fd < 0)
		return;
	struct op_zip_member *member = &found->member;
	int result = op_binary_open_fd(found->fd, path, NULL, &found->binary);

	if (result == -ENOEXEC && map->offset && op_zip_member_at(found->fd, map->offset, member))
		result = op_binary_open_part(found->fd, member->offset, member->size, path, NULL,
					     &found->binary);
	if (!found->binary || !op_binary_elf(found->binary)->start)
		member->offset = member->size = 0;
	bool is_right = result == 0 || result == -ENOEXEC;

	/* The file may have been overwritten between the check of its times and the reading. */
	if (map->id.len)
		is_right = found->binary &&
			   op_id_same_build(&map->id, &op_binary_image(found->binary)->id);
	else if (!map->fd && was_written_since(found->fd, &found->status))
		is_right = false;
	if (!is_right)
		op_found_file_deinit(found);
	found->is_program = found->binary && op_binary_is_program(found->binary);
	found->has_symbols = found->binary && op_binary_has_symbols(found->binary);
}

/* The request's descriptor is the source's own, or else the file if it is open already. */
static void find_in_helper(struct op_message *request, struct op_message *answer)
{
	OP_AUTO(op_found_file_deinit) struct op_found_file found = { .fd = -1 };
	OP_AUTO_CLOSE int given = op_message_take_fd(request);
	struct op_change change;

	op_message_take(request, &change);
	op_message_take(request, &found.status);
	change.map.path = op_message_take_string(request);
	change.map.fd = change.map.fd ? &given : NULL;
	found.fd = given >= 0 && !change.map.fd ? op_take_fd(&given) :
						  open_for(&change, &found.status);
	identify(&change.map, change.map.path, &found);
	op_message_add(answer, found.status);
	op_message_add(answer, found.member);
	op_message_add(answer, found.is_program);
	op_message_add(answer, found.has_symbols);
	if (found.binary)
		op_binary_write_outline(found.binary, &answer->bytes);
	op_message_add_fd(answer, op_make_safe_to_hold(op_take_fd(&found.fd)));
}

void op_found_file_take(struct op_message *answer, const char *path, struct op_found_file *ret)
{
	op_message_take(answer, &ret->status);
	op_message_take(answer, &ret->member);
	op_message_take(answer, &ret->is_program);
	if (op_message_take(answer, &ret->has_symbols))
		ret->fd = op_message_take_fd(answer);
	ret->binary = op_binary_read_outline(op_message_take_rest(answer), path);
}

/* A file without a build-id is known by a hash of its code. */
static bool is_slow_to_identify(const struct op_found_file *found)
{
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	struct op_id id;

	return found->fd >= 0 && found->status.st_size > OP_LARGE_FILE_BYTES &&
	       op_elf_init_fd(&elf, found->fd, "", NULL) == 0 && !op_elf_build_id(&elf, &id);
}

struct op_job *op_find_file(struct op_helpers *helpers, const struct op_change *change,
			    const char *path, struct op_found_file *ret)
{
	const struct op_map *map = &change->map;
	struct op_message request = { 0 };

	if (!op_mapping_needs_helper(helpers, change)) {
		ret->fd = open_for(change, &ret->status);
		if (!helpers || !is_slow_to_identify(ret)) {
			identify(map, path, ret);
			return NULL;
		}
	}
	struct op_job_subject subject = op_mapping_subject(helpers, change);

	if (ret->fd >= 0) {
		subject.group = HASHING_GROUP;
		subject.is_lengthy = true;
	}
	op_message_add(&request, *change);
	op_message_add(&request, ret->status);
	op_buffer_add_string(&request.bytes, map->path);
	op_message_add_fd(&request,
			  ret->fd < 0 && map->fd ? op_handle_of(*map->fd) : op_take_fd(&ret->fd));
	struct op_job *job = op_job_start(helpers, subject, find_in_helper, &request);

	if (op_job_answer(job)) {
		op_found_file_take(op_job_answer(job), path, ret);
		op_job_end(&job);
	}
	return job;
}
