// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/maps/kernel_code.h"

#include "libutil/cleanup.h"

void op_kernel_symbols_deinit(struct op_kernel_symbols *symbols)
{
	op_packed_symbols_destroy(OP_TAKE(symbols->names));
	op_array_deinit(&symbols->idle_code);
}

void op_kernel_code_deinit(struct op_kernel_code *kernel)
{
	op_address_space_deinit(&kernel->space);
	op_array_deinit(&kernel->idle_code);
}

/* A BPF program is one function, which has the name of its image. */
static bool name_whole_image(struct op_live_image *image, uint64_t size)
{
	image->symbols = op_packed_symbols_create();
	return image->symbols && op_packed_symbols_add(image->symbols, 0, image->info.name, 0) &&
	       op_packed_symbols_finish(image->symbols, (uint32_t)size);
}

static void take_symbols(struct op_kernel_code *kernel, struct op_live_image *image,
			 struct op_kernel_symbols *symbols)
{
	if (!image->symbols)
		image->symbols = OP_TAKE(symbols->names);
	if (image->info.kind != OP_IMAGE_KERNEL)
		return;
	op_array_deinit(&kernel->idle_code);
	kernel->idle_code = symbols->idle_code;
	symbols->idle_code = (op_key_ranges){ 0 };
	kernel->scheduler_code = symbols->scheduler_code;
}

struct op_image_path *op_kernel_code_resolve(struct op_kernel_code *kernel,
					     struct op_images *images, const struct op_map *map,
					     uint64_t salt)
{
	const uint64_t size = map->end - map->start;
	const uint64_t numbers[] = { salt, size };
	struct op_image info = { .id = map->id, .kind = map->kernel_kind, .name = map->path };

	if (!info.id.len)
		info.id = op_synthetic_id(map->path, numbers, OP_COUNT_OF(numbers));
	struct op_live_image *image = op_images_add(images, &info);

	if (!image)
		return NULL;
	if (map->symbols)
		take_symbols(kernel, image, map->symbols);
	if (info.kind == OP_IMAGE_BPF && !image->symbols && !name_whole_image(image, size))
		return NULL;
	return op_images_add_path(images, image, map->path);
}

static bool map_code(struct op_kernel_code *kernel, const struct op_map *map,
		     struct op_mapped_image mapped)
{
	const struct op_mapping mapping = {
		.start = map->start, .end = map->end, .offset = map->offset, .mapped = mapped
	};

	if (map->kernel_kind == OP_IMAGE_KERNEL) {
		op_image_path_release(kernel->vmlinux);
		kernel->vmlinux = op_image_path_hold(mapped.image_path);
	}
	return op_address_space_map(&kernel->space, &mapping);
}

/*
 * After records were lost, the list of BPF programs may be wrong, so it is dropped. Modules stay,
 * because they are followed through /proc and not through records.
 */
static bool forget_bpf_programs(struct op_address_space *space)
{
	uint64_t address = 0;

	for (const struct op_mapping *mapping; (mapping = op_address_space_next(space, address));) {
		address = mapping->end;
		if (mapping->mapped.image_path->image->info.kind == OP_IMAGE_BPF &&
		    !op_address_space_unmap(space, mapping->start, mapping->end))
			return false;
	}
	return true;
}

bool op_kernel_code_apply(struct op_kernel_code *kernel, const struct op_change *change,
			  struct op_mapped_image mapped)
{
	if (change->kind == OP_CHANGE_KERNEL_MAP)
		return map_code(kernel, &change->map, mapped);
	if (change->kind == OP_CHANGE_KERNEL_UNMAP)
		return op_address_space_unmap(&kernel->space, change->map.start, change->map.end);
	return forget_bpf_programs(&kernel->space);
}

struct op_image_path *op_kernel_image(struct op_kernel_code *kernel, struct op_images *images)
{
	if (!kernel->vmlinux)
		kernel->vmlinux = op_image_path_hold(
			op_images_placeholder(images, OP_IMAGE_KERNEL, OP_KERNEL_NAME));
	return kernel->vmlinux;
}

struct op_image_path *op_kernel_unknown_code(struct op_kernel_code *kernel,
					     struct op_images *images)
{
	if (!kernel->space.len)
		return op_kernel_image(kernel, images);
	if (!kernel->unknown_code)
		kernel->unknown_code = op_image_path_hold(
			op_images_placeholder(images, OP_IMAGE_MODULE, "[kernel]"));
	return kernel->unknown_code;
}

bool op_kernel_is_idle_code(const struct op_kernel_code *kernel, uint64_t address)
{
	const op_key_ranges *idle = &kernel->idle_code;
	const size_t at = OP_SEARCH(i, idle->len, idle->items[i].end <= address);

	return !idle->len || (at < idle->len && idle->items[at].start <= address);
}
