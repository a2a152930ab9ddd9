// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/unwind/code.h"

#include "libcollect/helper/handle.h"
#include "libcollect/maps/file_content.h"
#include "libcollect/unwind/arm/walk.h"
#include "libcollect/unwind/go.h"
#include "libcollect/unwind/table.h"
#include "libcollect/unwind/walk.h"
#include "libutil/dict.h"

enum { MAX_ANSWERS = 1 << 15 };

struct op_code {
	struct op_dict answers; /* from a struct question to a union answer */
	struct op_go_table *go; /* NULL unless the image has Go's table of functions */
	bool sought_go;
};

enum topic {
	LAYOUT,
	LAYOUT_AFTER_CALL,
	LAYOUT_FROM_ENTRY,
	CALL,
	CALL_MAY_LEAVE,
	GO_CALL_SITE,
	ARM_LAYOUT,
	ARM_LAYOUT_AFTER_CALL,
};

/* Every other address is given as its distance from `address`, which is a link-time one. */
struct question {
	uint64_t address;
	int32_t other;
	uint32_t topic;
};

/* An answer of zeros means that the code could not be read. */
union answer {
	struct op_layout layout;
	struct op_arm_layout arm_layout;
	struct op_call call;
	bool may_leave;
	uint64_t call_site;
};

void op_code_destroy(struct op_code *code)
{
	if (!code)
		return;
	op_dict_deinit(&code->answers);
	free(code->go);
	free(code);
}

static bool code_equals(struct op_code_reader *reader, uint64_t address, const char *bytes,
			size_t len)
{
	const struct op_cursor code = op_code_at(reader, address);

	return code.len >= len && !memcmp(code.data, bytes, len);
}

/* A handler returns to a trampoline's first instruction, but a sample may be at any. */
static const struct op_trampoline *trampoline_at(struct op_code_reader *reader, uint64_t pc,
						 bool after_call)
{
	for (const struct op_trampoline *each = reader->arch->trampolines; each->len; each++) {
		for (size_t back = after_call ? 1 : each->len; back--;) {
			if (code_equals(reader, pc - back, each->code, each->len))
				return each;
		}
	}
	return NULL;
}

static struct op_layout find_layout(struct op_code *code, struct op_code_reader *reader,
				    uint64_t pc, bool after_call)
{
	const struct op_trampoline *trampoline = trampoline_at(reader, pc, after_call);
	struct op_layout layout;

	if (trampoline)
		return (struct op_layout){
			.kind = OP_LAYOUT_SIGNAL,
			.stack_pointer = op_value_of(OP_SP, trampoline->registers_offset),
		};
	if (code->go && op_go_layout(code->go, reader->arch, pc - after_call, &layout))
		return layout;
	return op_walk_to_return(reader, pc, after_call);
}

static struct op_call find_call(struct op_code_reader *reader, uint64_t address)
{
	uint64_t target = 0;
	const enum op_flow flow = op_find_call_before(reader, address, &target);

	if (flow == OP_FLOW_CALL)
		return (struct op_call){ OP_CALL_DIRECT, target - address };
	return (struct op_call){ flow == OP_FLOW_STOP ? OP_CALL_NONE : OP_CALL_INDIRECT, 0 };
}

static uint64_t find_go_call_site(struct op_code *code, struct op_code_reader *reader,
				  uint64_t entry, uint64_t callee)
{
	struct op_go_function function;
	uint64_t last = entry;

	if (!code->go || !op_go_function_at(code->go, entry, &function) || function.start != entry)
		return 0;
	return op_count_calls(reader, entry, entry + function.size, callee, &last) > 1 ?
		       1 :
		       last - entry;
}

static union answer find_answer(struct op_code *code, struct op_code_reader *reader,
				struct question question)
{
	const uint64_t address = question.address;
	const uint64_t other = address + (uint64_t)(int64_t)question.other;
	union answer answer = { 0 };

	switch ((enum topic)question.topic) {
	case LAYOUT:
	case LAYOUT_AFTER_CALL:
		answer.layout =
			find_layout(code, reader, other, question.topic == LAYOUT_AFTER_CALL);
		break;
	case LAYOUT_FROM_ENTRY:
		answer.layout = op_walk_from_entry(reader, other, address + 1);
		break;
	case CALL:
		answer.call = find_call(reader, address + 1);
		break;
	case CALL_MAY_LEAVE:
		answer.may_leave = op_walk_may_jump_away(
			reader, address + 1 + find_call(reader, address + 1).target);
		break;
	case GO_CALL_SITE:
		answer.call_site = find_go_call_site(code, reader, address, other);
		break;
	case ARM_LAYOUT:
	case ARM_LAYOUT_AFTER_CALL:
		answer.arm_layout = op_arm_find_layout(reader, (uint32_t)other,
						       question.topic == ARM_LAYOUT_AFTER_CALL);
		break;
	}
	return answer;
}

/* Returns false if Go's table exists but could not be read just now. */
static bool prepare_go_table(struct op_code *code, const struct op_elf *elf)
{
	if (code->go) {
		code->go->reader.elf = elf;
		return true;
	}
	if (code->sought_go || !op_elf_has_go(elf))
		return true;
	OP_AUTO_FREE struct op_go_table *table = calloc(1, sizeof(*table));

	if (!table)
		return false;
	const bool found = op_go_table_init(table, elf);

	code->sought_go = table->reader.result == 0;
	if (found && code->sought_go)
		code->go = OP_TAKE(table);
	return code->sought_go;
}

static bool read_answer(struct op_code *code, const struct op_elf *elf, const struct op_arch *arch,
			struct question question, union answer *ret)
{
	struct op_code_reader reader = { .arch = arch, .elf = elf };

	if (!reader.elf || reader.elf->header.e_machine != arch->elf_machine ||
	    !prepare_go_table(code, reader.elf))
		return false;
	*ret = find_answer(code, &reader, question);
	if (code->go && code->go->reader.result < 0) {
		free(OP_TAKE(code->go));
		code->sought_go = false;
		return false;
	}
	return !reader.failed;
}

/** What travels to a helper and back. Go's table goes too, so that it is searched for only once. */
struct errand {
	struct stat status; /* of the file, when it was last known to hold the image */
	uint16_t elf_machine;
	struct question question;
	union answer answer;
	bool is_answered, sought_go, has_go;
	struct op_go_table go;
};

static int answer_in_helper(void *data, int handle)
{
	struct errand *errand = data;
	OP_AUTO_CLOSE int fd = op_handle_open(handle);
	OP_AUTO(op_elf_deinit) struct op_elf elf = { 0 };
	struct op_code code = { .sought_go = errand->sought_go };
	struct stat status;

	if (fd < 0 || op_elf_init_fd(&elf, fd, "", NULL) < 0)
		return -1;
	if (errand->has_go) {
		code.go = malloc(sizeof(*code.go));
		if (!code.go)
			return -1;
		*code.go = errand->go;
	}
	errand->is_answered = read_answer(&code, &elf, op_arch_of_elf_machine(errand->elf_machine),
					  errand->question, &errand->answer) &&
			      fstat(fd, &status) == 0 &&
			      op_is_same_version(&status, &errand->status);
	errand->sought_go = code.sought_go;
	errand->has_go = code.go != NULL;
	if (code.go)
		errand->go = *code.go;
	free(code.go);
	return -1;
}

/* Only a helper may read a remote file. Asking it costs less memory than a copy of the code. */
static bool ask_helper(struct op_code *code, const struct op_file *file, const struct op_arch *arch,
		       struct question question, union answer *ret)
{
	struct errand errand = { .status = file->status,
				 .elf_machine = arch->elf_machine,
				 .question = question,
				 .sought_go = code->sought_go,
				 .has_go = code->go != NULL };
	const struct op_helper_call call = { answer_in_helper, &errand, sizeof(errand), file->fd };

	if (code->go)
		errand.go = *code->go;
	if (!op_helpers_call(file->helpers,
			     op_file_subject(file->device, file->inode, file->image_path->path),
			     call, NULL) ||
	    !errand.is_answered)
		return false;
	if (errand.has_go && !code->go)
		code->go = malloc(sizeof(*code->go));
	if (errand.has_go && code->go)
		*code->go = errand.go;
	code->sought_go = errand.sought_go && (code->go || !errand.has_go);
	*ret = errand.answer;
	return true;
}

/* @address must be in @mapping, so for a return address it is the byte before. */
static union answer ask(const struct op_mapping *mapping, const struct op_arch *arch,
			enum topic topic, uint64_t address, uint64_t other)
{
	struct op_code **slot = op_unwind_code_of(mapping);
	const int64_t distance = (int64_t)(other - address);
	union answer answer = { 0 };

	if (!slot || distance != (int32_t)distance)
		return answer;
	if (!*slot && (*slot = calloc(1, sizeof(**slot))))
		(*slot)->answers.value_size = sizeof(answer);
	struct op_code *code = *slot;

	if (!code)
		return answer;
	const struct question question = { op_link_time_address(mapping, address),
					   (int32_t)distance, topic };
	union answer *kept = op_dict_find(&code->answers, &question, sizeof(question));

	if (kept)
		return *kept;
	const struct op_file *file = mapping->mapped.file;

	if (file && file->is_remote ?
		    !ask_helper(code, file, arch, question, &answer) :
		    !read_answer(code, op_unwind_elf_of(mapping), arch, question, &answer))
		return (union answer){ 0 };
	if (op_dict_len(&code->answers) == MAX_ANSWERS)
		op_dict_deinit(&code->answers);
	kept = op_dict_add(&code->answers, &question, sizeof(question), NULL);
	if (kept)
		*kept = answer;
	return answer;
}

struct op_layout op_layout_at(const struct op_mapping *mapping, const struct op_arch *arch,
			      uint64_t pc, bool after_call)
{
	return ask(mapping, arch, after_call ? LAYOUT_AFTER_CALL : LAYOUT, pc - after_call, pc)
		.layout;
}

struct op_arm_layout op_arm_layout_at(const struct op_mapping *mapping, uint64_t pc,
				      bool after_call)
{
	return ask(mapping, &op_arch_arm, after_call ? ARM_LAYOUT_AFTER_CALL : ARM_LAYOUT,
		   (pc & op_arch_arm.address_mask) - after_call, pc)
		.arm_layout;
}

struct op_layout op_layout_from_entry(const struct op_mapping *mapping, const struct op_arch *arch,
				      uint64_t pc, uint64_t entry)
{
	return ask(mapping, arch, LAYOUT_FROM_ENTRY, pc - 1, entry).layout;
}

struct op_call op_call_before(const struct op_mapping *mapping, const struct op_arch *arch,
			      uint64_t address)
{
	struct op_call call = ask(mapping, arch, CALL, address - 1, address).call;

	call.target += address;
	return call;
}

bool op_call_may_leave_image(const struct op_mapping *mapping, const struct op_arch *arch,
			     uint64_t address)
{
	return ask(mapping, arch, CALL_MAY_LEAVE, address - 1, address).may_leave;
}

uint64_t op_go_call_site(const struct op_mapping *mapping, const struct op_arch *arch,
			 uint64_t entry, uint64_t callee)
{
	const uint64_t distance = ask(mapping, arch, GO_CALL_SITE, entry, callee).call_site;

	return distance ? entry + distance : 0;
}
