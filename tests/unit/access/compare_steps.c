// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * compare_steps STEPS COMMAND...: checks time by data's addresses against single-stepping.
 *
 * It lets COMMAND run, and every few milliseconds steps it through a burst of instructions. After
 * each step, the guards are asked what a sample there would be given. The truth is the address that
 * Zydis works out for the instruction that really ran, from the registers before it ran.
 *
 * It prints how many steps it made, how many got an address, and how many of those were wrong.
 */
#include <Zydis/Zydis.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "libcollect/access/guards.h"
#include "libimage/binary.h"
#include "libutil/dict.h"

enum { BURST_STEPS = 500, MICROSECONDS_BETWEEN_BURSTS = 3000 };

struct image {
	struct op_binary *binary;
	struct op_guarded_code *code;
};

struct mapped_code {
	uint64_t start, end, offset;
	struct image *image;
};

static pid_t child;
static struct op_dict images = { .value_size = sizeof(struct image) };
static OP_ARRAY(struct mapped_code) mappings;
static unsigned long steps, addressed, wrong;

static struct image *open_image(const char *path)
{
	struct image *image = op_dict_add(&images, path, strlen(path), NULL);
	struct op_error error;

	if (!image)
		errx(1, "out of memory");
	if (!image->binary && op_binary_open(path, &error, &image->binary) < 0)
		errx(1, "%s", error.message);
	if (!image->code && !(image->code = op_guarded_code_create(op_binary_elf(image->binary))))
		errx(1, "out of memory");
	return image;
}

static void read_mappings(void)
{
	char line[PATH_MAX + 128];

	snprintf(line, sizeof(line), "/proc/%d/maps", child);
	OP_AUTO(fclose_at) FILE *file = fopen(line, "re");

	mappings.len = 0;
	while (file && fgets(line, sizeof(line), file)) {
		char *rest = line, *path = strchr(line, '/');
		struct mapped_code mapping = { .start = strtoull(rest, &rest, 16) };

		mapping.end = strtoull(rest + 1, &rest, 16);
		if (!path || strncmp(rest, " r-xp ", strlen(" r-xp ")) != 0)
			continue;
		path[strcspn(path, "\n")] = '\0';
		mapping.offset = strtoull(rest + strlen(" r-xp "), NULL, 16);
		mapping.image = open_image(path);
		if (!op_array_push(&mappings, mapping))
			errx(1, "out of memory");
	}
}

static const struct mapped_code *find_mapping(uint64_t address)
{
	for (size_t i = 0; i < mappings.len; i++) {
		if (address >= mappings.items[i].start && address < mappings.items[i].end)
			return &mappings.items[i];
	}
	return NULL;
}

/* Did the instruction that ran from the state @before touch @address? */
static bool really_touched(const struct user_regs_struct *before, uint64_t address)
{
	const uint64_t values[] = { before->rax, before->rcx, before->rdx, before->rbx,
				    before->rsp, before->rbp, before->rsi, before->rdi,
				    before->r8,	 before->r9,  before->r10, before->r11,
				    before->r12, before->r13, before->r14, before->r15 };
	const long code[] = { ptrace(PTRACE_PEEKTEXT, child, before->rip, 0),
			      ptrace(PTRACE_PEEKTEXT, child, before->rip + sizeof(long), 0) };
	ZydisRegisterContext context = { 0 };
	ZydisDisassembledInstruction ran;

	for (size_t i = 0; i < OP_COUNT_OF(values); i++) {
		context.values[ZYDIS_REGISTER_RAX + i] = values[i];
		context.values[ZYDIS_REGISTER_EAX + i] = (uint32_t)values[i];
	}
	if (!ZYAN_SUCCESS(ZydisDisassembleATT(ZYDIS_MACHINE_MODE_LONG_64, before->rip, code,
					      sizeof(code), &ran)) ||
	    ran.info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
		return false;
	for (size_t i = 0; i < ran.info.operand_count; i++) {
		const ZydisDecodedOperand *operand = &ran.operands[i];
		const uint64_t pushed =
			ran.info.meta.category == ZYDIS_CATEGORY_PUSH ? operand->size / 8 : 0;
		ZyanU64 truth;

		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
		    operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
		    ZYAN_SUCCESS(ZydisCalcAbsoluteAddressEx(&ran.info, operand, before->rip,
							    &context, &truth)) &&
		    truth - pushed == address)
			return true;
	}
	return false;
}

static void compare(const struct user_regs_struct *before, const struct user_regs_struct *after)
{
	const struct op_registers registers = {
		after->rip,
		{ after->rax, after->rdx, after->rcx, after->rbx, after->rsi, after->rdi,
		  after->rbp, after->rsp, after->r8, after->r9, after->r10, after->r11, after->r12,
		  after->r13, after->r14, after->r15 }
	};
	const struct mapped_code *mapping = find_mapping(after->rip);

	steps++;
	if (!mapping)
		return;
	const struct image *image = mapping->image;
	const uint64_t pc = op_image_address(op_binary_image(image->binary),
					     after->rip - mapping->start + mapping->offset);
	const struct op_access_rule rule =
		op_access_rule_before(image->code, op_binary_elf(image->binary), pc);

	if (!op_access_has_address(rule.access))
		return;
	addressed++;
	if (really_touched(before, op_access_address(&rule, &registers)))
		return;
	wrong++;
	warnx("wrong at %#lx in %s", pc, op_binary_image(image->binary)->name);
}

/* False once the child has ended. */
static bool wait_for_stop(struct user_regs_struct *registers)
{
	int status;

	return waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
	       ptrace(PTRACE_GETREGS, child, 0, registers) == 0;
}

static bool run_and_step(void)
{
	struct user_regs_struct before, after;

	ptrace(PTRACE_CONT, child, 0, 0);
	usleep(MICROSECONDS_BETWEEN_BURSTS);
	kill(child, SIGSTOP);
	if (!wait_for_stop(&before))
		return false;
	read_mappings();
	for (int i = 0; i < BURST_STEPS; i++, before = after) {
		ptrace(PTRACE_SINGLESTEP, child, 0, 0);
		if (!wait_for_stop(&after))
			return false;
		compare(&before, &after);
	}
	return true;
}

/* A step is two context switches, which are much faster within one CPU. */
static void stay_on_this_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
}

int main(int argc, char **argv)
{
	struct user_regs_struct registers;

	if (argc < 3)
		errx(1, "usage: compare_steps STEPS COMMAND...");
	stay_on_this_cpu();
	child = fork();
	if (child == 0) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
			execvp(argv[2], argv + 2);
		err(1, "cannot trace %s", argv[2]);
	}
	if (child < 0 || !wait_for_stop(&registers))
		errx(1, "%s did not start", argv[2]);
	/* This ends the child when this program does. */
	ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_EXITKILL);
	for (const unsigned long wanted = strtoul(argv[1], NULL, 10);
	     steps < wanted && run_and_step();)
		;
	printf("%lu %lu %lu\n", steps, addressed, wrong);
	return 0;
}
