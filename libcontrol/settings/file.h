// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes $HOME/.oprofile/daemonrc, which keeps the settings between runs of opcontrol. */
#pragma once

#include "libcontrol/settings/settings.h"
#include "libutil/cleanup.h"

enum { OP_DAEMONRC_MAX = 64 * 1024 };

/**
 * Apply the bytes of a daemonrc to @settings. An error gives @name and the line. A bad value for a
 * setting in @replaced is passed over, so that a command line can repair it.
 */
int op_daemonrc_parse(const void *data, size_t len, const char *name, op_setting_set replaced,
		      struct op_error *err, struct op_settings *settings);

/** Append a daemonrc that holds @settings, with the comments and the order of the @old one. */
int op_daemonrc_format(const struct op_settings *settings, const void *old, size_t old_len,
		       struct op_error *err, struct op_buffer *out);

struct op_daemonrc;

/**
 * Read the user's file; one that is absent is empty. With @for_update, other updates wait until
 * *@ret is released with op_daemonrc_close().
 */
int op_daemonrc_open(bool for_update, struct op_error *err, struct op_daemonrc **ret);
void op_daemonrc_close(struct op_daemonrc *file);
OP_DEFINE_CLEANUP(struct op_daemonrc, op_daemonrc_close)

bool op_daemonrc_is_empty(const struct op_daemonrc *file);

/** Apply @file to @settings, as op_daemonrc_parse() does. */
int op_daemonrc_load(const struct op_daemonrc *file, op_setting_set replaced, struct op_error *err,
		     struct op_settings *settings);

/** Replace a file that was opened for update, atomically. */
int op_daemonrc_store(struct op_daemonrc *file, const struct op_settings *settings,
		      struct op_error *err);
