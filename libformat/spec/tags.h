// SPDX-License-Identifier: GPL-2.0-or-later
/* The tags of a profile specification, shared by its parser and its matcher. */
#pragma once

#include "libformat/spec/spec.h"

enum op_tag_type {
	OP_TAG_TEXT,
	OP_TAG_GLOB,
	OP_TAG_PATH, /* a glob; if it names a file, that file's real path matches too */
	OP_TAG_PROGRAM, /* as OP_TAG_PATH, but it matches a base name too */
	OP_TAG_THREAD, /* a glob, or the whole of a name that the kernel has cut */
	OP_TAG_NESTED, /* a glob for consecutive components anywhere in a path */
	OP_TAG_SUBTREE, /* a glob for a cgroup's path, which selects all below it too */
	OP_TAG_NUMBER, /* kept in decimal */
	OP_TAG_NUMBER_OR_ALL,
	OP_TAG_SINGLE, /* one value, in which a comma is no separator */
};

struct op_tag {
	const char *name;
	enum op_tag_type type;
	size_t offset; /* of its op_strings in struct op_spec */
	const char *example;
	const char *series_label, *run_label; /* the label that the tag filters on, if any */
};

/** All the tags. The last entry has a NULL name. */
extern const struct op_tag op_tags[];

static inline op_strings *op_tag_values(const struct op_tag *tag, const struct op_spec *spec)
{
	return (op_strings *)(void *)((char *)spec + tag->offset);
}
