// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/kernel/bpf_scan.h"

#include <inttypes.h>
#include <linux/bpf.h>
#include <stdio.h>
#include <sys/syscall.h>

#include "libutil/cleanup.h"
#include "libutil/cursor.h"

enum { MAX_FUNCTIONS = 256 }; /* the verifier's limit for one program */

struct program {
	union {
		struct bpf_prog_info info;
		/* `nr_prog_tags` and `prog_tags`, which headers before 5.0 lack. */
		struct {
			uint8_t before_tags[180];
			uint32_t tag_count;
			uint64_t tags_address;
		};
	};
	uint64_t starts[MAX_FUNCTIONS];
	uint32_t sizes[MAX_FUNCTIONS];
	uint8_t tags[MAX_FUNCTIONS][BPF_TAG_SIZE];
};

/* The kernel wants the unused part of @attr zeroed, which an initialiser does not promise. */
static int call_with_id(enum bpf_cmd command, uint32_t id, union bpf_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	attr->prog_id = id;
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

static uint32_t next_id(uint32_t id)
{
	union bpf_attr attr;

	return call_with_id(BPF_PROG_GET_NEXT_ID, id, &attr) == 0 ? attr.next_id : 0;
}

uint64_t op_bpf_generation(void)
{
	uint64_t sum = 0;

	for (uint32_t id = 0; (id = next_id(id));)
		sum += op_hash_u64(id);
	return sum;
}

static bool describe(uint32_t id, struct program *program)
{
	union bpf_attr attr;
	OP_AUTO_CLOSE int fd = call_with_id(BPF_PROG_GET_FD_BY_ID, id, &attr);
	struct bpf_prog_info *info = &program->info;

	memset(program, 0, sizeof(*program));
	info->nr_jited_ksyms = info->nr_jited_func_lens = program->tag_count = MAX_FUNCTIONS;
	info->jited_ksyms = (uintptr_t)program->starts;
	info->jited_func_lens = (uintptr_t)program->sizes;
	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = (uint32_t)fd;
	attr.info.info_len = offsetof(struct program, starts);
	attr.info.info = (uintptr_t)info;
	program->tags_address = (uintptr_t)program->tags;
	if (fd >= 0 && syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr)) == 0)
		return true;
	/* Before Linux 5.0, functions had no tags of their own. */
	program->tags_address = program->tag_count = 0;
	return fd >= 0 && syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr)) == 0;
}

/*
 * Name the function as kallsyms does, "bpf_prog_TAG_NAME". Only a program's first function gets the
 * NAME here, because the names of the others are only in its BTF.
 */
static void name_function(const struct program *program, size_t index, struct op_kernel_part *part)
{
	const struct bpf_prog_info *info = &program->info;
	struct op_cursor tag =
		op_cursor_over(program->tag_count ? program->tags[index] : info->tag, BPF_TAG_SIZE);
	const char *name = index ? "" : info->name;

	tag.big_endian = true;
	snprintf(part->name, sizeof(part->name), "bpf_prog_%016" PRIx64 "%s%.*s",
		 op_cursor_u64(&tag), *name ? "_" : "", (int)sizeof(info->name), name);
}

int op_bpf_list(struct op_error *err, op_kernel_parts *functions)
{
	struct program program;

	for (uint32_t id = 0; (id = next_id(id));) {
		if (!describe(id, &program))
			continue;
		for (size_t i = 0; i < MAX_FUNCTIONS && program.starts[i] && program.sizes[i];
		     i++) {
			struct op_kernel_part part = { .kind = OP_IMAGE_BPF,
						       .start = program.starts[i],
						       .end = program.starts[i] + program.sizes[i],
						       .instance = id };

			name_function(&program, i, &part);
			if (!op_array_push(functions, part))
				return op_fail_memory(err);
		}
	}
	return 0;
}
