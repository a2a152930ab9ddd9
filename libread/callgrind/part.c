// SPDX-License-Identifier: GPL-2.0-or-later
#include "libread/callgrind/part.h"

#include "libformat/runtime_frames.h"

void op_callgrind_part_init(struct op_callgrind_part *part)
{
	*part = (struct op_callgrind_part){
		.objects.value_size = sizeof(struct op_callgrind_object),
		.pieces.value_size = sizeof(struct op_callgrind_piece),
		.arcs.value_size = sizeof(uint64_t),
	};
}

void op_callgrind_part_deinit(struct op_callgrind_part *part)
{
	for (size_t i = 0; i < op_dict_len(&part->objects); i++) {
		struct op_callgrind_object *object = op_dict_at(&part->objects, i);

		for (size_t event = 0; object->counts && event < part->events.len; event++)
			op_key_counts_deinit(&object->counts[event]);
		free(object->counts);
		op_array_deinit(&object->names);
	}
	op_array_deinit(&part->events);
	op_dict_deinit(&part->objects);
	op_dict_deinit(&part->pieces);
	op_dict_deinit(&part->arcs);
	op_arena_deinit(&part->arena);
}

static struct op_callgrind_object *find_object(struct op_callgrind_part *part, const char *path)
{
	struct op_callgrind_object *object = op_dict_add(&part->objects, path, strlen(path), NULL);

	if (!object || object->counts)
		return object;
	object->path = op_dict_entry_of(object)->key;
	object->counts = calloc(part->events.len, sizeof(*object->counts));
	return object->counts ? object : NULL;
}

const struct op_callgrind_piece *op_callgrind_part_piece(struct op_callgrind_part *part,
							 const char *path,
							 const struct op_counted_piece *about)
{
	const uint64_t identity[] = { (uintptr_t)path,	      (uintptr_t)about->function,
				      (uintptr_t)about->home, (uintptr_t)about->file,
				      about->entry_address,   about->entry_line };
	bool added;
	struct op_callgrind_piece *piece =
		op_dict_add(&part->pieces, identity, sizeof(identity), &added);

	if (!piece || !added)
		return piece;
	piece->object = find_object(part, *path ? path : OP_COUNTED_UNKNOWN_PATH);
	return piece->object && op_counted_name(about, &part->arena, &piece->name) &&
			       op_array_push(&piece->object->names, piece->name) ?
		       piece :
		       NULL;
}

int op_callgrind_part_count(struct op_callgrind_part *part, size_t event,
			    const struct op_callgrind_piece *piece, uint64_t line, uint64_t count)
{
	uint64_t *total = &part->events.items[event].total;

	if (__builtin_add_overflow(*total, count, total))
		return -EOVERFLOW;
	return op_key_counts_add(&piece->object->counts[event], op_runtime_key(&piece->name, line),
				 (struct op_tally){ count, count }) ?
		       0 :
		       -ENOMEM;
}

bool op_callgrind_part_finish(struct op_callgrind_part *part)
{
	op_dict_deinit(&part->pieces);
	for (size_t i = 0; i < op_dict_len(&part->objects); i++) {
		struct op_callgrind_object *object = op_dict_at(&part->objects, i);

		op_array_sort(&object->names, op_compare_names);
		for (size_t event = 0; event < part->events.len; event++) {
			if (!op_key_counts_merge_pending(&object->counts[event]))
				return false;
		}
	}
	return true;
}
