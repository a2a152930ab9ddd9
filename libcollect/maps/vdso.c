// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/vdso.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

enum { VDSO_MAX_BYTES = 1 << 20 };

static struct op_binary *read_from_process(const struct op_change *change)
{
	uint64_t len = change->map.end - change->map.start;
	struct op_binary *binary = NULL;
	char path[32];

	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", change->tid);
	OP_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	OP_AUTO_FREE void *bytes = fd >= 0 && len <= VDSO_MAX_BYTES ? malloc((size_t)len) : NULL;

	if (bytes && op_read_at(fd, bytes, (size_t)len, change->map.start) == 0)
		op_binary_open_memory(bytes, (size_t)len, OP_VDSO_NAME, NULL, &binary);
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
		like_ours ? op_binary_open_own_vdso() : read_from_process(change);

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
