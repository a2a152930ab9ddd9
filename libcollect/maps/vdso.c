// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/vdso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { VDSO_MAX_BYTES = 1 << 20 };

struct place {
	uint32_t tid;
	uint64_t start, end;
};

static void read_memory(struct place place, struct op_buffer *ret)
{
	const uint64_t len = place.end - place.start;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", place.tid);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	void *room = fd >= 0 && len <= VDSO_MAX_BYTES ? op_buffer_reserve(ret, (size_t)len) : NULL;

	if (room && op_read_at(fd, room, (size_t)len, place.start) == 0)
		ret->len = (size_t)len;
}

static void read_in_helper(struct op_message *request, struct op_message *answer)
{
	struct place place;

	op_message_take(request, &place);
	read_memory(place, &answer->bytes);
}

static struct op_binary *read_from_process(struct op_helpers *helpers,
					   const struct op_change *change)
{
	const struct place place = { change->tid, change->map.start, change->map.end };
	OP_AUTO(op_message_deinit) struct op_message answer = { 0 };
	struct op_message request = { 0 };
	struct op_binary *binary = NULL;

	if (op_needs_helper(helpers, place.tid)) {
		op_message_add(&request, place);
		op_helpers_ask(helpers, op_process_subject(place.tid), read_in_helper, &request,
			       &answer);
	} else {
		read_memory(place, &answer.bytes);
	}
	if (answer.bytes.len)
		op_binary_open_memory(answer.bytes.data, answer.bytes.len, OP_VDSO_NAME, NULL,
				      &binary);
	return binary;
}

/* Add the vdso's image, which takes @binary over. If @binary is NULL, the image has no names. */
static struct op_image_path *add_image(struct op_images *images, struct op_binary *binary,
				       struct op_id id)
{
	struct op_image info = { .id = id.len ? id : op_synthetic_id(OP_VDSO_NAME, NULL, 0) };

	if (binary)
		info = *op_binary_image(binary);
	info.kind = OP_IMAGE_VDSO;
	info.name = OP_VDSO_NAME;
	struct op_live_image *image = op_images_add(images, &info);

	if (image && !image->in_memory)
		image->in_memory = binary;
	else
		op_binary_close(binary);
	return op_images_add_path(images, image, OP_VDSO_NAME);
}

struct op_image_path *op_vdsos_resolve(struct op_vdsos *vdsos, struct op_images *images,
				       const struct op_change *change)
{
	const struct op_id *id = &change->map.id;
	bool wide = change->map.start > UINT32_MAX;
	struct op_image_path **known = wide ? &vdsos->wide : &vdsos->narrow;

	if (*known && (!id->len || op_id_equal(id, &(*known)->image->info.id)))
		return *known;

	bool like_ours = id->len || wide == (sizeof(void *) == 8);
	struct op_binary *binary =
		like_ours ? op_binary_open_own_vdso() : read_from_process(vdsos->helpers, change);

	if (binary && id->len && !op_id_equal(id, &op_binary_image(binary)->id))
		op_binary_close(OP_TAKE(binary));
	/*
	 * Remember the image only if its word size is what its address suggests: a 64-bit process
	 * can move its vdso below 4 GiB, where 32-bit processes have theirs.
	 */
	if (!binary || wide != (op_binary_image(binary)->word_size == 8))
		return add_image(images, binary, *id);
	*known = op_image_path_hold(add_image(images, binary, *id));
	return *known;
}
