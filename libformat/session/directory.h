// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens, lists and creates files in a session's directory. A writer holds the directory locked, and
 * reaches its files through descriptors, following no link.
 */
#pragma once

#include "libformat/session/journal.h"
#include "libformat/session/store.h"
#include "libformat/session/writer_lock.h"

struct op_directory {
	int fd;
	struct op_writer_lock lock;
	char *path; /* for messages */
	/*
	 * When root writes, new files go to SESSION_DIR's owner, or with `as_found` to the
	 * session's owner.
	 */
	uid_t owner; /* (uid_t)-1 to keep the writer as the owner */
	struct op_store_access access;
	/* The mode for new files if `as_found` applies, and otherwise 0. */
	mode_t found_mode;
	uint64_t block_size; /* the unit in which the file system charges for a file */
};

#define OP_NO_DIRECTORY ((struct op_directory){ .fd = -1 })

/**
 * Create and lock SESSION_DIR/samples/@name. store.h explains @top. Release *@ret even after a
 * failure.
 */
int op_directory_open(int top, const char *session_dir, const char *name,
		      const struct op_store_access *access, struct op_error *err,
		      struct op_directory *ret);
void op_directory_close(struct op_directory *directory);

/* Create the file @name. Returns a descriptor for appending, or a negative errno. */
int op_directory_create(const struct op_directory *directory, const char *name,
			struct op_error *err);
/**
 * Open the existing file @name for appending. It must be a regular file with a single link, so that
 * no write can change a file outside the session.
 */
int op_directory_append(const struct op_directory *directory, const char *name,
			struct op_error *err);

/** Give an open file the directory's owner and access. Returns -1 with errno set on failure. */
int op_directory_set_access(const struct op_directory *directory, int fd);

/**
 * Call @visit for each name in @dir except `.` and `..`. Stop at its first non-zero result, and
 * return that. @path is for messages.
 */
int op_each_name(int dir, const char *path,
		 int (*visit)(const char *name, void *context, struct op_error *err), void *context,
		 struct op_error *err);

struct op_listing {
	uint64_t last_generation; /* 0 if there is no sample file */
	bool has_journal, has_legacy_data, has_other_files;
};

int op_list_session(int dir, const char *path, struct op_error *err, struct op_listing *ret);

/** A journal's bytes and parsed commits. Initialise it with OP_NO_JOURNAL_FILE. */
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
