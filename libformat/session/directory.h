// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A session's directory as a writer holds it: locked, and reached through descriptors that follow
 * no link.
 */
#pragma once

#include "libformat/session/journal.h"
#include "libformat/session/store.h"
#include "libformat/session/writer_lock.h"

struct op_directory {
	int fd;
	struct op_writer_lock lock;
	char *path; /* for messages */
	/* Root gives what it creates to SESSION_DIR's owner, or with `as_found` to the session's.
	 */
	uid_t owner; /* else (uid_t)-1 */
	struct op_store_access access;
	mode_t found_mode; /* for files, if `as_found` applies; else 0 */
};

#define OP_NO_DIRECTORY ((struct op_directory){ .fd = -1 })

/** Create and lock SESSION_DIR/samples/@name; store.h explains @top. Release *@ret even after a
 * failure. */
int op_directory_open(int top, const char *session_dir, const char *name,
		      const struct op_store_access *access, struct op_error *err,
		      struct op_directory *ret);
void op_directory_close(struct op_directory *directory);

/* These return a descriptor for appending, or a negative errno. */
int op_directory_create(const struct op_directory *directory, const char *name,
			struct op_error *err);
/** Only a regular file with no other link, so that a write can reach nothing outside. */
int op_directory_append(const struct op_directory *directory, const char *name,
			struct op_error *err);

/** Give an open file the directory's owner and access. Returns -1 with errno set on failure. */
int op_directory_share(const struct op_directory *directory, int fd);

/** Call @visit for each name in @dir, until it returns other than 0. @path is for messages. */
int op_each_name(int dir, const char *path,
		 int (*visit)(const char *name, void *context, struct op_error *err), void *context,
		 struct op_error *err);

struct op_listing {
	uint64_t last_generation; /* 0 if there is no sample file */
	bool has_journal, has_legacy_data, has_other_files;
};

int op_list_session(int dir, const char *path, struct op_error *err, struct op_listing *ret);

/** A journal as it was read. `OP_NO_JOURNAL_FILE` is ready for use. */
struct op_journal_file {
	int fd;
	char *path;
	struct op_buffer content;
	struct op_journal journal;
};

#define OP_NO_JOURNAL_FILE ((struct op_journal_file){ .fd = -1 })

/** Read and parse the journal of the session at @dir. ENOENT if it has none. */
int op_journal_file_read(int dir, const char *path, struct op_error *err,
			 struct op_journal_file *ret);
void op_journal_file_deinit(struct op_journal_file *file);
