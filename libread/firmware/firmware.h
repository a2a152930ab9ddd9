// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Opens samples that another tool took of one ELF image: a gmon.out, a list of addresses, or a dump
 * of a sample buffer.
 */
#pragma once

#include "libformat/input.h"
#include "libread/firmware/word_dump.h"

/** The reason under which samples outside the image's code are dropped. */
#define OP_DROP_OUTSIDE_IMAGE "outside_image"

struct op_firmware_options {
	const char *image; /* the path of the ELF file */
	enum op_word_format words; /* OP_WORDS_NONE for a gmon.out or a list */
	bool callers_from_lr; /* for a list */
};

/**
 * Read the file at @path ("-" for standard input) against the image. The result is
 * one run, dated by the file and identified by the image and the counts, so the same samples are
 * the same run however they were spelled. Release *@ret with op_input_close().
 */
int op_firmware_open(const char *path, const struct op_firmware_options *options,
		     const struct op_notices *notices, struct op_error *err, struct op_input **ret);
