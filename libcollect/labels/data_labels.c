// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/labels/data_labels.h"

#include "libcollect/maps/file_content.h"
#include "libcollect/maps/mapped_file.h"
#include "libcollect/maps/remote_file.h"
#include "libutil/text.h"

struct data_image {
	op_load_segments segments;
	struct op_variables variables;
	struct op_job *job; /* reads the variables of a remote file; NULL unless it is late */
	bool variables_were_read; /* they are read at the first sample in the image */
};

void op_data_labels_deinit(struct op_data_labels *labels)
{
	for (size_t i = 0; i < op_dict_len(&labels->images); i++) {
		struct data_image *image = op_dict_at(&labels->images, i);

		op_array_deinit(&image->segments);
		op_variables_deinit(&image->variables);
		op_job_end(&image->job);
	}
	op_dict_deinit(&labels->images);
	op_dict_deinit(&labels->strings);
}

int op_data_resolve(struct op_helpers *helpers, struct op_images *images,
		    const struct op_change *change, struct op_error *err,
		    struct op_image_path **ret)
{
	const char *path = change->map.path;
	const bool named_by_kernel = path[0] == '[' && !op_skip_prefix(path, "[anon");

	*ret = NULL;
	if (!named_by_kernel && op_mapped_path_is_anonymous(path))
		return 0;
	const size_t mark =
		op_mapped_path_is_marked_deleted(helpers, change) ? strlen(" (deleted)") : 0;
	OP_AUTO_FREE char *name = strndup(path, strlen(path) - mark);

	*ret = name ? op_images_placeholder(images, OP_IMAGE_FILE, name) : NULL;
	return *ret ? 0 : op_fail_memory(err);
}

/* NULL when memory runs out. */
static struct data_image *find_image(struct op_data_labels *labels, struct op_mapped_image mapped)
{
	const struct op_id *id = &mapped.image_path->image->info.id;

	labels->images.value_size = sizeof(struct data_image);
	return op_dict_add(&labels->images, id->bytes, id->len, NULL);
}

static bool load_image(struct op_data_labels *labels, struct op_data_space *space,
		       const struct op_map *map, struct op_mapped_image mapped)
{
	struct data_image *image = find_image(labels, mapped);

	if (!image)
		return false;
	OP_AUTO(op_binary_close_at)
	struct op_binary *binary = image->segments.len ? NULL : op_file_read(mapped.file);
	const struct op_binary *source = image->segments.len ? NULL :
					 binary		     ?:
							       mapped.file->outline;

	return (!source || op_binary_load_segments(source, &image->segments)) &&
	       op_data_space_load(space, map, mapped, &image->segments);
}

bool op_data_labels_follow(struct op_data_labels *labels, struct op_images *images,
			   struct op_process *process, const struct op_change *change,
			   struct op_mapped_image mapped)
{
	if (!process || !op_change_is_map(change))
		return true;
	struct op_data_space *space = &process->data;

	if (!mapped.image_path && change->kind == OP_CHANGE_DATA_MAP &&
	    op_data_space_starts_heap(space, &change->map))
		mapped.image_path = op_images_placeholder(images, OP_IMAGE_FILE, OP_MAPPING_HEAP);
	return op_data_space_map(space, &change->map, mapped.image_path) &&
	       (!mapped.image_path || !mapped.file || !mapped.file->is_elf ||
		load_image(labels, space, &change->map, mapped));
}

bool op_data_is_known(const struct op_process *process, const struct op_sample *sample)
{
	return process &&
	       op_data_space_name(&process->data, sample->data_address, sample->stack_pointer);
}

static void read_variables(struct data_image *image, const struct op_file *file)
{
	image->variables_were_read = true;
	if (file->is_remote || file->debug_is_remote) {
		image->job = op_remote_file_find_variables(file);
		return;
	}
	OP_AUTO(op_binary_close_at) struct op_binary *binary = op_file_read(file);

	if (binary)
		op_binary_variables(binary, NULL, &image->variables);
}

/* The variable at @address, or NULL. A file that can no longer be read is taken to have none. */
static const char *find_variable(struct op_data_labels *labels, const struct op_mapping *segment,
				 uint64_t address)
{
	struct data_image *image = find_image(labels, segment->mapped);

	if (!image)
		return NULL;
	if (!image->variables_were_read)
		read_variables(image, segment->mapped.file);
	if (op_job_answer(image->job)) {
		op_remote_file_take_variables(op_job_answer(image->job), &image->variables);
		op_job_end(&image->job);
	}
	return op_variables_find(&image->variables, address - segment->start + segment->offset);
}

struct data_place {
	const char *mapping, *variable; /* each may be NULL */
	bool is_in_image;
};

static struct data_place find_place(struct op_data_labels *labels, const struct op_process *process,
				    uint64_t address, uint64_t stack_pointer)
{
	if (!process)
		return (struct data_place){ 0 };
	const struct op_mapping *segment = op_address_space_find(&process->data.images, address);

	if (!segment)
		return (struct data_place){ .mapping = op_data_space_name(&process->data, address,
									  stack_pointer) };
	return (struct data_place){ segment->mapped.image_path->path,
				    find_variable(labels, segment, address), true };
}

/* Is every byte that a masked instruction may have touched in @first, as its first byte is? */
static bool stays_in_place(struct op_data_labels *labels, const struct op_process *process,
			   const struct op_sample *sample, struct data_place first)
{
	const struct data_place last = find_place(
		labels, process, sample->data_address + sample->data_leeway, sample->stack_pointer);

	/* A small variable may lie between two bytes that are in none. */
	return first.mapping == last.mapping && first.variable == last.variable &&
	       (first.variable || !first.is_in_image);
}

static bool add_label(struct op_data_labels *labels, const char *key, const char *value,
		      struct op_extra_labels *extra, uint32_t *set)
{
	return op_extra_labels_add(
		extra, (struct op_label){ key, op_dict_intern(&labels->strings, value) }, set);
}

bool op_data_labels_add(struct op_data_labels *labels, const struct op_process *process,
			const struct op_sample *sample, struct op_extra_labels *extra,
			uint32_t *set)
{
	static const char mapping_key[] = OP_LABEL_MAPPING, variable_key[] = OP_LABEL_VARIABLE;
	static const char direction_key[] = OP_LABEL_DIRECTION, reason_key[] = OP_LABEL_REASON;
	static const struct op_label by_access[] = {
		[OP_ACCESS_READ] = { direction_key, OP_DIRECTION_READ },
		[OP_ACCESS_WRITE] = { direction_key, OP_DIRECTION_WRITE },
		[OP_ACCESS_READ_WRITE] = { direction_key, OP_DIRECTION_READ_WRITE },
		[OP_ACCESS_IN_KERNEL] = { reason_key, OP_REASON_KERNEL },
		[OP_ACCESS_NO_MEMORY] = { reason_key, OP_REASON_NO_MEMORY },
		[OP_ACCESS_JOIN] = { reason_key, OP_REASON_JOIN },
		[OP_ACCESS_OVERWRITTEN] = { reason_key, OP_REASON_OVERWRITTEN },
		[OP_ACCESS_THREAD_LOCAL] = { reason_key, OP_REASON_THREAD_LOCAL },
		[OP_ACCESS_MANY_ADDRESSES] = { reason_key, OP_REASON_MANY_ADDRESSES },
		[OP_ACCESS_COMPUTED_JUMP] = { reason_key, OP_REASON_COMPUTED_JUMP },
		[OP_ACCESS_GENERATED_CODE] = { reason_key, OP_REASON_GENERATED_CODE },
		[OP_ACCESS_UNKNOWN_CODE] = { reason_key, OP_REASON_UNKNOWN_CODE },
	};
	struct op_label label = by_access[sample->access];
	struct data_place place = { 0 };

	if (label.key != reason_key)
		place = find_place(labels, process, sample->data_address, sample->stack_pointer);
	if (label.key == direction_key && sample->data_leeway &&
	    !stays_in_place(labels, process, sample, place))
		label = by_access[OP_ACCESS_MANY_ADDRESSES];
	if (label.key == reason_key)
		place = (struct data_place){ .mapping = OP_MAPPING_NO_ADDRESS };
	return (!label.key || op_extra_labels_add(extra, label, set)) &&
	       add_label(labels, mapping_key, place.mapping ?: OP_MAPPING_UNKNOWN, extra, set) &&
	       (!place.variable || add_label(labels, variable_key, place.variable, extra, set));
}
