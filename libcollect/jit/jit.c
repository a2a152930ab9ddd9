// SPDX-License-Identifier: GPL-2.0-or-later
#include "libcollect/jit/jit.h"

#include <elf.h>
#include <inttypes.h>

#include "libcollect/jit/file.h"
#include "libcollect/jit/hits.h"
#include "libcollect/maps/mapped_file.h"
#include "libcollect/maps/proc_scan.h"
#include "libmachine/record_clock.h"
#include "libutil/cleanup.h"
#include "libutil/file.h"
#include "libutil/text.h"

/* A sample may arrive after its JIT's file was read, but never this long after. */
#define SAMPLE_DELAY (10 * OP_NS_PER_SECOND)
/* The wait between searches for a JIT's file doubles, from the first value to the last. */
#define FIRST_SEARCH_INTERVAL (50 * OP_NS_PER_MS)
#define LAST_SEARCH_INTERVAL (10 * OP_NS_PER_SECOND)

/* When memory is short, a file is read in batches of at least this many loads. */
enum { LEAST_BATCH = 512 };

/* The state of one process that runs anonymous code. */
struct jit {
	struct op_jits *jits;
	uint64_t born; /* the process's start time, which tells it from others with its pid */
	struct op_jit_owner owner;
	struct op_jit_file file;
	struct op_jit_loads loads;
	struct op_jit_hits hits;
	uint64_t read_at; /* when the file was last read; older samples need no new read */
	uint64_t next_search, search_interval;
	/*
	 * In a file without times, `thinned` means that the loads are complete only for the first
	 * `covered_hits` hits. The file must be read again from its start for any later one.
	 */
	bool thinned;
	size_t covered_hits;
	size_t loads_after_thinning;
	uint64_t dump_inode; /* of the jitdump that `file` reads */
	bool missed_dump; /* its jitdump did not answer, so it must be looked for again */
	bool closed; /* no more names will be found for this process */
};

static void name_hits(struct jit *jit)
{
	if (!jit->hits.changed && !jit->loads.changed)
		return;
	int added = op_jit_hits_name(&jit->hits, &jit->loads, jit->file.fd);

	jit->jits->has_unsaved_names |= added != 0;
	if (added >= 0)
		jit->hits.changed = jit->loads.changed = false;
}

static void close_jit(struct jit *jit)
{
	op_jit_hits_deinit(&jit->hits);
	op_jit_loads_deinit(&jit->loads);
	op_jit_owner_deinit(&jit->owner);
	op_jit_file_close(&jit->file);
	jit->closed = true;
}

static void destroy_jit(struct jit *jit)
{
	if (jit)
		close_jit(jit);
	free(jit);
}

void op_jits_deinit(struct op_jits *jits)
{
	for (size_t i = 0; i < jits->by_pid.slot_count; i++)
		destroy_jit(jits->by_pid.slots[i].value);
	op_intmap_deinit(&jits->by_pid);
}

static bool has_uncovered_hits(struct jit *jit)
{
	if (!jit->thinned || jit->closed)
		return false;
	op_jit_hits_merge(&jit->hits);
	return op_jit_hits_upper_bound(&jit->hits) > jit->covered_hits;
}

/* The file was rewritten, so the loads that were thinned out cannot be read again. */
static void doubt_uncovered_hits(struct jit *jit)
{
	if (jit->thinned)
		op_jit_hits_doubt(&jit->hits, jit->covered_hits);
	jit->thinned = false;
}

static void thin(struct jit *jit)
{
	const size_t before = jit->loads.all.len;

	if (!op_jit_hits_thin_loads(&jit->hits, &jit->loads))
		return;
	jit->loads_after_thinning = jit->loads.all.len;
	if (jit->loads.last_event || jit->thinned || jit->loads.all.len == before)
		return;
	jit->thinned = true;
	jit->covered_hits = op_jit_hits_upper_bound(&jit->hits);
}

static void make_room(struct jit *jit)
{
	const size_t hits = op_jit_hits_upper_bound(&jit->hits), before = jit->loads.all.len;

	if (jit->loads.unloaded) {
		name_hits(jit);
		op_jit_loads_prune(&jit->loads, UINT64_MAX);
	}
	if (jit->loads.all.len > before - before / 4)
		thin(jit);
	/* The same few addresses may have been given to very many functions. */
	if (jit->loads.all.len > OP_MIN(2 * hits + LEAST_BATCH, (size_t)OP_JIT_MAX_LOADS / 4 * 3) &&
	    jit->loads.all.len > before - before / 4) {
		name_hits(jit);
		op_jit_loads_forget(&jit->loads, jit->loads.last_event != 0);
		jit->hits.lack_loads = true;
		jit->covered_hits =
			jit->thinned ? jit->covered_hits : op_dict_len(&jit->hits.by_key);
		jit->thinned = !jit->loads.last_event;
	}
	/* Thinning takes time for every hit, so the more there are, the larger a batch is. */
	op_jit_loads_allow(&jit->loads, LEAST_BATCH + hits / 8);
}

static void read_file(struct jit *jit)
{
	bool restarted = false;

	jit->read_at = (uint64_t)op_record_clock();
	for (;;) {
		switch (op_jit_file_read(&jit->file, &jit->owner, &jit->loads)) {
		case OP_JIT_UP_TO_DATE:
			return;
		case OP_JIT_FULL:
			make_room(jit);
			break;
		case OP_JIT_REWRITTEN:
			/*
			 * A perf map has no times, so its old entries are kept: an address that has
			 * both an old and a new name is then reported as ambiguous.
			 */
			if (jit->file.is_dump)
				op_jit_loads_forget(&jit->loads, true);
			doubt_uncovered_hits(jit);
			if (restarted)
				return;
			restarted = true;
			break;
		case OP_JIT_UNREADABLE:
			/*
			 * The names are valid up to the last good record. Any code may have been
			 * replaced after that, so treat all of it as unloaded then.
			 */
			op_jit_loads_apply(&jit->loads,
					   &(struct op_jit_event){ .kind = OP_JIT_CLOSE,
								   .time = jit->loads.last_event },
					   (struct op_jit_name){ 0 });
			if (jit->loads.last_event)
				name_hits(jit);
			close_jit(jit);
			return;
		}
	}
}

/* Open the perf map anew. If it was deleted, keep reading the old descriptor. */
static void open_map(struct jit *jit)
{
	int fd = jit->file.is_dump ? -1 : op_jit_owner_open_map(&jit->owner);
	struct op_short_text path;

	if (fd >= 0)
		op_jit_file_set_fd(&jit->file, fd, jit->jits->helpers,
				   op_jit_owner_map_subject(&jit->owner, &path));
}

static void cover_new_hits(struct jit *jit)
{
	if (!has_uncovered_hits(jit))
		return;
	jit->thinned = false;
	op_jit_loads_forget(&jit->loads, false);
	op_jit_file_rewind(&jit->file);
	read_file(jit);
}

static void update(struct jit *jit)
{
	if (jit->closed || !op_jit_hits_upper_bound(&jit->hits))
		return;
	op_jit_owner_refresh(&jit->owner);
	open_map(jit);
	read_file(jit);
	cover_new_hits(jit);
	name_hits(jit);
	if (jit->read_at > SAMPLE_DELAY)
		op_jit_loads_prune(&jit->loads, jit->read_at - SAMPLE_DELAY);
}

static void finish(struct jit *jit, uint64_t time)
{
	jit->owner.until = OP_MIN(jit->owner.until, (int64_t)time);
	update(jit);
	close_jit(jit);
}

static bool is_dump_path(const char *path)
{
	const char *rest = op_skip_prefix(op_base_name(path), "jit-");

	return rest && strstr(rest, ".dump");
}

/* A forked child also has its parent's jitdump mapped, so check the pid in the file's name. */
static bool is_own_dump(const struct jit *jit, const char *path)
{
	return is_dump_path(path) &&
	       strtoul(op_base_name(path) + strlen("jit-"), NULL, 10) == jit->owner.inner_pid;
}

/* If @map is the process's jitdump, read that from now on: unlike a perf map, it has times. */
static void adopt_dump(struct jit *jit, const struct op_map *map)
{
	if (jit->closed || !is_own_dump(jit, map->path) ||
	    (jit->file.is_dump && jit->dump_inode == map->inode))
		return;
	int fd = op_jit_owner_open_mapped(&jit->owner, map);

	jit->missed_dump = fd == -ETIMEDOUT;
	if (fd < 0)
		return;
	if (jit->file.is_dump)
		read_file(jit);
	cover_new_hits(jit);
	name_hits(jit);
	op_jit_loads_forget(&jit->loads, jit->loads.all.len || jit->thinned);
	jit->thinned = false;
	op_jit_file_close(&jit->file);
	jit->file = (struct op_jit_file){ .fd = -1, .is_dump = true };
	op_jit_file_set_fd(&jit->file, fd, jit->jits->helpers,
			   op_file_subject(map->device, map->inode, map->path));
	jit->dump_inode = map->inode;
	jit->read_at = 0;
}

struct dump_search {
	struct op_change_sink sink;
	struct jit *jit;
};

static int check_mapping_for_dump(struct op_change_sink *sink, const struct op_change *change,
				  OP_UNUSED struct op_error *err)
{
	if (change->kind == OP_CHANGE_MAP)
		adopt_dump(OP_CONTAINER_OF(sink, struct dump_search, sink)->jit, &change->map);
	return 0;
}

/*
 * Open the process's jitdump or perf map before it can be deleted. A source that resolves addresses
 * itself (the driver) reports no mappings, so the jitdump is then looked for in /proc.
 */
static __attribute__((cold)) void search(struct jit *jit, const struct op_sample *sample)
{
	struct dump_search dump_search = { .sink.put = check_mapping_for_dump, .jit = jit };

	jit->next_search = sample->time + jit->search_interval;
	jit->search_interval = OP_MIN(2 * jit->search_interval, (uint64_t)LAST_SEARCH_INTERVAL);
	jit->owner.tid = sample->tid;
	if (sample->mappings || jit->missed_dump)
		op_proc_scan_process(jit->jits->helpers, jit->owner.pid, sample->time,
				     &dump_search.sink, NULL);
	if (jit->file.fd >= 0)
		return;
	open_map(jit);
	/*
	 * Read now: a map left by an earlier process with this pid is recognisable only before this
	 * process appends to it.
	 */
	read_file(jit);
}

static __attribute__((cold)) struct jit *replace_jit(struct op_jits *jits, struct jit *old,
						     const struct op_process *process, uint32_t tid)
{
	/*
	 * After records were lost, a rescan of /proc finds the same process with a new start time.
	 */
	if (old && !old->closed && process->found_running && op_jit_owner_is_alive(&old->owner)) {
		old->born = process->born;
		return old;
	}
	if (old)
		finish(old, process->born);
	destroy_jit(op_intmap_remove(&jits->by_pid, process->pid));

	struct jit *jit = malloc(sizeof(*jit));

	if (!jit || !op_intmap_put(&jits->by_pid, process->pid, jit)) {
		free(jit);
		return NULL;
	}
	*jit = (struct jit){ .jits = jits,
			     .born = process->born,
			     .file.fd = -1,
			     .loads.allowance = jits->allowance,
			     .hits.allowance = jits->allowance,
			     .search_interval = FIRST_SEARCH_INTERVAL };
	op_jit_owner_init(&jit->owner, jits->helpers, process->pid, tid,
			  process->found_running ? 0 : process->born);
	/* A jitdump is recognised by the inner pid in its name. */
	jit->missed_dump = jit->owner.is_unknown;
	return jit;
}

bool op_jits_has_file(const struct op_jits *jits, const struct op_process *process)
{
	const struct jit *jit = op_intmap_get(&jits->by_pid, process->pid);

	return jit && jit->born == process->born && jit->file.fd >= 0;
}

static struct jit *jit_of(struct op_jits *jits, const struct op_process *process, uint32_t tid)
{
	struct jit *jit = op_intmap_get(&jits->by_pid, process->pid);

	return jit && jit->born == process->born ? jit : replace_jit(jits, jit, process, tid);
}

static void follow_map(struct op_jits *jits, const struct op_process *process,
		       const struct op_change *change, const struct op_image_path *image_path)
{
	/*
	 * Only anonymous code and jitdumps matter. For anonymous code, open the process's /tmp now,
	 * since a short-lived container's may vanish. Skip processes found by a scan of /proc.
	 */
	if (image_path ? !is_dump_path(image_path->path) : change->time == process->born)
		return;
	struct jit *jit = jit_of(jits, process, change->tid);
	struct op_map map = change->map;

	if (jit && image_path) {
		map.path = image_path->path;
		jit->owner.tid = change->tid;
		adopt_dump(jit, &map);
	}
}

void op_jits_follow(struct op_jits *jits, const struct op_process *process,
		    const struct op_change *change, struct op_mapped_image mapped)
{
	if (!jits->enabled || !process)
		return;
	if (change->kind == OP_CHANGE_MAP) {
		follow_map(jits, process, change, mapped.image_path);
	} else if (change->kind == OP_CHANGE_EXIT && !process->threads.len) {
		struct jit *jit = op_intmap_get(&jits->by_pid, process->pid);

		if (jit && jit->born == process->born)
			finish(jit, change->time);
	}
}

uint64_t op_jits_key(struct op_jits *jits, const struct op_process *process,
		     const struct op_sample *sample, struct op_image_path *image_path,
		     uint64_t offset)
{
	if (!jits->enabled)
		return offset;
	struct jit *jit = jit_of(jits, process, sample->tid);
	uint32_t number = OP_JIT_NAMELESS;

	if (jit && !jit->closed && !jit->file.is_dump && sample->time >= jit->next_search)
		search(jit, sample);
	/* Samples come in batches that are older than this read, so each batch costs one read. */
	if (jit && jit->file.is_dump && sample->time >= jit->read_at)
		read_file(jit);
	if (jit && !jit->closed)
		number = op_jit_loads_number(&jit->loads, image_path->image->info.start + offset,
					     sample->time);
	return op_jit_hits_add(jit ? &jit->hits : NULL, image_path, offset, number, sample->time);
}

bool op_jits_find_names(struct op_jits *jits)
{
	for (size_t i = 0; i < jits->by_pid.slot_count; i++) {
		if (jits->by_pid.slots[i].value)
			update(jits->by_pid.slots[i].value);
	}
	return jits->has_unsaved_names;
}

/* A process's state is kept for a second after it ends, since samples may still be queued. */
static bool reap_one(void *value, void *now)
{
	struct jit *jit = value;

	if (jit->owner.until < *(const int64_t *)now - OP_NS_PER_SECOND) {
		finish(jit, (uint64_t)jit->owner.until);
		destroy_jit(jit);
		return true;
	}
	if (jit->owner.until == INT64_MAX && !op_jit_owner_is_alive(&jit->owner)) {
		jit->owner.until = op_record_clock();
		update(jit);
	}
	return false;
}

void op_jits_reap(struct op_jits *jits)
{
	int64_t now = op_record_clock();

	op_intmap_remove_if(&jits->by_pid, reap_one, &now);
}

void op_jits_shed(struct op_jits *jits, enum op_memory_use use)
{
	for (size_t i = 0; i < jits->by_pid.slot_count; i++) {
		struct jit *jit = jits->by_pid.slots[i].value;

		if (jit && jit->loads.all.len > jit->loads_after_thinning &&
		    (use == OP_MEMORY_NAMES || !jit->loads.last_event))
			thin(jit);
	}
}

void op_jits_clear(struct op_jits *jits)
{
	jits->has_unsaved_names = false;
}

void op_jits_forget_saved_names(struct op_jits *jits)
{
	for (size_t i = 0; i < jits->by_pid.slot_count; i++) {
		struct jit *jit = jits->by_pid.slots[i].value;

		if (!jit)
			continue;
		op_dict_deinit(&jit->hits.given);
		/* The forgotten loads may make others ambiguous, so the file must be read again. */
		if (jit->hits.lack_loads)
			jit->covered_hits = 0;
	}
}

void op_jits_forget_samples(struct op_jits *jits)
{
	for (size_t i = 0; i < jits->by_pid.slot_count; i++) {
		struct jit *jit = jits->by_pid.slots[i].value;

		if (!jit)
			continue;
		op_jit_hits_deinit(&jit->hits);
		jit->covered_hits = 0;
	}
}

static bool is_shared_memory(const char *path)
{
	return op_skip_prefix(path, "/memfd:") || op_skip_prefix(path, "/dev/shm/") ||
	       op_has_suffix(path, " (deleted)");
}

/*
 * Is this a memfd that could not be opened although its process is alive? A program in a memfd
 * could have been opened through /proc/PID/exe, so this one is taken for a JIT's buffer.
 */
static bool is_unreadable_buffer(const struct op_change *change)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", change->tid);
	return op_skip_prefix(change->map.path, "/memfd:") &&
	       (!change->tid || access(link, F_OK) == 0);
}

static void check_for_buffer(const struct op_change *change, struct op_inspected *ret)
{
	OP_AUTO_CLOSE int fd = op_mapped_file_open(change, &ret->status);
	char magic[SELFMAG];

	if (fd < 0)
		ret->is_so = is_unreadable_buffer(change);
	else
		ret->is_so = op_read_at(fd, magic, SELFMAG, 0) == 0 &&
			     memcmp(magic, ELFMAG, SELFMAG) != 0;
}

bool op_jits_is_code_buffer(const struct op_jits *jits, const struct op_change *change,
			    struct op_mapped_image mapped)
{
	if (!jits->enabled || is_dump_path(change->map.path))
		return false;
	if (mapped.file && !mapped.file->find_job)
		return !mapped.file->is_elf;
	if (!is_shared_memory(change->map.path))
		return false;

	/*
	 * The first open refuses a file that was written after it was mapped, as a JIT's buffer is.
	 * Open it again without that check.
	 */
	struct op_change at_any_time = *change;
	struct op_inspected buffer;

	at_any_time.time = INT64_MAX / 2;
	op_mapping_inspect(jits->helpers, &at_any_time, check_for_buffer, &buffer);
	return buffer.is_so;
}
