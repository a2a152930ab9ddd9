// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the ELF files in which to look up a function or variable that the user names. */
#pragma once

#include <sys/stat.h>

#include "libimage/binary.h"

struct op_open_image {
	struct op_binary *binary;
	int fd;
	dev_t device;
	ino_t inode;
};

/** A zeroed list is empty. It owns the images. */
typedef OP_ARRAY(struct op_open_image) op_open_images;

void op_open_images_deinit(op_open_images *images);

/** Append the ELF file at @path, unless it is there already. @name is what messages call it. */
int op_open_images_add(op_open_images *images, const char *path, const char *name,
		       struct op_error *err);

/** Append the program that @pid runs, then the libraries that it has mapped. */
int op_open_images_of_process(op_open_images *images, uint32_t pid, struct op_error *err);

/**
 * Fill the empty @images with the program at @path, the libraries that it would start with, and the
 * library @soname (which may be NULL) if the program's loader finds it. The program is not run. For
 * a script, only @soname and its dependencies are added.
 */
int op_open_images_of_program(op_open_images *images, const char *path, const char *soname,
			      struct op_error *err);

/** Does @name match @image's base name or soname? "libc" and "libc.so" both match "libc.so.6". */
bool op_open_image_is_called(const struct op_open_image *image, const char *name);
