// SPDX-License-Identifier: GPL-2.0-or-later
/* The tags of a profile specification, shared by its parser and its matcher. */
#pragma once

#include "libformat/spec/spec.h"

enum op_tag_type {
	OP_TAG_TEXT,
	OP_TAG_GLOB,
	OP_TAG_PATH, /* a glob; one that names a file also stands for that file's real path */
	OP_TAG_NESTED, /* globs on a run of the names in a path */
	OP_TAG_SUBTREE, /* a glob for a path from /, which also takes what is below it */
	OP_TAG_NUMBER, /* kept in decimal */
	OP_TAG_NUMBER_OR_ALL,
	OP_TAG_SINGLE, /* one value, in which a comma is no separator */
};

struct op_tag {
	const char *name;
	enum op_tag_type type;
	size_t offset; /* of its op_strings in struct op_spec */
	const char *example;
	const char *series_label, *run_label; /* the label that it selects by, if any */
};

/** Ends with a NULL name. */
extern const struct op_tag op_tags[];

static inline op_strings *op_tag_values(const struct op_tag *tag, const struct op_spec *spec)
{
	return (op_strings *)(void *)((char *)spec + tag->offset);
}
