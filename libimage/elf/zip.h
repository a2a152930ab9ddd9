// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finding a file that is stored in a zip without compression. Android's loader and some Python
 * launchers map libraries straight from there. Such a file's path is written ZIP!/MEMBER.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define OP_ZIP_SEPARATOR "!/"

struct op_zip_member {
	uint64_t offset, size; /* of its bytes in the zip */
	char name[PATH_MAX];
};

/* Both return false also if the file at @fd is not a zip, or is damaged. */

/** Find the member that has the byte at @offset of the zip. */
bool op_zip_member_at(int fd, uint64_t offset, struct op_zip_member *ret);
bool op_zip_member_named(int fd, const char *name, struct op_zip_member *ret);
