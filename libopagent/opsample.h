/* SPDX-License-Identifier: MIT */
/*
 * Regions: mark a part of a program, so that operf can profile just that.
 *
 *	OP_REGION_BEGIN("parse");
 *	...
 *	OP_REGION_END();
 *
 * Regions belong to a thread, and nest. The name may be any string; it is copied, and its first
 * 119 bytes count. There is nothing to link. When operf is not running the program, a mark costs
 * one load and one branch. Do not use them in a signal handler. Define OP_NO_REGIONS to compile
 * them away.
 *
 * Everything below the two macros is private.
 */
#ifndef OPSAMPLE_H
#define OPSAMPLE_H

#if defined(OP_NO_REGIONS) || !defined(__linux__) || !defined(__GNUC__)

#define OP_REGION_BEGIN(name) ((void)sizeof(name))
#define OP_REGION_END() ((void)0)

#else

#define OP_REGION_BEGIN(name) (op_region_is_off_() ? (void)0 : op_region_begin_(name))
#define OP_REGION_END() (op_region_is_off_() ? (void)0 : op_region_end_())

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* This header has the mmap flags that <sys/mman.h> hides in strict ISO C. */
#include <linux/mman.h>

/*
 * operf names a file in this variable, and each process maps it. Programs carry this layout in
 * their code, so it never changes: a new one would get a variable of its own.
 */
#define OP_REGION_VARIABLE_ "OPSAMPLE_REGIONS_1"

enum {
	OP_REGION_MAGIC_ = 0x3152504f,
	OP_REGION_NAME_SIZE_ = 120,
	OP_REGION_NODES_ = 4096,
	OP_REGION_THREADS_ = 256,
	OP_REGION_MARKS_ = 32768,
	OP_REGION_TICK_SHIFT_ = 6, /* a mark's time counts 64 ns */
	OP_REGION_NODE_BITS_ = 16,
	OP_REGION_FREE_ = 0,
	OP_REGION_FILLING_ = 1,
	OP_REGION_READY_ = 2
};

/* A region inside its parent. Node 0 is "no region". */
struct op_region_node_ {
	uint32_t state;
	uint16_t parent;
	uint16_t skipped; /* this is one of the first entries, which operf was told to ignore */
	char name[OP_REGION_NAME_SIZE_];
};

/*
 * A thread's latest marks. Each holds a time in its high bits, and in its low bits the node of the
 * region that the thread was in from then on.
 */
struct op_region_log_ {
	uint32_t count; /* of all marks ever written; it wraps */
	uint32_t current;
	uint32_t unnamed_depth; /* regions that are open, but found no free node */
	uint32_t program; /* tells one program from the next, across an exec */
	uint64_t claimed_at;
	uint64_t padding[5];
	uint64_t marks[OP_REGION_MARKS_];
};

struct op_region_file_ {
	uint32_t magic;
	uint32_t logs_used;
	uint64_t epoch; /* on CLOCK_MONOTONIC, outside any time namespace */
	uint32_t to_skip; /* how many more entries into `wanted` to ignore */
	uint32_t overflows; /* a thread found no free log, or a region no free node */
	char wanted[OP_REGION_NAME_SIZE_];
	uint32_t owners[OP_REGION_THREADS_]; /* for each log, its thread's id, or 0 */
	uint32_t padding[12];
	struct op_region_node_ nodes[OP_REGION_NODES_];
	struct op_region_log_ logs[OP_REGION_THREADS_];
};

/* This lives in a page that fork wipes, which is how a child finds out that it was forked. */
struct op_region_process_ {
	long pid;
};

struct op_region_program_ {
	int state; /* 0 before the first mark, 1 under operf, -1 otherwise */
	struct op_region_file_ *file;
	struct op_region_process_ *process;
};

struct op_region_thread_ {
	long pid; /* the process in which `log` was found */
	struct op_region_log_ *log;
	uint64_t epoch; /* the file's epoch, on this thread's clock */
	uint32_t current; /* the node that a forked child starts in */
};

#ifdef __cplusplus
extern "C" {
#endif

/* These are weak symbols, so that all the files that include this header share one of each. */
extern struct op_region_program_ op_region_program_1_;
extern __thread struct op_region_thread_ op_region_thread_1_;
__attribute__((weak)) struct op_region_program_ op_region_program_1_;
__attribute__((weak)) __thread struct op_region_thread_ op_region_thread_1_;

/* The C library's functions, declared under private names so that no feature macro hides them. */
extern long op_region_syscall_(long number, ...) __asm__("syscall");
extern int op_region_clock_gettime_(int clock, long *time) __asm__("clock_gettime");
extern int op_region_madvise_(void *start, size_t len, int advice) __asm__("madvise");
extern int op_region_atfork_(void (*before)(void), void (*in_parent)(void),
			     void (*in_child)(void)) __asm__("pthread_atfork");

#ifdef __cplusplus
}
#endif

#define OP_REGION_FUNCTION_ static __inline__ __attribute__((unused))

OP_REGION_FUNCTION_ int op_region_is_off_(void)
{
	return __builtin_expect(__atomic_load_n(&op_region_program_1_.state, __ATOMIC_RELAXED) < 0,
				1) != 0;
}

/* Nothing can safely unmap the file, so a library that is loaded again must not map it again. */
OP_REGION_FUNCTION_ void *op_region_find_mapping_(int fd)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	void *found = MAP_FAILED;
	struct stat file;
	char line[256];

	if (!maps)
		return found;
	/* START-END rw-s OFFSET MAJOR:MINOR INODE PATH */
	while (found == MAP_FAILED && fgets(line, sizeof(line), maps)) {
		char *rest = line;
		unsigned long start, end;

		if (!strstr(line, " /memfd:opsample-regions") || fstat(fd, &file) < 0)
			continue;
		start = strtoul(rest, &rest, 16);
		end = strtoul(rest + 1, &rest, 16);
		if (end - start >= sizeof(struct op_region_file_) &&
		    strtoul(strchr(strchr(rest, ':'), ' '), NULL, 10) == file.st_ino)
			found = (void *)start;
	}
	fclose(maps);
	return found;
}

OP_REGION_FUNCTION_ struct op_region_file_ *op_region_map_file_(void)
{
	const size_t size = sizeof(struct op_region_file_);
	const char *path = getauxval(AT_SECURE) ? NULL : getenv(OP_REGION_VARIABLE_);
	int fd = path ? open(path, O_RDWR | O_NONBLOCK | O_NOCTTY) : -1;
	void *file;

	if (fd < 0)
		return NULL;
	file = op_region_find_mapping_(fd);
	if (file == MAP_FAILED && lseek(fd, 0, SEEK_END) == (off_t)size)
		file = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	if (file != MAP_FAILED && ((struct op_region_file_ *)file)->magic == OP_REGION_MAGIC_)
		return (struct op_region_file_ *)file;
	if (file != MAP_FAILED)
		munmap(file, size);
	return NULL;
}

/* A time namespace shifts CLOCK_MONOTONIC by this, but not the times of samples. */
OP_REGION_FUNCTION_ uint64_t op_region_clock_offset_(void)
{
	char text[64] = { 0 }; /* "monotonic SECONDS NANOSECONDS" comes first */
	const int fd = open("/proc/self/timens_offsets", O_RDONLY);
	struct stat own, childrens;
	uint64_t offset;
	char *rest;

	if (fd < 0)
		return 0;
	rest = read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ' ') : NULL;
	close(fd);
	if (!rest)
		return 0;
	offset = (uint64_t)strtol(rest, &rest, 10) * 1000000000U;
	offset += (uint64_t)strtol(rest, NULL, 10);
	/*
	 * timens_offsets describes the namespace of the process's children, which differs from its
	 * own after unshare().
	 */
	if (offset && stat("/proc/self/ns/time", &own) == 0 &&
	    stat("/proc/self/ns/time_for_children", &childrens) == 0 &&
	    own.st_ino != childrens.st_ino)
		return 0;
	return offset;
}

OP_REGION_FUNCTION_ uint64_t op_region_ticks_(void)
{
	long now[2] = { 0, 0 };

	op_region_clock_gettime_(1 /* CLOCK_MONOTONIC */, now);
	return ((uint64_t)now[0] * 1000000000U + (uint64_t)now[1] - op_region_thread_1_.epoch) >>
	       OP_REGION_TICK_SHIFT_;
}

OP_REGION_FUNCTION_ void op_region_mark_(struct op_region_log_ *log, uint32_t node)
{
	log->current = op_region_thread_1_.current = node;
	log->marks[log->count % OP_REGION_MARKS_] =
		op_region_ticks_() << OP_REGION_NODE_BITS_ | node;
	/* Pairs with operf's acquire, before it reads the marks. */
	__atomic_store_n(&log->count, log->count + 1, __ATOMIC_RELEASE);
}

OP_REGION_FUNCTION_ struct op_region_log_ *op_region_find_log_(struct op_region_file_ *file,
							       uint32_t tid)
{
	uint32_t i;

	for (i = 0; i < OP_REGION_THREADS_; i++) {
		if (__atomic_load_n(&file->owners[i], __ATOMIC_ACQUIRE) == tid)
			return &file->logs[i];
	}
	return NULL;
}

OP_REGION_FUNCTION_ struct op_region_log_ *op_region_claim_log_(struct op_region_file_ *file,
								uint32_t tid)
{
	struct op_region_log_ *log = op_region_find_log_(file, tid);
	uint32_t i;

	/*
	 * The thread already has a log if it got one before an exec, or through a library that has
	 * its own copy of this header.
	 */
	if (log)
		return log;
	for (i = 0; i < OP_REGION_THREADS_; i++) {
		uint32_t owner = 0;

		if (!__atomic_compare_exchange_n(&file->owners[i], &owner, UINT32_MAX, 0,
						 __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
			continue;
		file->logs[i].claimed_at = op_region_ticks_();
		file->logs[i].program = 0;
		__atomic_store_n(&file->owners[i], tid, __ATOMIC_RELEASE);
		__atomic_store_n(&file->logs_used, 1, __ATOMIC_RELAXED);
		return &file->logs[i];
	}
	__atomic_store_n(&file->overflows, 1, __ATOMIC_RELAXED);
	return NULL;
}

/*
 * The kernel's random bytes are new at each exec, even where no address is. They seed the stack
 * canary too, so the file gets only a short digest of all 16.
 */
OP_REGION_FUNCTION_ uint32_t op_region_program_token_(void)
{
	const unsigned char *bytes = (const unsigned char *)getauxval(AT_RANDOM);
	uint32_t hash = 0;
	int i;

	for (i = 0; bytes && i < 16; i++)
		hash = (hash ^ hash >> 15 ^ bytes[i]) * 16777619U;
	return hash | 1;
}

OP_REGION_FUNCTION_ void op_region_join_(struct op_region_file_ *file,
					 struct op_region_process_ *process)
{
	struct op_region_thread_ *thread = &op_region_thread_1_;
	const uint32_t program = op_region_program_token_();

	thread->epoch = file->epoch + op_region_clock_offset_();
	thread->pid = op_region_syscall_(SYS_getpid);
	__atomic_store_n(&process->pid, thread->pid, __ATOMIC_RELAXED);
	thread->log = op_region_claim_log_(file, (uint32_t)op_region_syscall_(SYS_gettid));
	if (thread->log && thread->log->program != program) {
		thread->log->program = program;
		thread->log->unnamed_depth = 0;
		op_region_mark_(thread->log, thread->current);
	}
}

/*
 * A library may have its own copy of this header's state. The copies share only the thread's log,
 * which a child does not inherit. So the child starts its log at the fork, before a copy that does
 * not know the current region can.
 */
OP_REGION_FUNCTION_ void op_region_before_fork_(void)
{
	const struct op_region_log_ *log = op_region_find_log_(
		op_region_program_1_.file, (uint32_t)op_region_syscall_(SYS_gettid));

	if (log && log->program == op_region_program_token_())
		op_region_thread_1_.current = log->current;
}

OP_REGION_FUNCTION_ void op_region_after_fork_(void)
{
	const int saved = errno;

	if (op_region_thread_1_.current)
		op_region_join_(op_region_program_1_.file, op_region_program_1_.process);
	errno = saved;
}

/* Threads that race here each map the file, and either mapping serves. */
OP_REGION_FUNCTION_ int op_region_attach_(void)
{
	struct op_region_program_ *program = &op_region_program_1_;
	struct op_region_file_ *file = op_region_map_file_();
	void *page = MAP_FAILED;
	int state = -1;

	if (file)
		page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page != MAP_FAILED && op_region_madvise_(page, 1, MADV_WIPEONFORK) == 0) {
		__atomic_store_n(&program->file, file, __ATOMIC_RELAXED);
		__atomic_store_n(&program->process, (struct op_region_process_ *)page,
				 __ATOMIC_RELAXED);
		state = 1;
	}
	__atomic_store_n(&program->state, state, __ATOMIC_RELEASE);
	/* Before glibc 2.28, pthread_atfork() was only in libpthread. */
#if !defined(__GLIBC__) || __GLIBC__ > 2 || __GLIBC_MINOR__ >= 28
	if (state > 0)
		op_region_atfork_(op_region_before_fork_, NULL, op_region_after_fork_);
#endif
	return state;
}

/* This thread's log, or NULL. */
OP_REGION_FUNCTION_ struct op_region_log_ *op_region_own_log_(struct op_region_file_ **file)
{
	struct op_region_program_ *program = &op_region_program_1_;
	struct op_region_thread_ *thread = &op_region_thread_1_;
	struct op_region_process_ *process;
	int saved = errno;
	int state = __atomic_load_n(&program->state, __ATOMIC_ACQUIRE);

	if ((state ? state : op_region_attach_()) > 0) {
		*file = __atomic_load_n(&program->file, __ATOMIC_RELAXED);
		process = __atomic_load_n(&program->process, __ATOMIC_RELAXED);
		if (!thread->pid || thread->pid != __atomic_load_n(&process->pid, __ATOMIC_RELAXED))
			op_region_join_(*file, process);
	}
	errno = saved;
	return *file ? thread->log : NULL;
}

OP_REGION_FUNCTION_ uint16_t op_region_is_skipped_(struct op_region_file_ *file, const char *name)
{
	uint32_t left = __atomic_load_n(&file->to_skip, __ATOMIC_RELAXED);

	if (!left || strncmp(name, file->wanted, OP_REGION_NAME_SIZE_ - 1) != 0)
		return 0;
	while (left && !__atomic_compare_exchange_n(&file->to_skip, &left, left - 1, 0,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		continue;
	return left != 0;
}

/*
 * Find or add the node for the region @name inside @parent; 0 if the table is full. Two threads may
 * each add the same region, which does no harm.
 */
OP_REGION_FUNCTION_ uint32_t op_region_find_node_(struct op_region_file_ *file, uint32_t parent,
						  const char *name)
{
	const uint16_t skipped = op_region_is_skipped_(file, name);
	uint32_t hash = parent * 2 + skipped;
	uint32_t tries;
	size_t len;

	for (len = 0; name[len] && len < OP_REGION_NAME_SIZE_ - 1; len++)
		hash = (hash ^ (unsigned char)name[len]) * 16777619U;
	for (tries = 0; tries < 64; tries++) {
		const uint32_t index = 1 + (hash + tries * tries) % (OP_REGION_NODES_ - 1);
		struct op_region_node_ *node = &file->nodes[index];
		uint32_t state = __atomic_load_n(&node->state, __ATOMIC_ACQUIRE);

		if (state == OP_REGION_FREE_ &&
		    __atomic_compare_exchange_n(&node->state, &state, OP_REGION_FILLING_, 0,
						__ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)) {
			node->parent = (uint16_t)parent;
			node->skipped = skipped;
			memcpy(node->name, name, len);
			__atomic_store_n(&node->state, OP_REGION_READY_, __ATOMIC_RELEASE);
			return index;
		}
		if (state == OP_REGION_READY_ && node->parent == parent &&
		    node->skipped == skipped &&
		    !strncmp(node->name, name, OP_REGION_NAME_SIZE_ - 1))
			return index;
	}
	__atomic_store_n(&file->overflows, 1, __ATOMIC_RELAXED);
	return 0;
}

static __attribute__((unused, noinline)) void op_region_begin_(const char *name)
{
	struct op_region_file_ *file = NULL;
	struct op_region_log_ *log = op_region_own_log_(&file);
	uint32_t node;

	if (!log)
		return;
	node = log->unnamed_depth ? 0 : op_region_find_node_(file, log->current, name ? name : "");
	if (node)
		op_region_mark_(log, node);
	else
		log->unnamed_depth++;
}

static __attribute__((unused, noinline)) void op_region_end_(void)
{
	struct op_region_file_ *file = NULL;
	struct op_region_log_ *log = op_region_own_log_(&file);

	if (log && log->unnamed_depth)
		log->unnamed_depth--;
	else if (log && log->current)
		op_region_mark_(log, file->nodes[log->current % OP_REGION_NODES_].parent);
}

#endif
#endif
