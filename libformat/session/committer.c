// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/committer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

#define SET_ASIDE_HINT \
	"Set it aside with opcontrol --save=NAME, discard it with opcontrol --reset, or use another --session-dir."

static int fail_on(const struct op_committer *committer, const char *action, const char *name,
		   struct op_error *err)
{
	return op_fail_errno(err, "cannot %s %s/%s", action, committer->directory.path, name);
}

static int sync_directory(const struct op_committer *committer, struct op_error *err)
{
	if (fsync(committer->directory.fd) < 0)
		return op_fail_errno(err, "cannot sync %s", committer->directory.path);
	return 0;
}

static size_t journal_end(const struct op_committer *committer)
{
	return committer->journal.length ? committer->journal.length : OP_FILE_HEADER_SIZE;
}

/* Atomically replace the journal with one made of @parts. The caller syncs the directory. */
static int swap_journal(struct op_committer *committer, const struct op_buffer *const *parts,
			size_t count, struct op_error *err)
{
	int dir = committer->directory.fd;

	unlinkat(dir, OP_JOURNAL_DRAFT_NAME, 0);
	OP_AUTO_CLOSE int fd =
		op_directory_create(&committer->directory, OP_JOURNAL_DRAFT_NAME, err);

	OP_TRY(fd);
	for (size_t i = 0; i < count; i++) {
		if (op_write_all(fd, parts[i]->data, parts[i]->len) < 0)
			return fail_on(committer, "write", OP_JOURNAL_DRAFT_NAME, err);
	}
	if (fsync(fd) < 0 || renameat(dir, OP_JOURNAL_DRAFT_NAME, dir, OP_JOURNAL_NAME) < 0)
		return fail_on(committer, "save", OP_JOURNAL_NAME, err);
	return 0;
}

static int swap_in_new_journal(struct op_committer *committer, const struct op_buffer *records,
			       const struct op_buffer *commit, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer header = { 0 };
	const struct op_buffer *parts[] = { &header, records, commit };

	op_add_file_header(&header, OP_FILE_JOURNAL);
	if (header.failed)
		return op_fail_memory(err);
	return swap_journal(committer, parts, OP_COUNT_OF(parts), err);
}

/* ---- Removing what was never committed ---- */

static int truncate_journal(struct op_committer *committer, struct op_error *err)
{
	OP_AUTO_CLOSE int fd = op_directory_append(&committer->directory, OP_JOURNAL_NAME, err);
	off_t end = (off_t)journal_end(committer);

	OP_TRY(fd);
	/*
	 * Sync even if the journal needs no truncation: an earlier truncation may not have reached
	 * the disk.
	 */
	if ((lseek(fd, 0, SEEK_END) > end && ftruncate(fd, end) < 0) || fdatasync(fd) < 0)
		return fail_on(committer, "cut back", OP_JOURNAL_NAME, err);
	return 0;
}

static int clean_up_file(const char *name, void *context, struct op_error *err)
{
	const struct op_committer *committer = context;
	uint64_t generation = op_sample_file_generation(name);
	int dir = committer->directory.fd;
	struct stat status;

	if (generation ? generation < committer->protected_below ||
				 generation == committer->draft_generation :
			 strcmp(name, OP_JOURNAL_DRAFT_NAME) != 0)
		return 0;
	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode))
		return 0;
	const struct op_sample_file *file = op_journal_find(&committer->journal, generation);

	if (!file || !file->length)
		return unlinkat(dir, name, 0) < 0 ? fail_on(committer, "remove", name, err) : 0;
	if ((uint64_t)status.st_size <= file->length || status.st_nlink != 1 ||
	    strcmp(name, op_sample_file_name(file).text) != 0)
		return 0;
	OP_AUTO_CLOSE int fd = op_directory_append(&committer->directory, name, err);

	OP_TRY(fd);
	return ftruncate(fd, (off_t)file->length) < 0 ? fail_on(committer, "cut back", name, err) :
							0;
}

int op_committer_clean_up(struct op_committer *committer, struct op_error *err)
{
	if (!committer->needs_cleanup)
		return 0;
	/*
	 * Sync the journal before files are truncated or removed, or a power cut could bring back
	 * an older journal that needs them.
	 */
	if (committer->has_journal) {
		OP_TRY(truncate_journal(committer, err));
		OP_TRY(sync_directory(committer, err));
	}
	OP_TRY(op_each_name(committer->directory.fd, committer->directory.path, clean_up_file,
			    committer, err));
	committer->needs_cleanup = false;
	return 0;
}

/* ---- Opening ---- */

static int load_journal(struct op_committer *committer, struct op_sink *runs, struct op_error *err)
{
	OP_AUTO(op_journal_file_deinit) struct op_journal_file file = OP_NO_JOURNAL_FILE;
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	struct stat status;

	OP_TRY(op_journal_file_read(committer->directory.fd, committer->directory.path, err,
				    &file));
	if (file.journal.damaged && !file.journal.length)
		return op_hint(err, op_fail(err, EBADMSG, "%s is not a valid journal", file.path),
			       SET_ASIDE_HINT);
	OP_TRY(op_read_records(file.content.data, file.journal.length, OP_FILE_JOURNAL, file.path,
			       &unpacker, runs, err));
	/*
	 * If a backup shares the journal through a hard link, switch to a copy, so that appending
	 * does not change the backup.
	 */
	if (fstat(file.fd, &status) == 0 && status.st_nlink > 1)
		OP_TRY(swap_journal(committer, &(const struct op_buffer *){ &file.content }, 1,
				    err));
	committer->journal = file.journal;
	file.journal = (struct op_journal){ 0 };
	committer->has_journal = true;
	return 0;
}

/*
 * New samples are appended to existing files too, so give those files the access that is asked for
 * now.
 */
static int set_file_access(const char *name, void *context, OP_UNUSED struct op_error *err)
{
	const struct op_committer *committer = context;

	if (!op_sample_file_generation(name) && strcmp(name, OP_JOURNAL_NAME) != 0)
		return 0;
	OP_AUTO_CLOSE int fd = op_directory_append(&committer->directory, name, NULL);

	/*
	 * A failure can be ignored, because the directory's own mode already keeps other users out.
	 */
	if (fd >= 0)
		op_directory_set_access(&committer->directory, fd);
	return 0;
}

static int check_listing(const struct op_listing *listing, const char *path, struct op_error *err)
{
	if (listing->has_legacy_data)
		return op_hint(
			err,
			op_fail(err, EMEDIUMTYPE,
				"%s holds samples in OProfile's own format, which cannot be added to",
				path),
			SET_ASIDE_HINT);
	if (listing->last_generation && !listing->has_journal)
		return op_hint(err,
			       op_fail(err, EBADMSG, "%s has sample files but no journal", path),
			       SET_ASIDE_HINT);
	return 0;
}

int op_committer_open(int top, const char *session_dir, const char *name,
		      const struct op_store_access *access, struct op_sink *runs,
		      struct op_error *err, struct op_committer *committer)
{
	const struct op_directory *directory = &committer->directory;
	const struct op_journal *journal = &committer->journal;
	struct op_listing listing;

	*committer = (struct op_committer){ .directory = OP_NO_DIRECTORY };
	OP_TRY(op_directory_open(top, session_dir, name, access, err, &committer->directory));
	OP_TRY(op_list_session(directory->fd, directory->path, err, &listing));
	OP_TRY(check_listing(&listing, directory->path, err));
	if (listing.has_journal)
		OP_TRY(load_journal(committer, runs, err));

	uint64_t last =
		journal->files.len ? journal->files.items[journal->files.len - 1].generation : 0;

	committer->next_generation = OP_MAX(last, listing.last_generation) + 1;
	committer->protected_below = journal->damaged ? committer->next_generation : 0;
	if (directory->access.restricted)
		OP_TRY(op_each_name(directory->fd, directory->path, set_file_access, committer,
				    err));
	committer->needs_cleanup = true;
	return op_committer_clean_up(committer, err);
}

void op_committer_deinit(struct op_committer *committer)
{
	op_directory_close(&committer->directory);
	op_journal_deinit(&committer->journal);
}

/* ---- Committing ---- */

/*
 * Raise the version in the journal's header, so that older readers refuse the session before it has
 * records that they would misread. The header is overwritten in place, which needs no free space;
 * it lies within one sector.
 */
static int upgrade_journal(struct op_committer *committer, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer header = { 0 };
	OP_AUTO_CLOSE int fd = op_directory_append(&committer->directory, OP_JOURNAL_NAME, err);

	OP_TRY(fd);
	op_add_file_header(&header, OP_FILE_JOURNAL);
	if (header.failed)
		return op_fail_memory(err);
	/* Without O_APPEND, the write goes to the start of the file. */
	if (fcntl(fd, F_SETFL, 0) < 0 || op_write_all(fd, header.data, header.len) < 0 ||
	    fdatasync(fd) < 0)
		return fail_on(committer, "write", OP_JOURNAL_NAME, err);
	committer->journal.outdated = false;
	return 0;
}

int op_committer_begin(struct op_committer *committer, struct op_error *err)
{
	const struct op_buffer nothing = { 0 };

	OP_TRY(op_committer_clean_up(committer, err));
	committer->needs_cleanup = true;
	if (committer->has_journal)
		return committer->journal.outdated ? upgrade_journal(committer, err) : 0;
	/*
	 * Create the journal before any sample file. Sample files without a journal then always
	 * mean damage, and are never removed as leftovers.
	 */
	OP_TRY(swap_in_new_journal(committer, &nothing, &nothing, err));
	committer->has_journal = true;
	return sync_directory(committer, err);
}

bool op_committer_can_extend(const struct op_committer *committer,
			     const struct op_sample_file *file)
{
	struct stat status;

	return file->length &&
	       fstatat(committer->directory.fd, op_sample_file_name(file).text, &status,
		       AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode) && status.st_nlink == 1 &&
	       (uint64_t)status.st_size == file->length;
}

static int sync_changes(const struct op_committer *committer,
			const struct op_transaction *transaction, struct op_error *err)
{
	bool any_new = false;

	for (size_t i = 0; !transaction->synced && i < transaction->change_count; i++) {
		if (!transaction->changes[i].file.length)
			continue;
		struct op_file_name name = op_sample_file_name(&transaction->changes[i].file);
		OP_AUTO_CLOSE int fd = op_directory_append(&committer->directory, name.text, err);

		OP_TRY(fd);
		if (fdatasync(fd) < 0)
			return fail_on(committer, "sync", name.text, err);
		any_new |= transaction->changes[i].is_new;
	}
	return any_new ? sync_directory(committer, err) : 0;
}

static int extend_journal(const struct op_committer *committer,
			  const struct op_transaction *transaction, struct op_error *err)
{
	const struct op_buffer *records = transaction->records, *commit = transaction->commit;
	OP_AUTO_CLOSE int fd = op_directory_append(&committer->directory, OP_JOURNAL_NAME, err);

	OP_TRY(fd);
	if (lseek(fd, 0, SEEK_END) < (off_t)journal_end(committer))
		return op_hint(err,
			       op_fail(err, EBADMSG,
				       "%s/" OP_JOURNAL_NAME " was cut short while in use",
				       committer->directory.path),
			       SET_ASIDE_HINT);
	if (op_write_all(fd, records->data, records->len) < 0)
		return fail_on(committer, "write", OP_JOURNAL_NAME, err);
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	OP_TRY(sync_changes(committer, transaction, err));
	/*
	 * Sync the records before writing the commit, or a power cut could keep the commit and lose
	 * the records.
	 */
	if (fdatasync(fd) < 0 || op_write_all(fd, commit->data, commit->len) < 0 ||
	    fdatasync(fd) < 0)
		return fail_on(committer, "write", OP_JOURNAL_NAME, err);
	return 0;
}

/*
 * Apply the changes to the list of files in memory. This cannot fail, because the caller has
 * reserved room.
 */
static void apply_changes(struct op_journal *journal, const struct op_transaction *transaction)
{
	for (size_t i = 0; i < transaction->change_count; i++) {
		const struct op_sample_file *file = &transaction->changes[i].file;
		struct op_sample_file *known = op_journal_find(journal, file->generation);

		*(known ? known : &journal->files.items[journal->files.len++]) = *file;
	}
}

static int check_room(const struct op_committer *committer,
		      const struct op_transaction *transaction, uint64_t length,
		      struct op_error *err)
{
	size_t files = transaction->replaces ? 0 : committer->journal.files.len;

	for (size_t i = 0; i < transaction->change_count; i++)
		files += transaction->changes[i].is_new;
	if (length <= OP_LIMIT_FILE_SIZE && files <= OP_LIMIT_FILES)
		return 0;
	return op_hint(err,
		       op_fail(err, EFBIG, "%s is at its limit of %d files or %d bytes of journal",
			       committer->directory.path, OP_LIMIT_FILES, OP_LIMIT_FILE_SIZE),
		       SET_ASIDE_HINT);
}

int op_committer_commit(struct op_committer *committer, const struct op_transaction *transaction,
			struct op_error *err, bool *visible)
{
	struct op_journal *journal = &committer->journal;
	size_t added = transaction->records->len + transaction->commit->len;
	uint64_t length =
		(uint64_t)(transaction->replaces ? OP_FILE_HEADER_SIZE : journal_end(committer)) +
		added;

	*visible = false;
	OP_TRY(check_room(committer, transaction, length, err));
	if (!op_array_reserve(&journal->files, journal->files.len + transaction->change_count))
		return op_fail_memory(err);
	if (transaction->replaces) {
		OP_TRY(sync_changes(committer, transaction, err));
		OP_TRY(swap_in_new_journal(committer, transaction->records, transaction->commit,
					   err));
		journal->files.len = journal->length = 0;
		journal->damaged = false;
		committer->protected_below = 0;
	} else {
		OP_TRY(extend_journal(committer, transaction, err));
		committer->needs_cleanup = false;
	}
	apply_changes(journal, transaction);
	op_journal_advance(journal, added ? (size_t)length : 0);
	*visible = true;
	if (!transaction->replaces)
		return 0;
	OP_TRY(sync_directory(committer, err));
	/* If old files cannot be removed now, the cleanup before the next write tries again. */
	op_committer_clean_up(committer, NULL);
	return 0;
}

int op_committer_commit_changes(struct op_committer *committer, struct op_transaction transaction,
				struct op_error *err)
{
	OP_AUTO(op_packer_deinit) struct op_packer packer = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer commit = { 0 };
	bool visible;

	for (int copy = 0; copy < 2; copy++)
		OP_TRY(op_encode_commit(&packer, transaction.changes, transaction.change_count, err,
					&commit));
	transaction.commit = &commit;
	return op_committer_commit(committer, &transaction, err, &visible);
}
