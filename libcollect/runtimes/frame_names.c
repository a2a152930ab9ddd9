// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/frame_names.h"

/* What the allocator and the table add to each name. */
enum { OVERHEAD_BYTES = 64 };

struct frame_name {
	struct op_runtime_function function; /* points into `text` */
	size_t bytes;
	bool is_kept;
	char text[];
};

void op_frame_names_deinit(struct op_frame_names *names)
{
	for (size_t i = 0; i < names->by_key.slot_count; i++)
		free(names->by_key.slots[i].value);
	op_intmap_deinit(&names->by_key);
	names->bytes = 0;
}

static void remember(struct op_frame_names *names, uint64_t key,
		     const struct op_runtime_function *function)
{
	const size_t name_size = strlen(function->name) + 1, file_size = strlen(function->file) + 1;
	const size_t size = sizeof(struct frame_name) + name_size + file_size;

	if (!op_may_take(names->allowance, OP_MEMORY_NAMES, size + OVERHEAD_BYTES))
		return;
	struct frame_name *name = malloc(size);

	if (!name || !op_intmap_put(&names->by_key, key, name)) {
		free(name);
		return;
	}
	name->function = (struct op_runtime_function){
		.name = memcpy(name->text, function->name, name_size),
		.file = memcpy(name->text + name_size, function->file, file_size),
		.first_line = function->first_line,
	};
	name->bytes = size + OVERHEAD_BYTES;
	name->is_kept = false;
	names->bytes += name->bytes;
}

uint64_t op_frame_names_add(struct op_frame_names *names,
			    const struct op_runtime_function *function, uint32_t line)
{
	const struct op_name range = op_runtime_range(function);

	if (!op_intmap_get(&names->by_key, range.start))
		remember(names, range.start, function);
	return op_runtime_key(&range, line);
}

static struct frame_name *find(const struct op_frame_names *names, uint64_t key)
{
	return op_intmap_get(&names->by_key, key - op_runtime_line(key));
}

bool op_frame_names_list(const struct op_frame_names *names, const uint64_t *keys, size_t count,
			 struct op_name_list *list)
{
	const struct frame_name *last = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct frame_name *name = find(names, keys[i]);
		struct op_name record;

		if (!name || name == last)
			continue;
		last = name;
		if (!op_runtime_name(&name->function, &list->arena, &record) ||
		    !op_array_push(&list->names, record))
			return false;
	}
	return true;
}

void op_frame_names_keep(struct op_frame_names *names, const struct op_live_frame *frames,
			 size_t depth)
{
	for (size_t i = 0; names->by_key.len && i < depth; i++) {
		const struct op_image_path *where = frames[i].image_path;
		struct frame_name *name = where && where->image->info.kind == OP_IMAGE_RUNTIME ?
						  find(names, frames[i].key) :
						  NULL;

		if (name)
			name->is_kept = true;
	}
}

void op_frame_names_trim(struct op_frame_names *names)
{
	struct op_frame_names kept = { .allowance = names->allowance };

	for (size_t i = 0; i < names->by_key.slot_count; i++) {
		struct op_intmap_slot *slot = &names->by_key.slots[i];
		struct frame_name *name = slot->value;

		if (!name || !name->is_kept || !op_intmap_put(&kept.by_key, slot->key, name))
			continue;
		name->is_kept = false;
		kept.bytes += name->bytes;
		slot->value = NULL;
	}
	op_frame_names_deinit(names);
	*names = kept;
}
