// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens samples that another tool took of one ELF image: a gmon.out, or a list of addresses. */
#pragma once

#include "libformat/input.h"

/** The reason under which samples outside the image's code are dropped. */
#define OP_DROP_OUTSIDE_IMAGE "outside_image"

/**
 * Read the file at @path ("-" for standard input) against the image at @image_path. The result is
 * one run, dated by the file and identified by the image and the counts, so the same samples are
 * the same run however they were spelled. Release *@ret with op_input_close().
 */
int op_firmware_open(const char *path, const char *image_path, const struct op_notices *notices,
		     struct op_error *err, struct op_input **ret);
