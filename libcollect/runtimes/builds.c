// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/builds.h"

#include "libcollect/maps/file_content.h"

/* Beyond this many, the oldest build that no process uses gives way to a new one. */
enum { USUAL_MOST_BUILDS = 64 };

static void destroy_build(struct op_runtime_build *build)
{
	if (build->result == 0 && build->context->runtime->close_build)
		build->context->runtime->close_build(build->context, build->state);
	free(build->failure);
	free(build);
}

void op_runtime_builds_deinit(struct op_runtime_builds *builds)
{
	for (size_t i = 0; i < builds->all.len; i++)
		destroy_build(builds->all.items[i]);
	op_array_deinit(&builds->all);
}

static void drop_oldest_unused(struct op_runtime_builds *builds)
{
	struct op_runtime_build **all = builds->all.items;

	for (size_t i = 0; i < builds->all.len; i++) {
		if (all[i]->users)
			continue;
		destroy_build(all[i]);
		memmove(all + i, all + i + 1, (--builds->all.len - i) * sizeof(*all));
		return;
	}
}

static bool can_read_machine(const struct op_runtime *runtime, const struct op_elf *elf)
{
	const struct op_arch *host = op_host_arch();

	if (!host || host->elf_machine != elf->header.e_machine ||
	    elf->is_64 != (host->word_size == sizeof(uint64_t)))
		return false;
	for (size_t i = 0; i < OP_COUNT_OF(runtime->elf_machines); i++) {
		if (runtime->elf_machines[i] == host->elf_machine)
			return true;
	}
	return false;
}

static void note_code(struct op_runtime_build *build, const struct op_elf *elf)
{
	for (size_t i = 0, count = 0; i < elf->segments.len && count < OP_BUILD_SEGMENTS; i++) {
		const GElf_Phdr *segment = &elf->segments.items[i];

		if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
			build->code[count++] =
				(struct op_segment){ segment->p_offset, segment->p_filesz,
						     segment->p_vaddr };
	}
}

static int examine(struct op_runtime_builds *builds, struct op_runtime_build *build,
		   struct op_file *mapped, struct op_error *err)
{
	const struct op_runtime *runtime = build->context->runtime;
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	const struct op_runtime_file file = { mapped->image_path->path, &elf, mapped->device,
					      mapped->inode, mapped->fd };
	struct op_runtime_symbol marker = { .name = runtime->symbol };

	if (mapped->is_remote)
		return op_fail(err, EREMOTE, "%s is on a remote file system", file.path);
	if (mapped->member_size || !op_file_holds_image(mapped) ||
	    op_elf_init_fd(&elf, file.fd, file.path, err) < 0)
		return -ENOEXEC;
	if (marker.name && (op_runtime_find_symbols(&file, &marker, 1, err) < 0 || !marker.address))
		return -ENOEXEC;
	if (!can_read_machine(runtime, &elf))
		return op_fail(err, ENOTSUP,
			       "%s is for an architecture on which they cannot be read", file.path);
	note_code(build, &elf);
	if (!builds->is_started[runtime->id] && runtime->start)
		OP_TRY(runtime->start(build->context, err));
	builds->is_started[runtime->id] = true;
	return runtime->open_build(build->context, &file, err, &build->state);
}

struct op_runtime_build *op_runtime_builds_get(struct op_runtime_builds *builds,
					       struct op_runtime_context *context,
					       struct op_file *file)
{
	const struct op_id *id = &file->image_path->image->info.id;
	struct op_error err = { 0 };

	for (size_t i = 0; i < builds->all.len; i++) {
		struct op_runtime_build *build = builds->all.items[i];

		if (build->context == context && build->inode == file->inode &&
		    build->device == file->device && op_id_equal(&build->id, id))
			return build;
	}
	if (builds->all.len >= USUAL_MOST_BUILDS)
		drop_oldest_unused(builds);
	struct op_runtime_build *build = malloc(sizeof(*build));

	if (!build || !op_array_push(&builds->all, build)) {
		free(build);
		return NULL;
	}
	*build = (struct op_runtime_build){ context, *id, file->device, file->inode, .result = 0 };
	build->result = examine(builds, build, file, &err);
	if (build->result < 0 && build->result != -ENOEXEC &&
	    (build->failure = malloc(sizeof(err))))
		*build->failure = err;
	return build;
}

bool op_runtime_build_bias(const struct op_runtime_build *build, const struct op_mapping *mapping,
			   uint64_t *ret)
{
	for (const struct op_segment *code = build->code; code < build->code + OP_BUILD_SEGMENTS;
	     code++) {
		if (mapping->offset < code->offset + code->size &&
		    code->offset < mapping->offset + (mapping->end - mapping->start)) {
			*ret = mapping->start - mapping->offset - (code->address - code->offset);
			return true;
		}
	}
	return false;
}
