// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/session.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libformat/session/checkpoint.h"
#include "libformat/window_index.h"
#include "libutil/cleanup.h"
#include "libutil/dict.h"
#include "libutil/file.h"

#define DAMAGE_HINT "What could not be read is left out; the rest of the session is used."

/*
 * A snapshot must stay readable after a writer removes its files. Large files are held open, up to
 * a limit that spares descriptors, and the others are copied to memory.
 */
enum { MIN_HELD_OPEN_SIZE = 64 * 1024, MAX_HELD_OPEN = 64, SNAPSHOT_ATTEMPTS = 100 };

struct snapshot_file {
	const char *path;
	/* The file's content, or NULL if `fd` is held open instead. */
	const uint8_t *copy;
	int fd;
	/* The snapshot has `len` bytes, without the `skipped` ones after the file's header. */
	size_t len, skipped;
	/* What was wrong with the file when the snapshot was taken, or NULL. */
	const char *fault;
	bool reported;
};

struct session {
	struct op_input input;
	const struct op_notices *notices;
	struct op_journal_file journal;
	struct snapshot_file index; /* the journal's committed bytes */
	OP_ARRAY(struct snapshot_file) files;
	size_t held_open;
	bool faulty;
	op_window_index windows;
	/* A window says that a compaction discarded damaged bytes. */
	bool was_damaged;
	bool indexed; /* `windows` is complete */
	struct op_arena arena;
};

static void close_session(struct op_input *input)
{
	struct session *session = OP_CONTAINER_OF(input, struct session, input);

	for (size_t i = 0; i < session->files.len; i++)
		op_close_at(&session->files.items[i].fd);
	op_array_deinit(&session->files);
	op_journal_file_deinit(&session->journal);
	op_array_deinit(&session->windows);
	op_arena_deinit(&session->arena);
	free(session);
}

/* ---- Reading ---- */

/* Read the snapshot's `len` bytes of @file from @fd. Returns -1 and sets errno on failure. */
static int read_content(const struct snapshot_file *file, int fd, uint8_t *room)
{
	const size_t head = file->skipped ? OP_FILE_HEADER_SIZE : 0;

	if (op_read_at(fd, room, head, 0) < 0)
		return -1;
	return op_read_at(fd, room + head, file->len - head, head + file->skipped);
}

static void report(struct session *session, struct snapshot_file *file, const char *fault)
{
	op_input_status(&session->input)->damaged = true;
	if (!file->reported)
		op_notify(session->notices, DAMAGE_HINT, "%s is damaged: %s", file->path, fault);
	file->reported = true;
}

static void report_past_damage(struct session *session)
{
	if (!session->was_damaged)
		op_notify(session->notices, DAMAGE_HINT, "%s was damaged before it was compacted",
			  session->input.name);
	op_input_status(&session->input)->damaged = session->was_damaged = true;
}

/*
 * One read of the session's files. It filters the records on their way to `target`, dropping those
 * that would break the order that sink.h promises.
 */
struct pass {
	struct op_sink sink;
	struct op_sink *target;
	struct session *session;
	struct snapshot_file *file;
	/* The ids of the runs already passed to `target`. */
	struct op_dict runs;
	struct op_unpacker unpacker;
	struct op_buffer content;
};

static void pass_deinit(struct pass *pass)
{
	op_dict_deinit(&pass->runs);
	op_unpacker_deinit(&pass->unpacker);
	op_buffer_deinit(&pass->content);
}

static struct pass *pass_of(struct op_sink *sink)
{
	return OP_CONTAINER_OF(sink, struct pass, sink);
}

static int pass_run(struct op_sink *sink, const struct op_run *run, struct op_error *err)
{
	struct pass *pass = pass_of(sink);
	bool added;

	if (!op_dict_add(&pass->runs, &run->id, sizeof(run->id), &added))
		return op_fail_memory(err);
	return added ? op_sink_put(pass->target, run, run, err) : 0;
}

static int pass_window(struct op_sink *sink, const struct op_window *window, struct op_error *err)
{
	const struct op_range *range = &window->range;
	struct pass *pass = pass_of(sink);

	if (!op_dict_find(&pass->runs, &range->run, sizeof(range->run))) {
		report(pass->session, pass->file, "a window belongs to no run");
		return 0;
	}
	if (!pass->session->indexed && !op_window_index_add(&pass->session->windows, window))
		return op_fail_memory(err);
	if (op_window_count(window, OP_COUNTER_DAMAGE))
		report_past_damage(pass->session);
	return op_sink_put(pass->target, window, window, err);
}

static int pass_image(struct op_sink *sink, const struct op_image *image, struct op_error *err)
{
	return op_sink_put(pass_of(sink)->target, image, image, err);
}

static int pass_names(struct op_sink *sink, const struct op_names *names, struct op_error *err)
{
	return op_sink_put(pass_of(sink)->target, names, names, err);
}

/* A block without a window is wanted, so that pass_block() reports it. */
static bool wants_blocks_of(struct op_sink *sink, const struct op_range *range)
{
	struct pass *pass = pass_of(sink);
	const struct op_indexed_window *window =
		op_window_index_find(&pass->session->windows, range);

	return !window || pass->target->wants_blocks_of(pass->target, &window->range);
}

static int pass_block(struct op_sink *sink, const struct op_block *block, struct op_error *err)
{
	struct pass *pass = pass_of(sink);
	struct session *session = pass->session;
	const struct op_indexed_window *window =
		op_window_index_find(&session->windows, &block->range);

	if (window) {
		struct op_block placed = *block;

		placed.range = window->range;
		return window->expired ? 0 : op_sink_put(pass->target, block, &placed, err);
	}
	/*
	 * If the journal was reported as damaged, that explains the missing window: do not blame
	 * this file too.
	 */
	if (!session->index.reported)
		report(session, pass->file, "it has samples of a window that the journal lacks");
	return 0;
}

static int read_file(struct pass *pass, struct snapshot_file *file, enum op_file_type type,
		     struct op_error *err)
{
	const uint8_t *data = file->copy;
	struct op_error fault = { 0 };

	if (file->fault)
		report(pass->session, file, file->fault);
	if (!file->len)
		return 0;
	if (!data) {
		uint8_t *room = op_buffer_reserve(&pass->content, file->len);

		if (!room)
			return op_fail_memory(err);
		if (read_content(file, file->fd, room) < 0) {
			report(pass->session, file, strerror(errno));
			return 0;
		}
		data = room;
	}
	pass->file = file;
	int result = op_read_records(data, file->len, type, file->path, &pass->unpacker,
				     &pass->sink, &fault);

	/* The offset in the fault's own message does not count the skipped bytes. */
	if (result == OP_DAMAGED && file->skipped)
		op_error_set(&fault, 0, "its header, or a chunk from byte %zu on, is not valid",
			     OP_FILE_HEADER_SIZE + file->skipped);
	if (result == OP_DAMAGED)
		report(pass->session, file, fault.message);
	else if (result < 0 && err)
		*err = fault;
	return OP_MIN(result, 0);
}

static int read_index(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct session *session = OP_CONTAINER_OF(input, struct session, input);
	OP_AUTO(pass_deinit)
	struct pass pass = { .sink = { .run = pass_run, .window = pass_window },
			     .target = sink,
			     .session = session };

	if (!session->indexed)
		session->windows.len = 0;
	OP_TRY(read_file(&pass, &session->index, OP_FILE_JOURNAL, err));
	if (!session->indexed)
		op_window_index_finish(&session->windows);
	session->indexed = true;
	return 0;
}

static int read_sample_files(struct pass *pass, struct op_error *err)
{
	for (size_t i = 0; i < pass->session->files.len; i++)
		OP_TRY(read_file(pass, &pass->session->files.items[i], OP_FILE_SAMPLES, err));
	return 0;
}

static int read_data(struct op_input *input, struct op_sink *sink, struct op_error *err)
{
	struct session *session = OP_CONTAINER_OF(input, struct session, input);
	OP_AUTO(pass_deinit) struct pass pass = { .target = sink, .session = session };

	if (!session->indexed)
		OP_TRY(read_index(input, &(struct op_sink){ 0 }, err));
	/* Stacks refer to images in other files, so all images go first. */
	if (sink->image) {
		pass.sink = (struct op_sink){ .image = pass_image };
		OP_TRY(read_sample_files(&pass, err));
	}
	pass.sink =
		(struct op_sink){ .names = sink->names ? pass_names : NULL,
				  .block = sink->block ? pass_block : NULL,
				  .wants_blocks_of = sink->wants_blocks_of ? wants_blocks_of : NULL,
				  .wants_only_totals = sink->wants_only_totals };
	return sink->names || sink->block ? read_sample_files(&pass, err) : 0;
}

/* ---- Taking the snapshot ---- */

static int note_fault(struct session *session, struct snapshot_file *file, const char *fault,
		      struct op_error *err)
{
	session->faulty = true;
	file->fault = op_arena_strdup(&session->arena, fault);
	return file->fault ? 0 : op_fail_memory(err);
}

static int hold_content(struct session *session, struct snapshot_file *file, struct op_error *err)
{
	if (file->len >= MIN_HELD_OPEN_SIZE && session->held_open < MAX_HELD_OPEN) {
		session->held_open++;
		return 0;
	}
	OP_AUTO_CLOSE int fd = op_take_fd(&file->fd);
	uint8_t *copy = op_arena_alloc(&session->arena, file->len, 1);

	if (!copy)
		return op_fail_memory(err);
	file->copy = copy;
	if (read_content(file, fd, copy) < 0)
		return note_fault(session, file, strerror(errno), err);
	return 0;
}

/* The file's chunks before byte @start are left out. */
static int hold_file(struct session *session, int dir, const struct op_sample_file *stored,
		     uint64_t start, struct op_error *err)
{
	struct op_file_name name = op_sample_file_name(stored);
	size_t size = strlen(session->input.name) + strlen(name.text) + sizeof("/");
	char *path = op_arena_alloc(&session->arena, size, 1);
	struct stat status;

	if (!path ||
	    !op_array_push(&session->files, (struct snapshot_file){ .path = path, .fd = -1 }))
		return op_fail_memory(err);
	snprintf(path, size, "%s/%s", session->input.name, name.text);

	struct snapshot_file *file = &session->files.items[session->files.len - 1];

	file->fd = op_open_regular(dir, name.text, O_NOFOLLOW);
	if (file->fd < 0 || fstat(file->fd, &status) < 0) {
		if (errno == EACCES || errno == EMFILE || errno == ENFILE || errno == ENOMEM)
			return op_fail_errno(err, "cannot open %s", path);
		return note_fault(session, file,
				  errno == ENOENT ? "it is missing" : strerror(errno), err);
	}
	file->len = (size_t)OP_MIN((uint64_t)status.st_size, stored->length);
	if (file->len < stored->length) {
		char fault[80];

		snprintf(fault, sizeof(fault), "it is cut short, at %zu of %" PRIu64 " bytes",
			 file->len, stored->length);
		OP_TRY(note_fault(session, file, fault, err));
	} else if (start > OP_FILE_HEADER_SIZE) {
		file->skipped = (size_t)start - OP_FILE_HEADER_SIZE;
		file->len -= file->skipped;
	}
	return hold_content(session, file, err);
}

static int fail_without_journal(int dir, const char *path, struct op_error *err)
{
	struct op_listing listing;

	OP_TRY(op_list_session(dir, path, err, &listing));
	if (listing.has_journal || !op_is_same_file(dir, AT_FDCWD, path, 0))
		return -EAGAIN;
	if (listing.last_generation)
		return op_hint(err,
			       op_fail(err, EBADMSG, "%s is damaged: its journal is missing", path),
			       "Copy the session whole: its sample files cannot be read alone.");
	if (listing.has_legacy_data)
		return op_hint(err,
			       op_fail(err, EMEDIUMTYPE, "%s is in OProfile's own format", path),
			       "Convert it first: opimport --session-dir=NEW %s", path);
	return op_fail(err, ENODATA, "%s holds no samples", path);
}

/*
 * Has a writer changed the journal's length since it was read? An apparent fault may then be only a
 * race.
 */
static bool has_changed(const struct op_journal_file *journal)
{
	return lseek(journal->fd, 0, SEEK_END) != (off_t)journal->content.len;
}

/*
 * Secure what the files of the journal that has been read have gained since @before. If the
 * journal is damaged, @err holds its fault.
 */
static int hold_files(struct session *session, int dir, const struct op_journal *before,
		      struct op_error *err)
{
	const struct op_journal *journal = &session->journal.journal;

	op_input_status(&session->input)->may_be_cut =
		faccessat(dir, OP_CUT_MARK_NAME, F_OK, 0) == 0;
	session->index = (struct snapshot_file){ .path = session->journal.path,
						 .copy = session->journal.content.data,
						 .len = journal->length,
						 .fd = -1 };
	if (journal->damaged)
		OP_TRY(note_fault(session, &session->index, err->message, err));
	for (size_t i = 0; i < journal->files.len; i++) {
		const struct op_sample_file *file = &journal->files.items[i];
		const struct op_sample_file *old = op_journal_find(before, file->generation);
		const uint64_t start = old ? old->length : 0;

		if (file->length > start)
			OP_TRY(hold_file(session, dir, file, start, err));
	}
	/*
	 * If the journal was replaced, the files may be another session's: generations start from 1
	 * again after a reset, so names repeat.
	 */
	if (!op_is_same_file(session->journal.fd, dir, OP_JOURNAL_NAME, AT_SYMLINK_NOFOLLOW))
		return -EAGAIN;
	return session->faulty && has_changed(&session->journal) ? -EAGAIN : 0;
}

/*
 * Read the journal and secure the files that it names. Returns -EAGAIN if a writer changed the
 * session meanwhile.
 */
static int take_snapshot(struct session *session, struct op_error *err)
{
	const struct op_journal *journal = &session->journal.journal;
	const char *path = session->input.name;
	OP_AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (dir < 0)
		return op_fail_errno(err, "cannot open the session %s", path);
	int result = op_journal_file_read(dir, path, err, &session->journal);

	if (result < 0)
		return result == -ENOENT ? fail_without_journal(dir, path, err) : result;
	if (!journal->length && journal->damaged)
		return op_fail(err, EBADMSG, "%s is damaged: %s", session->journal.path,
			       err->message);
	if (!journal->length)
		return op_fail(err, ENODATA, "%s holds no samples", path);
	return hold_files(session, dir, &(struct op_journal){ 0 }, err);
}

/* Fails if a snapshot from a checkpoint will not do, with no message that is of use. */
static int take_recent_snapshot(struct session *session, struct op_span span, struct op_error *err)
{
	const char *path = session->input.name;
	OP_AUTO_CLOSE int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	OP_AUTO(op_journal_deinit) struct op_journal before = { 0 };

	if (dir < 0 || !op_journal_file_read_recent(dir, path, span, &session->journal, &before))
		return -ENOENT;
	OP_TRY(hold_files(session, dir, &before, err));
	return session->faulty ? -EBADMSG : 0;
}

/* A file that cannot be read is left out here, and reported when its records are wanted. */
static int measure_files(struct session *session, struct op_error *err)
{
	struct op_chunk_bytes *sum = &op_input_status(&session->input)->records;
	OP_AUTO(op_buffer_deinit) struct op_buffer content = { 0 };

	op_measure_chunks(session->index.copy, session->index.len, sum);
	for (size_t i = 0; i < session->files.len; i++) {
		const struct snapshot_file *file = &session->files.items[i];

		if (file->copy) {
			op_measure_chunks(file->copy, file->len, sum);
		} else if (file->len) {
			if (!op_buffer_reserve(&content, file->len))
				return op_fail_memory(err);
			if (read_content(file, file->fd, content.data) == 0)
				op_measure_chunks(content.data, file->len, sum);
		}
	}
	return 0;
}

/* With @recent, the snapshot is one from a checkpoint, for that span. */
static int try_open(const char *path, const struct op_span *recent,
		    const struct op_notices *notices, struct op_error *err, struct op_input **ret)
{
	struct session *session = calloc(1, sizeof(*session));

	if (!session)
		return op_fail_memory(err);
	session->notices = notices;
	session->journal = OP_NO_JOURNAL_FILE;
	session->input = (struct op_input){ .name = op_arena_strdup(&session->arena, path),
					    .read_index = read_index,
					    .read_data = read_data,
					    .close = close_session };
	int result = session->input.name ? 0 : op_fail_memory(err);

	if (result == 0)
		result = recent ? take_recent_snapshot(session, *recent, err) :
				  take_snapshot(session, err);
	if (result == 0)
		result = measure_files(session, err);
	if (result < 0)
		close_session(&session->input);
	else
		*ret = &session->input;
	return result;
}

int op_session_open(const char *path, const struct op_notices *notices, struct op_error *err,
		    struct op_input **ret)
{
	struct op_error own = { 0 };

	for (int attempt = 0; attempt < SNAPSHOT_ATTEMPTS; attempt++) {
		int result = try_open(path, NULL, notices, err ? err : &own, ret);

		if (result == -EACCES)
			return op_hint(err, result,
				       "Run as its owner, or as a member of its group.");
		if (result != -EAGAIN)
			return result;
	}
	return op_hint(err, op_fail(err, EAGAIN, "%s keeps changing while it is read", path),
		       "Try again.");
}

struct op_input *op_session_open_recent(const char *path, struct op_span span,
					const struct op_notices *notices)
{
	struct op_input *input = NULL;
	struct op_error ignored;

	return try_open(path, &span, notices, &ignored, &input) == 0 ? input : NULL;
}
