// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/runtimes/bpf/program.h"

#include "libcollect/runtimes/bpf/loader.h"
#include "libmachine/bpf_map.h"
#include "libmachine/record_clock.h"

int op_bpf_attach(struct op_source *source, struct op_error *err)
{
	struct op_bpf_program program;

	if (!source || !source->attach_program)
		return op_hint(err, op_fail(err, ENOSYS, "the driver cannot run a BPF program"),
			       "Record with --backend=perf.");
	if (source->program)
		return 0;
	OP_TRY(op_bpf_load(err, &program));
	return source->attach_program(source, &program, err);
}

/* The executable is the lowest mapping of the application. */
static const struct op_file *executable_of(const struct op_process *process)
{
	for (const struct op_mapping *mapping = op_address_space_next(&process->space, 0); mapping;
	     mapping = op_address_space_next(&process->space, mapping->end)) {
		if (mapping->mapped.file && mapping->mapped.image_path == process->app)
			return mapping->mapped.file;
	}
	return NULL;
}

static void forget_least_used(int map)
{
	struct op_bpf_executable key, oldest = { 0 };
	uint64_t oldest_use = UINT64_MAX;
	struct op_bpf_walk walk;

	for (const void *last = NULL; op_bpf_map_next_key(map, last, &key) == 0; last = &key) {
		if (op_bpf_map_get(map, &key, &walk) == 0 && walk.last_used < oldest_use) {
			oldest = key;
			oldest_use = walk.last_used;
		}
	}
	op_bpf_map_remove(map, &oldest);
}

int op_bpf_set_walk(const struct op_bpf_program *program, const struct stat *executable,
		    const struct op_bpf_walk *walk)
{
	const struct op_bpf_executable key = { executable->st_ino, (__u64)executable->st_size };
	struct op_bpf_walk entry = *walk;

	entry.last_used = (uint64_t)op_record_clock();
	if (op_bpf_map_set(program->executables, &key, &entry) == 0)
		return 0;
	if (errno == E2BIG)
		forget_least_used(program->executables);
	return op_bpf_map_set(program->executables, &key, &entry);
}

int op_bpf_walk_executable(struct op_source *source, const struct op_process *process,
			   const struct op_bpf_walk *walk, struct op_error *err)
{
	const struct op_file *file = executable_of(process);

	OP_TRY(op_bpf_attach(source, err));
	if (!file)
		return op_fail(err, ENOENT, "the executable of its process could not be opened");
	if (op_bpf_set_walk(source->program, &file->status, walk) < 0)
		return op_fail_errno(err, "cannot tell the BPF program of %s", process->app->path);
	return 0;
}
