// SPDX-License-Identifier: GPL-2.0-or-later
#include "libformat/session/committer.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "libutil/cleanup.h"
#include "libutil/file.h"

#define SET_ASIDE_HINT \
	"Set it aside with opcontrol --save=NAME, discard it with opcontrol --reset, or use another --session-dir."

static int fail_on(const struct op_ledger *ledger, const char *action, const char *name,
		   struct op_error *err)
{
	return op_fail_errno(err, "cannot %s %s/%s", action, ledger->directory.path, name);
}

static int sync_directory(const struct op_ledger *ledger, struct op_error *err)
{
	if (fsync(ledger->directory.fd) < 0)
		return op_fail_errno(err, "cannot sync %s", ledger->directory.path);
	return 0;
}

static size_t journal_end(const struct op_ledger *ledger)
{
	return ledger->journal.length ? ledger->journal.length : OP_FILE_HEADER_SIZE;
}

/* Put a journal made of @parts in place. The caller syncs the directory. */
static int swap_journal(struct op_ledger *ledger, const struct op_buffer *const *parts,
			size_t count, struct op_error *err)
{
	int dir = ledger->directory.fd;

	unlinkat(dir, OP_JOURNAL_DRAFT_NAME, 0);
	OP_AUTO_CLOSE int fd = op_directory_create(&ledger->directory, OP_JOURNAL_DRAFT_NAME, err);

	OP_TRY(fd);
	for (size_t i = 0; i < count; i++) {
		if (op_write_all(fd, parts[i]->data, parts[i]->len) < 0)
			return fail_on(ledger, "write", OP_JOURNAL_DRAFT_NAME, err);
	}
	if (fsync(fd) < 0 || renameat(dir, OP_JOURNAL_DRAFT_NAME, dir, OP_JOURNAL_NAME) < 0)
		return fail_on(ledger, "save", OP_JOURNAL_NAME, err);
	return 0;
}

static int swap_in_new_journal(struct op_ledger *ledger, const struct op_buffer *records,
			       const struct op_buffer *commit, struct op_error *err)
{
	OP_AUTO(op_buffer_deinit) struct op_buffer header = { 0 };
	const struct op_buffer *parts[] = { &header, records, commit };

	op_add_file_header(&header, OP_FILE_JOURNAL);
	if (header.failed)
		return op_fail_memory(err);
	return swap_journal(ledger, parts, OP_COUNT_OF(parts), err);
}

/* ---- Tidying ---- */

static int cut_journal(struct op_ledger *ledger, struct op_error *err)
{
	OP_AUTO_CLOSE int fd = op_directory_append(&ledger->directory, OP_JOURNAL_NAME, err);
	off_t end = (off_t)journal_end(ledger);

	OP_TRY(fd);
	/* Sync even if it is short enough: an earlier cut may not have reached the disk. */
	if ((lseek(fd, 0, SEEK_END) > end && ftruncate(fd, end) < 0) || fdatasync(fd) < 0)
		return fail_on(ledger, "cut back", OP_JOURNAL_NAME, err);
	return 0;
}

static int tidy_file(const char *name, void *context, struct op_error *err)
{
	const struct op_ledger *ledger = context;
	uint64_t generation = op_sample_file_generation(name);
	int dir = ledger->directory.fd;
	struct stat status;

	if (generation ? generation < ledger->protected_below :
			 strcmp(name, OP_JOURNAL_DRAFT_NAME) != 0)
		return 0;
	if (fstatat(dir, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(status.st_mode))
		return 0;
	const struct op_sample_file *file = op_journal_find(&ledger->journal, generation);

	if (!file || !file->length)
		return unlinkat(dir, name, 0) < 0 ? fail_on(ledger, "remove", name, err) : 0;
	if ((uint64_t)status.st_size <= file->length || status.st_nlink != 1 ||
	    strcmp(name, op_sample_file_name(file).text) != 0)
		return 0;
	OP_AUTO_CLOSE int fd = op_directory_append(&ledger->directory, name, err);

	OP_TRY(fd);
	return ftruncate(fd, (off_t)file->length) < 0 ? fail_on(ledger, "cut back", name, err) : 0;
}

int op_ledger_tidy(struct op_ledger *ledger, struct op_error *err)
{
	if (!ledger->untidy)
		return 0;
	/* No file may shrink or go while a power cut could bring back a journal that needs it. */
	if (ledger->has_journal) {
		OP_TRY(cut_journal(ledger, err));
		OP_TRY(sync_directory(ledger, err));
	}
	OP_TRY(op_each_name(ledger->directory.fd, ledger->directory.path, tidy_file, ledger, err));
	ledger->untidy = false;
	return 0;
}

/* ---- Opening ---- */

static int load_journal(struct op_ledger *ledger, struct op_sink *runs, struct op_error *err)
{
	OP_AUTO(op_journal_file_deinit) struct op_journal_file file = OP_NO_JOURNAL_FILE;
	OP_AUTO(op_unpacker_deinit) struct op_unpacker unpacker = { 0 };
	struct stat status;

	OP_TRY(op_journal_file_read(ledger->directory.fd, ledger->directory.path, err, &file));
	if (file.journal.damaged && !file.journal.length)
		return op_hint(err, op_fail(err, EBADMSG, "%s is not a valid journal", file.path),
			       SET_ASIDE_HINT);
	OP_TRY(op_read_records(file.content.data, file.journal.length, OP_FILE_JOURNAL, file.path,
			       &unpacker, runs, err));
	/* A backup made of hard links must not grow with the session. */
	if (fstat(file.fd, &status) == 0 && status.st_nlink > 1)
		OP_TRY(swap_journal(ledger, &(const struct op_buffer *){ &file.content }, 1, err));
	ledger->journal = file.journal;
	file.journal = (struct op_journal){ 0 };
	ledger->has_journal = true;
	return 0;
}

/* New samples go in the old files too, so those get the access that is asked for now. */
static int share_file(const char *name, void *context, OP_UNUSED struct op_error *err)
{
	const struct op_ledger *ledger = context;

	if (!op_sample_file_generation(name) && strcmp(name, OP_JOURNAL_NAME) != 0)
		return 0;
	OP_AUTO_CLOSE int fd = op_directory_append(&ledger->directory, name, NULL);

	/* The directory's own mode already keeps others out of a file that this fails on. */
	if (fd >= 0)
		op_directory_share(&ledger->directory, fd);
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

int op_ledger_open(int top, const char *session_dir, const char *name,
		   const struct op_store_access *access, struct op_sink *runs, struct op_error *err,
		   struct op_ledger *ledger)
{
	const struct op_directory *directory = &ledger->directory;
	const struct op_journal *journal = &ledger->journal;
	struct op_listing listing;

	*ledger = (struct op_ledger){ .directory = OP_NO_DIRECTORY };
	OP_TRY(op_directory_open(top, session_dir, name, access, err, &ledger->directory));
	OP_TRY(op_list_session(directory->fd, directory->path, err, &listing));
	OP_TRY(check_listing(&listing, directory->path, err));
	if (listing.has_journal)
		OP_TRY(load_journal(ledger, runs, err));

	uint64_t last =
		journal->files.len ? journal->files.items[journal->files.len - 1].generation : 0;

	ledger->next_generation = OP_MAX(last, listing.last_generation) + 1;
	ledger->protected_below = journal->damaged ? ledger->next_generation : 0;
	if (directory->access.restricted)
		OP_TRY(op_each_name(directory->fd, directory->path, share_file, ledger, err));
	ledger->untidy = true;
	return op_ledger_tidy(ledger, err);
}

void op_ledger_deinit(struct op_ledger *ledger)
{
	op_directory_close(&ledger->directory);
	op_journal_deinit(&ledger->journal);
}

/* ---- Committing ---- */

int op_ledger_begin(struct op_ledger *ledger, struct op_error *err)
{
	const struct op_buffer nothing = { 0 };

	OP_TRY(op_ledger_tidy(ledger, err));
	ledger->untidy = true;
	if (ledger->has_journal)
		return 0;
	/* The journal comes first, so that sample files without one are never taken for litter. */
	OP_TRY(swap_in_new_journal(ledger, &nothing, &nothing, err));
	ledger->has_journal = true;
	return sync_directory(ledger, err);
}

bool op_ledger_can_extend(const struct op_ledger *ledger, const struct op_sample_file *file)
{
	struct stat status;

	return file->length &&
	       fstatat(ledger->directory.fd, op_sample_file_name(file).text, &status,
		       AT_SYMLINK_NOFOLLOW) == 0 &&
	       S_ISREG(status.st_mode) && status.st_nlink == 1 &&
	       (uint64_t)status.st_size == file->length;
}

static int sync_changes(const struct op_ledger *ledger, const struct op_transaction *transaction,
			struct op_error *err)
{
	bool any_new = false;

	for (size_t i = 0; !transaction->synced && i < transaction->change_count; i++) {
		if (!transaction->changes[i].file.length)
			continue;
		struct op_file_name name = op_sample_file_name(&transaction->changes[i].file);
		OP_AUTO_CLOSE int fd = op_directory_append(&ledger->directory, name.text, err);

		OP_TRY(fd);
		if (fdatasync(fd) < 0)
			return fail_on(ledger, "sync", name.text, err);
		any_new |= transaction->changes[i].is_new;
	}
	return any_new ? sync_directory(ledger, err) : 0;
}

static int extend_journal(const struct op_ledger *ledger, const struct op_transaction *transaction,
			  struct op_error *err)
{
	const struct op_buffer *records = transaction->records, *commit = transaction->commit;
	OP_AUTO_CLOSE int fd = op_directory_append(&ledger->directory, OP_JOURNAL_NAME, err);

	OP_TRY(fd);
	if (lseek(fd, 0, SEEK_END) < (off_t)journal_end(ledger))
		return op_hint(err,
			       op_fail(err, EBADMSG,
				       "%s/" OP_JOURNAL_NAME " was cut short while in use",
				       ledger->directory.path),
			       SET_ASIDE_HINT);
	if (op_write_all(fd, records->data, records->len) < 0)
		return fail_on(ledger, "write", OP_JOURNAL_NAME, err);
	sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	OP_TRY(sync_changes(ledger, transaction, err));
	/* The records are durable first too, or a power cut could leave a hole before the commit.
	 */
	if (fdatasync(fd) < 0 || op_write_all(fd, commit->data, commit->len) < 0 ||
	    fdatasync(fd) < 0)
		return fail_on(ledger, "write", OP_JOURNAL_NAME, err);
	return 0;
}

/* Cannot fail: there is room for every change. */
static void adopt_changes(struct op_journal *journal, const struct op_transaction *transaction)
{
	for (size_t i = 0; i < transaction->change_count; i++) {
		const struct op_sample_file *file = &transaction->changes[i].file;
		struct op_sample_file *known = op_journal_find(journal, file->generation);

		*(known ? known : &journal->files.items[journal->files.len++]) = *file;
	}
}

static int check_room(const struct op_ledger *ledger, const struct op_transaction *transaction,
		      uint64_t length, struct op_error *err)
{
	size_t files = transaction->replaces ? 0 : ledger->journal.files.len;

	for (size_t i = 0; i < transaction->change_count; i++)
		files += transaction->changes[i].is_new;
	if (length <= OP_LIMIT_FILE_SIZE && files <= OP_LIMIT_FILES)
		return 0;
	return op_hint(err,
		       op_fail(err, EFBIG, "%s is at its limit of %d files or %d bytes of journal",
			       ledger->directory.path, OP_LIMIT_FILES, OP_LIMIT_FILE_SIZE),
		       SET_ASIDE_HINT);
}

int op_ledger_commit(struct op_ledger *ledger, const struct op_transaction *transaction,
		     struct op_error *err, bool *visible)
{
	struct op_journal *journal = &ledger->journal;
	size_t added = transaction->records->len + transaction->commit->len;
	uint64_t length =
		(uint64_t)(transaction->replaces ? OP_FILE_HEADER_SIZE : journal_end(ledger)) +
		added;

	*visible = false;
	OP_TRY(check_room(ledger, transaction, length, err));
	if (!op_array_reserve(&journal->files, journal->files.len + transaction->change_count))
		return op_fail_memory(err);
	if (transaction->replaces) {
		OP_TRY(sync_changes(ledger, transaction, err));
		OP_TRY(swap_in_new_journal(ledger, transaction->records, transaction->commit, err));
		journal->files.len = journal->length = 0;
		journal->damaged = false;
		ledger->protected_below = 0;
	} else {
		OP_TRY(extend_journal(ledger, transaction, err));
		ledger->untidy = false;
	}
	adopt_changes(journal, transaction);
	op_journal_advance(journal, added ? (size_t)length : 0);
	*visible = true;
	if (!transaction->replaces)
		return 0;
	OP_TRY(sync_directory(ledger, err));
	/* Old files that cannot be removed now are tried again before the next write. */
	op_ledger_tidy(ledger, NULL);
	return 0;
}

int op_ledger_commit_changes(struct op_ledger *ledger, struct op_transaction transaction,
			     struct op_error *err)
{
	OP_AUTO(op_packer_deinit) struct op_packer packer = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer commit = { 0 };
	bool visible;

	for (int copy = 0; copy < 2; copy++)
		OP_TRY(op_encode_commit(&packer, transaction.changes, transaction.change_count, err,
					&commit));
	transaction.commit = &commit;
	return op_ledger_commit(ledger, &transaction, err, &visible);
}
