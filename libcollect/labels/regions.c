// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/labels/regions.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "libmachine/record_clock.h"
#include "libopagent/opsample.h"
#include "libutil/buffer.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/intmap.h"

_Static_assert(offsetof(struct op_region_file_, nodes) == 1216, "programs carry this layout");
_Static_assert(sizeof(struct op_region_file_) == 67650752, "programs carry this layout");

enum { NO_NODE = 0, UNKNOWN_NODE = OP_REGION_NODES_, MAX_DEPTH = 32 };

struct known_node {
	const char *path; /* NULL until it has been read */
	bool wanted;
};

/*
 * The region that a process's main thread is in from its fork or exec until its first mark: the
 * parent's region after a fork, and none after an exec.
 */
struct birth {
	uint64_t ticks;
	uint32_t node;
};

struct op_regions {
	int fd;
	struct op_region_file_ *file;
	uint64_t epoch;
	bool selects;
	char wanted[OP_REGION_NAME_SIZE_];
	uint32_t skip;
	struct known_node nodes[OP_REGION_NODES_];
	struct op_dict paths;
	struct op_intmap births; /* by pid */
	uint64_t unknown;
};

OP_DEFINE_CLEANUP(struct op_regions, op_regions_destroy)

void op_regions_destroy(struct op_regions *regions)
{
	if (!regions)
		return;
	for (size_t i = 0; i < regions->births.slot_count; i++)
		free(regions->births.slots[i].value);
	op_intmap_deinit(&regions->births);
	op_dict_deinit(&regions->paths);
	if (regions->file)
		munmap(regions->file, sizeof(*regions->file));
	op_close_at(&regions->fd);
	free(regions);
}

int op_regions_create(const char *wanted, uint32_t skip, struct op_error *err,
		      struct op_regions **ret)
{
	OP_AUTO(op_regions_destroy_at) struct op_regions *regions = calloc(1, sizeof(*regions));
	const size_t size = sizeof(*regions->file);
	struct rlimit limit;

	if (!regions)
		return op_fail_memory(err);
	regions->fd = -1;
	/* Exceeding the limit on file size would raise SIGXFSZ, which is not ignored yet. */
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
		return op_hint(err, op_fail(err, EFBIG, "regions need a file of 65 MB in memory"),
			       "Raise the limit on file size: ulimit -f.");
	/*
	 * The file takes memory only where it is written. It is sealed, because a program that
	 * shrank it would make our reads fault.
	 */
	regions->fd = memfd_create("opsample-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	void *file =
		regions->fd < 0 || ftruncate(regions->fd, (off_t)size) < 0 ||
				fcntl(regions->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0 ?
			MAP_FAILED :
			mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, regions->fd, 0);

	if (file == MAP_FAILED)
		return op_fail_errno(err, "cannot make the shared memory for regions");
	regions->file = file;
	regions->selects = wanted != NULL;
	snprintf(regions->wanted, sizeof(regions->wanted), "%s", wanted ?: "");
	memcpy(regions->file->wanted, regions->wanted, sizeof(regions->wanted));
	regions->file->to_skip = regions->skip = skip;
	regions->file->epoch = regions->epoch = (uint64_t)op_record_clock();
	regions->file->magic = OP_REGION_MAGIC_;
	*ret = OP_TAKE(regions);
	return 0;
}

int op_regions_announce(const struct op_regions *regions, struct op_error *err)
{
	char self[16] = "", path[48];

	/* In a pid namespace that has the outer /proc, getpid() would name another process. */
	if (readlink("/proc/self", self, sizeof(self) - 1) < 0)
		return op_fail_errno(err, "regions need /proc");
	/*
	 * Pass a path rather than a descriptor, since some programs close those that they inherit.
	 */
	snprintf(path, sizeof(path), "/proc/%s/fd/%d", self, regions->fd);
	return setenv(OP_REGION_VARIABLE_, path, 1) < 0 ? op_fail_memory(err) : 0;
}

bool op_regions_in_use(const struct op_regions *regions)
{
	return __atomic_load_n(&regions->file->logs_used, __ATOMIC_RELAXED);
}

static uint64_t ticks_at(const struct op_regions *regions, uint64_t time)
{
	return (time - regions->epoch) >> OP_REGION_TICK_SHIFT_;
}

static size_t find_log(const struct op_regions *regions, uint32_t tid)
{
	size_t index = 0;

	while (index < OP_REGION_THREADS_ &&
	       __atomic_load_n(&regions->file->owners[index], __ATOMIC_ACQUIRE) != tid)
		index++;
	return index;
}

/*
 * Find the last mark at or before @ticks. Returns 1 if it is found, 0 if there is none, and -1 if
 * newer marks have overwritten it.
 */
static int find_mark(const struct op_region_log_ *log, uint64_t ticks, uint64_t *ret)
{
	/* Pairs with the thread's release, after it has written a mark. */
	const uint32_t count = __atomic_load_n(&log->count, __ATOMIC_ACQUIRE);
	const bool wrapped = log->marks[OP_REGION_MARKS_ - 1] != 0;
	/*
	 * Leave out the oldest eighth of a full log, which the thread may overwrite as we search.
	 */
	const uint32_t kept = wrapped ? OP_REGION_MARKS_ / 8 * 7 : count % OP_REGION_MARKS_;
	const uint32_t oldest = count - kept;
	const uint32_t earlier = (uint32_t)OP_SEARCH(i, kept,
						     log->marks[(oldest + i) % OP_REGION_MARKS_] >>
							     OP_REGION_NODE_BITS_ <= ticks);

	*ret = log->marks[(oldest + earlier - 1) % OP_REGION_MARKS_];
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (__atomic_load_n(&log->count, __ATOMIC_RELAXED) - oldest >= OP_REGION_MARKS_)
		return -1;
	return earlier ? 1 : -(int)wrapped;
}

static uint32_t node_at(const struct op_regions *regions, uint32_t tid, uint64_t time)
{
	const uint64_t ticks = ticks_at(regions, time);
	const struct birth *birth = op_intmap_get(&regions->births, tid);
	const uint32_t inherited = birth ? birth->node : NO_NODE;
	const size_t index = find_log(regions, tid);
	uint64_t mark;

	if (index == OP_REGION_THREADS_ || ticks < regions->file->logs[index].claimed_at)
		return inherited;

	const struct op_region_log_ *log = &regions->file->logs[index];
	const int found = find_mark(log, ticks, &mark);
	const uint64_t marked = mark >> OP_REGION_NODE_BITS_;

	if (found < 0)
		return UNKNOWN_NODE;
	/* Ignore a mark that an earlier owner of this log made, or one from before an exec. */
	if (!found || marked < log->claimed_at || (birth && marked < birth->ticks))
		return inherited;
	return (uint32_t)(mark % OP_REGION_NODES_);
}

static bool note_birth(struct op_regions *regions, const struct op_change *change, uint32_t node)
{
	struct birth *birth =
		op_intmap_get(&regions->births, change->pid) ?: malloc(sizeof(*birth));

	if (!birth)
		return false;
	*birth = (struct birth){ ticks_at(regions, change->time), node };
	if (op_intmap_put(&regions->births, change->pid, birth))
		return true;
	free(op_intmap_remove(&regions->births, change->pid) ?: birth);
	return false;
}

bool op_regions_follow(struct op_regions *regions, const struct op_change *change)
{
	if (!op_regions_in_use(regions))
		return true;
	if (change->kind == OP_CHANGE_EXEC)
		return note_birth(regions, change, NO_NODE);
	if (change->kind == OP_CHANGE_FORK && change->pid != change->parent_pid)
		return note_birth(regions, change,
				  node_at(regions, change->parent_tid, change->time));
	if (change->kind == OP_CHANGE_EXIT) {
		const size_t index = find_log(regions, change->tid);

		if (index < OP_REGION_THREADS_)
			__atomic_store_n(&regions->file->owners[index], 0, __ATOMIC_RELEASE);
		free(op_intmap_remove(&regions->births, change->tid));
	}
	return true;
}

/*
 * Build the path of the node @index. Regions nested deeper than MAX_DEPTH are left out of the path,
 * but are still compared with the wanted region.
 */
static struct known_node read_node(struct op_regions *regions, uint32_t index)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer path = { 0 };
	const struct op_region_node_ *chain[MAX_DEPTH];
	struct known_node known = { 0 };
	size_t depth = 0;

	for (; index != NO_NODE && depth < OP_REGION_NODES_; depth++) {
		const struct op_region_node_ *node = &regions->file->nodes[index];

		known.wanted |=
			!node->skipped && !strncmp(node->name, regions->wanted, sizeof(node->name));
		chain[depth % MAX_DEPTH] = node;
		index = node->parent % OP_REGION_NODES_;
	}
	for (size_t i = 0; i < OP_MIN(depth, (size_t)MAX_DEPTH); i++)
		op_buffer_printf(&path, "%s%.*s", i ? "/" : "", OP_REGION_NAME_SIZE_ - 1,
				 chain[(depth - 1 - i) % MAX_DEPTH]->name);
	known.path = op_dict_intern(&regions->paths, op_buffer_text(&path));
	return known;
}

enum op_region_verdict op_regions_find(struct op_regions *regions, const struct op_sample *sample,
				       const char **path)
{
	const uint32_t index =
		op_regions_in_use(regions) && sample->tid && sample->tid != OP_NO_PID ?
			node_at(regions, sample->tid, sample->time) :
			NO_NODE;

	*path = NULL;
	if (index == UNKNOWN_NODE) {
		regions->unknown++;
		*path = "[unknown]";
		return regions->selects ? OP_REGION_UNKNOWN : OP_REGION_KEEP;
	}

	struct known_node *node = &regions->nodes[index];

	if (index != NO_NODE && !node->path)
		*node = read_node(regions, index);
	*path = node->path;
	return !regions->selects || node->wanted ? OP_REGION_KEEP : OP_REGION_UNWANTED;
}

static void review_wanted(const struct op_regions *regions, const struct op_notices *notices)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer others = { 0 };
	OP_AUTO(op_dict_deinit) struct op_dict names = { 0 };
	bool entered = false;

	for (size_t i = 1; op_regions_in_use(regions) && i < OP_REGION_NODES_; i++) {
		const struct op_region_node_ *node = &regions->file->nodes[i];
		const int len = (int)strnlen(node->name, sizeof(node->name));
		bool added;

		if (node->state != OP_REGION_READY_)
			continue;
		if (!strncmp(node->name, regions->wanted, sizeof(node->name))) {
			if (!node->skipped)
				return;
			entered = true;
		} else if (op_dict_add(&names, node->name, (size_t)len, &added) && added) {
			op_buffer_printf(&others, "%s%.*s",
					 others.len ? ", " : "Its regions are: ", len, node->name);
		}
	}
	if (entered)
		op_notify(notices, "Give --skip-first a smaller number.",
			  "the region %s was entered only %u times, and all were skipped",
			  regions->wanted, regions->skip - regions->file->to_skip);
	else
		op_notify(notices,
			  others.len ? op_buffer_text(&others) :
				       "Mark it with OP_REGION_BEGIN() from opsample.h.",
			  "the command never entered a region called %s", regions->wanted);
}

void op_regions_review(struct op_regions *regions, const struct op_notices *notices)
{
	if (regions->selects)
		review_wanted(regions, notices);
	if (regions->file->overflows)
		op_notify(
			notices, "Use fewer names, or mark regions in fewer threads at once.",
			"some regions were not followed: the limits are %d threads and about %d distinct nestings",
			OP_REGION_THREADS_, OP_REGION_NODES_);
	if (regions->unknown)
		op_notify(
			notices, "Mark larger pieces of work.",
			"the region of %llu samples is unknown: a thread made marks faster than they could be read",
			(unsigned long long)regions->unknown);
}
