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
	if (!process || (change->kind != OP_CHANGE_MAP && change->kind != OP_CHANGE_DATA_MAP))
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

bool op_data_labels_add(struct op_data_labels *labels, const struct op_process *process,
			const struct op_sample *sample, struct op_extra_labels *extra,
			uint32_t *set)
{
	static const char mapping_key[] = OP_LABEL_MAPPING, variable_key[] = OP_LABEL_VARIABLE;
	const uint64_t address = sample->data_address;
	const struct op_mapping *segment =
		process ? op_address_space_find(&process->data.images, address) : NULL;
	const char *mapping = NULL, *variable = NULL;

	if (segment) {
		mapping = segment->mapped.image_path->path;
		variable = find_variable(labels, segment, address);
	} else if (process) {
		mapping = op_data_space_name(&process->data, address, sample->stack_pointer);
	}
	mapping = op_dict_intern(&labels->strings, mapping ?: OP_MAPPING_UNKNOWN);
	if (!op_extra_labels_add(extra, (struct op_label){ mapping_key, mapping }, set))
		return false;
	if (!variable)
		return true;
	variable = op_dict_intern(&labels->strings, variable);
	return op_extra_labels_add(extra, (struct op_label){ variable_key, variable }, set);
}
