// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Recognises and opens archive trees: directories that hold sessions under var/lib/oprofile, as
 * OProfile's archives do.
 */
#pragma once

#include "libformat/archive/packed.h"
#include "libformat/input.h"
#include "libutil/text.h"

/* OP_TREE_SESSION_DIR is relative to the tree's root, and the other two are relative to it. */
#define OP_TREE_SESSION_DIR "var/lib/oprofile"
/* This file marks a tree that oparchive made, and so may replace. */
#define OP_TREE_MARK "archive"
#define OP_TREE_BINARIES "binaries"

enum { OP_MAX_SEARCH_DEPTH = 8 }; /* how many levels of a directory are searched for archives */

struct op_packed_name {
	char text[sizeof(struct op_id_text) + sizeof(".debug")];
};

/** A binary's name in OP_TREE_BINARIES. */
struct op_packed_name op_packed_name(const struct op_packed_key *key);
bool op_parse_packed_name(const char *text, struct op_packed_key *ret);

/** Add to @packed the files in the OP_TREE_BINARIES of @session_dir, if it has one. */
int op_list_packed_binaries(const char *session_dir, struct op_packed_files *packed,
			    struct op_error *err);

/**
 * Is the directory @dir a single session, in opsample's or OProfile's format, rather than a
 * directory of sessions?
 */
bool op_is_lone_session(int dir);

/** Is the directory @dir a tree that oparchive made? */
bool op_is_marked_tree(int dir);

/**
 * Does @dir have var/lib/oprofile without oparchive's mark? It is then taken for a system's root,
 * which is not searched for archives.
 */
bool op_is_system_root(int dir);

/** Is the directory @dir, called @name, the OP_TREE_SESSION_DIR of a tree that oparchive made? */
bool op_is_inside_of_tree(const char *name, int dir);

/**
 * Did the user ask for a session other than "current"? Other data found beside the sessions is then
 * not wanted.
 */
bool op_has_explicit_session(const op_strings *sessions);

/** Is the directory @dir a tree or a session directory that holds at least one opsample session? */
bool op_is_archive_tree(int dir);

/**
 * Append the tree's @sessions to @inputs, and list its binaries in @packed. @sessions and @packed
 * may be NULL. If a tree has only one session, "current" means that one. @notices must outlive the
 * inputs.
 */
int op_archive_tree_open(const char *path, const op_strings *sessions,
			 const struct op_notices *notices, struct op_packed_files *packed,
			 struct op_error *err, op_inputs *inputs);

/**
 * Like op_archive_tree_open(), but a missing or empty session is no error if @inputs already has
 * more than @len_before items.
 */
int op_archive_tree_open_last(const char *path, const op_strings *sessions,
			      const struct op_notices *notices, struct op_packed_files *packed,
			      size_t len_before, struct op_error *err, op_inputs *inputs);

/**
 * Append to @inputs those of @sessions, or "current" for NULL, that have samples in @path/samples.
 * op_archive_tree_open() does not look there if @path is also a tree.
 */
int op_open_sessions_at_root(const char *path, const op_strings *sessions,
			     const struct op_notices *notices, struct op_error *err,
			     op_inputs *inputs);
