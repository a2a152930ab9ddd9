// SPDX-License-Identifier: MIT
/* OProfile's JIT agent interface, over a jitdump file. Nothing is buffered. */
#include "libopagent/opagent.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "libopagent/jitdump.h"

struct header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct prefix {
	uint32_t kind, size;
	uint64_t time;
};

struct load {
	uint32_t pid, tid;
	uint64_t vma, address, size, index;
};

struct line {
	uint64_t address;
	uint32_t number, discriminator;
};

/* A record being built. `prefix.size` counts the bytes so far. */
struct record {
	struct prefix prefix;
	unsigned char body[];
};

/* A process writes only one jitdump file, so all of its agents share this state. */
static struct {
	pthread_mutex_t lock;
	unsigned int users;
	pid_t pid; /* the process that opened the file, or 0 */
	int fd;
	void *announcement;
	off_t size;
	unsigned long loads;
} dump = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* This library's own ELF header, whose symbol the linker defines. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static int fail(int cause)
{
	errno = cause;
	return -1;
}

static uint64_t now(void)
{
	struct timespec time = { 0 };

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/*
 * Append to the file, and undo a partial write. This function and the helpers after it return 0 or
 * a positive errno.
 */
static int append(const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t written = pwrite(dump.fd, (const char *)data + done, len - done,
					 dump.size + (off_t)done);
		int cause = written < 0 ? errno : ENOSPC;

		if (written > 0)
			done += (size_t)written;
		else if (cause != EINTR)
			return ftruncate(dump.fd, dump.size) < 0 ? errno : cause;
	}
	dump.size += (off_t)len;
	return 0;
}

static int create_in(const char *directory, pid_t pid)
{
	const struct header header = {
		.magic = JITDUMP_MAGIC,
		.version = JITDUMP_VERSION,
		.size = sizeof(header),
		.machine = own_header.e_machine,
		.pid = (uint32_t)pid,
		.time = now(),
	};
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s/jit-%d.dump", directory, pid) >= (int)sizeof(path))
		return ENAMETOOLONG;
	/*
	 * A file at this path was left by an earlier process, or is a link that an attacker
	 * planted. Remove it, so as never to write through it.
	 */
	unlink(path);
	dump.fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (dump.fd < 0)
		return errno;
	dump.size = 0;
	int cause = append(&header, sizeof(header));

	if (!cause) {
		/* Profilers learn of the file from an executable mapping of it. */
		dump.announcement = mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, dump.fd, 0);
		cause = dump.announcement == MAP_FAILED ? errno : 0;
	}
	if (cause) {
		close(dump.fd);
		unlink(path);
	}
	return cause;
}

/*
 * Open this process's file; a forked child gets its own. Several directories are tried, because a
 * noexec mount refuses the executable mapping.
 */
static int open_own_file(void)
{
	static const char *const directories[] = { "/tmp", "/var/tmp", "/dev/shm" };
	const pid_t pid = getpid();

	if (dump.pid == pid)
		return 0;
	/*
	 * Leave the inherited descriptor open: the child may have closed it and reused its number.
	 */
	if (dump.pid)
		munmap(dump.announcement, 1);

	const char *chosen = secure_getenv("JITDUMPDIR");
	const bool is_chosen = chosen && *chosen;
	int cause = create_in(is_chosen ? chosen : directories[0], pid);

	for (size_t i = 1; cause && !is_chosen && i < sizeof(directories) / sizeof(char *); i++)
		cause = create_in(directories[i], pid);
	dump.pid = cause ? 0 : pid;
	return cause;
}

static void lock_for_fork(void)
{
	pthread_mutex_lock(&dump.lock);
}

static void unlock_after_fork(void)
{
	pthread_mutex_unlock(&dump.lock);
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(lock_for_fork, unlock_after_fork, unlock_after_fork);
}

/*
 * Cancellation is disabled while the lock is held, because a thread that was cancelled in a write
 * would never release it.
 */
static int lock(void)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&dump.lock);
	return cancel_state;
}

static void unlock(int cancel_state)
{
	pthread_mutex_unlock(&dump.lock);
	pthread_setcancelstate(cancel_state, NULL);
}

/* Allocate a zeroed record with room for @body_size bytes. NULL, with errno set, on failure. */
static struct record *new_record(enum jitdump_kind kind, uint64_t body_size)
{
	struct record *record = NULL;

	if (body_size > INT32_MAX - sizeof(*record))
		errno = E2BIG;
	else
		record = calloc(1, sizeof(*record) + (size_t)body_size);
	if (record)
		record->prefix = (struct prefix){ .kind = kind, .size = sizeof(*record) };
	return record;
}

/* Append @len bytes to @record: those at @data, or zeros if @data is NULL. */
static void add(struct record *record, const void *data, size_t len)
{
	if (data)
		memcpy((char *)record + record->prefix.size, data, len);
	record->prefix.size += (uint32_t)len;
}

/*
 * Write @record and free it. Its time is taken under the lock, which keeps the file in order of
 * time.
 */
static int publish(op_agent_t agent, struct record *record)
{
	int cancel_state = lock();
	int cause = agent == &dump && dump.users ? open_own_file() : EINVAL;

	record->prefix.time = now();
	if (!cause)
		cause = append(record, record->prefix.size);
	unlock(cancel_state);
	free(record);
	return cause ? fail(cause) : 0;
}

op_agent_t op_open_agent(void)
{
	int cancel_state = lock();
	int cause = open_own_file();

	dump.users += !cause;
	unlock(cancel_state);
	if (!cause)
		return &dump;
	errno = cause;
	return NULL;
}

/* The file stays open and mapped: the code may run on, and a profiler may start later. */
int op_close_agent(op_agent_t agent)
{
	int cancel_state = lock();
	bool is_open = agent == &dump && dump.users;

	dump.users -= is_open;
	unlock(cancel_state);
	return is_open ? 0 : fail(EINVAL);
}

int op_write_native_code(op_agent_t agent, char const *name, uint64_t vma, void const *code,
			 unsigned int size)
{
	if (!name)
		return fail(EINVAL);

	const struct load load = {
		.pid = (uint32_t)getpid(),
		.tid = (uint32_t)syscall(SYS_gettid),
		.vma = vma,
		.address = vma,
		.size = size,
		.index = __atomic_fetch_add(&dump.loads, 1, __ATOMIC_RELAXED),
	};
	const size_t name_size = strlen(name) + 1;
	struct record *record = new_record(JITDUMP_LOAD, (uint64_t)size + name_size + sizeof(load));

	if (!record)
		return -1;
	add(record, &load, sizeof(load));
	add(record, name, name_size);
	add(record, code, size);
	return publish(agent, record);
}

static const char *file_of(const struct debug_line_info *line)
{
	return line->filename ? line->filename : "";
}

int op_write_debug_line_info(op_agent_t agent, void const *code, size_t entries,
			     struct debug_line_info const *lines)
{
	const uint64_t head[] = { (uintptr_t)code, entries };
	uint64_t size = sizeof(head);

	if (entries && !lines)
		return fail(EINVAL);
	for (size_t i = 0; i < entries; i++)
		size += sizeof(struct line) + strlen(file_of(&lines[i])) + 1;

	struct record *record = new_record(JITDUMP_LINES, size);

	if (!record)
		return -1;
	add(record, head, sizeof(head));
	for (size_t i = 0; i < entries; i++) {
		const struct line line = { .address = lines[i].vma, .number = lines[i].lineno };

		add(record, &line, sizeof(line));
		add(record, file_of(&lines[i]), strlen(file_of(&lines[i])) + 1);
	}
	return publish(agent, record);
}

int op_unload_native_code(op_agent_t agent, uint64_t vma)
{
	struct record *record = new_record(JITDUMP_UNLOAD, sizeof(vma));

	if (!record)
		return -1;
	add(record, &vma, sizeof(vma));
	return publish(agent, record);
}

int op_major_version(void)
{
	return 1;
}

int op_minor_version(void)
{
	return 0;
}
