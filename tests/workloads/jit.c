// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * jit anon|map|dump|mremap [MS=1000] (x86-64 only)
 *
 * Truth: all time is in anonymous executable memory: 70% in jit_first, then 30% in jit_second,
 * which replaces it at the same address.
 *
 *   anon    publishes no names
 *   map     appends both to /tmp/perf-PID.map, a format without time stamps
 *   dump    writes the jitdump ./jit-PID.dump, with CLOCK_MONOTONIC time stamps
 *   mremap  as anon, but moves the code with mremap before jit_second runs
 */
#include "tests/workloads/burn.h"

#include <elf.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, JITDUMP_MAGIC = 0x4A695444, JITDUMP_CODE_LOAD = 0 };

/* 1: dec %rdi; jnz 1b; ret */
static const unsigned char count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };

struct jitdump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct jitdump_load {
	uint32_t kind, size;
	uint64_t time;
	uint32_t pid, tid;
	uint64_t vma, address, code_size, index;
};

static void *map_or_die(void *hint, int protection, int fd)
{
	void *page =
		mmap(hint, PAGE, protection, MAP_PRIVATE | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (page == MAP_FAILED)
		die("mmap");
	return page;
}

static FILE *create_for_pid(const char *prefix, const char *suffix)
{
	char path[64];

	snprintf(path, sizeof(path), "%s%d%s", prefix, getpid(), suffix);
	FILE *file = fopen(path, "w+");
	if (!file)
		die(path);
	return file;
}

static FILE *create_jitdump(void)
{
	FILE *dump = create_for_pid("jit-", ".dump");
	struct jitdump_header header = {
		.magic = JITDUMP_MAGIC,
		.version = 1,
		.size = sizeof(header),
		.machine = EM_X86_64,
		.pid = getpid(),
		.time = clock_ns(CLOCK_MONOTONIC),
	};

	fwrite(&header, sizeof(header), 1, dump);
	fflush(dump);
	/* Profilers learn of a jitdump from an executable mapping of it. */
	map_or_die(NULL, PROT_READ | PROT_EXEC, fileno(dump));
	return dump;
}

static void append_load(FILE *dump, const char *name, const void *code, int index)
{
	size_t name_size = strlen(name) + 1;
	struct jitdump_load load = {
		.kind = JITDUMP_CODE_LOAD,
		.size = sizeof(load) + name_size + sizeof(count_down),
		.time = clock_ns(CLOCK_MONOTONIC),
		.pid = getpid(),
		.tid = getpid(),
		.vma = (uintptr_t)code,
		.address = (uintptr_t)code,
		.code_size = sizeof(count_down),
		.index = index,
	};

	fwrite(&load, sizeof(load), 1, dump);
	fwrite(name, name_size, 1, dump);
	fwrite(count_down, sizeof(count_down), 1, dump);
}

static void *move_code(void *code)
{
	void *target = map_or_die((void *)0x200000000, PROT_NONE, -1);

	if (mremap(code, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == MAP_FAILED)
		die("mremap");
	return target;
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "jit_first", "jit_second" };
	static const double shares[] = { 0.7, 0.3 };
	const char *mode = argc > 1 ? argv[1] : "anon";
	int ms = number_argument(argc, argv, 2, 1000);
	void *code = map_or_die(NULL, PROT_READ | PROT_WRITE | PROT_EXEC, -1);
	FILE *map = strcmp(mode, "map") == 0 ? create_for_pid("/tmp/perf-", ".map") : NULL;
	FILE *dump = strcmp(mode, "dump") == 0 ? create_jitdump() : NULL;

	for (int i = 0; i < 2; i++) {
		if (i == 1 && strcmp(mode, "mremap") == 0)
			code = move_code(code);
		memcpy(code, count_down, sizeof(count_down));
		if (map)
			fprintf(map, "%" PRIxPTR " %zx %s\n", (uintptr_t)code, sizeof(count_down),
				names[i]);
		if (dump)
			append_load(dump, names[i], code, i);
		fflush(NULL);
		for (double end = cpu_ms() + ms * shares[i]; cpu_ms() < end;)
			((void (*)(long))code)(1000000);
	}
	return 0;
}
