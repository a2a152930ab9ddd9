// SPDX-License-Identifier: GPL-2.0-or-later
/* An archive as a directory: a session directory where OProfile's trees have theirs. */
#pragma once

#include "libformat/archive/packed.h"
#include "libformat/input.h"
#include "libutil/text.h"

/* The first is below the tree's root, and the others are below the first. */
#define OP_TREE_SESSION_DIR "var/lib/oprofile"
#define OP_TREE_MARK "archive" /* a file that says that oparchive made it, and may replace it */
#define OP_TREE_BINARIES "binaries"

enum { OP_DEEPEST_SEARCH = 8 }; /* how many levels of a directory are searched for archives */

struct op_packed_name {
	char text[sizeof(struct op_id_text) + sizeof(".debug")];
};

/** A binary's name in OP_TREE_BINARIES. */
struct op_packed_name op_packed_name(const struct op_packed_key *key);

/** Is the directory @dir one session, ours or OProfile's, rather than a place for sessions? */
bool op_is_lone_session(int dir);

/** Did oparchive make the directory @dir a tree? */
bool op_is_marked_tree(int dir);

/** Is the directory @dir the root of a file system, and so no place to go searching? */
bool op_is_system_root(int dir);

/** Is the directory @dir, called @name, the OP_TREE_SESSION_DIR of such a tree? */
bool op_is_inside_of_tree(const char *name, int dir);

/** Whoever names a session other than "current" means that one, not what lies around it. */
bool op_has_explicit_session(const op_strings *sessions);

/** Is the directory @dir such a tree, or itself a session directory, with a session of ours? */
bool op_is_archive_tree(int dir);

/**
 * Append the tree's @sessions to @inputs, and list its binaries in @packed; each may be NULL. A
 * tree with one session gives that one for "current". @notices must outlive the inputs.
 */
int op_archive_tree_open(const char *path, const op_strings *sessions,
			 const struct op_notices *notices, struct op_packed_files *packed,
			 struct op_error *err, op_inputs *inputs);

/** The same, but a tree may have no samples if @inputs has grown past @len_before beside it. */
int op_archive_tree_open_last(const char *path, const op_strings *sessions,
			      const struct op_notices *notices, struct op_packed_files *packed,
			      size_t len_before, struct op_error *err, op_inputs *inputs);

/**
 * Append those of @sessions, or "current" for NULL, that have samples in @path/samples. A tree at
 * @path hides them from op_archive_tree_open().
 */
int op_open_sessions_at_root(const char *path, const op_strings *sessions,
			     const struct op_notices *notices, struct op_error *err,
			     op_inputs *inputs);
