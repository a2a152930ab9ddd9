// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads and writes daemonrc, which keeps the settings between runs of opcontrol. */
#pragma once

#include "libcontrol/settings/places.h"
#include "libcontrol/settings/settings.h"
#include "libutil/cleanup.h"

/**
 * Apply the bytes of a daemonrc to @settings. An error gives @name and the line. A bad value for a
 * setting in @replaced is passed over, so that a command line can repair it.
 */
int op_daemonrc_parse(const void *data, size_t len, const char *name, op_setting_set replaced,
		      struct op_error *err, struct op_settings *settings);

/**
 * Append a daemonrc that holds @settings, with the comments and the order of the @old one. If
 * earlier files give the settings @inherited, it holds only what differs. @inherited may be NULL.
 */
int op_daemonrc_format(const struct op_settings *settings, const struct op_settings *inherited,
		       const void *old, size_t old_len, struct op_error *err,
		       struct op_buffer *out);

struct op_daemonrc;

/**
 * Read the files of op_daemonrc_locate(); one that is absent is empty. With @for_update, other
 * updates wait until *@ret is released with op_daemonrc_close(). If there is nowhere to store
 * settings, that is reported only by op_daemonrc_store().
 */
int op_daemonrc_open(bool for_update, struct op_error *err, struct op_daemonrc **ret);
void op_daemonrc_close(struct op_daemonrc *file);
OP_DEFINE_CLEANUP(struct op_daemonrc, op_daemonrc_close)

/** Are no settings stored? @file may be NULL. */
bool op_daemonrc_is_empty(const struct op_daemonrc *file);

/** Apply @file to @settings, as op_daemonrc_parse() does. */
int op_daemonrc_load(const struct op_daemonrc *file, op_setting_set replaced, struct op_error *err,
		     struct op_settings *settings);

/** Replace the user's own file, atomically. @file was opened for update. */
int op_daemonrc_store(struct op_daemonrc *file, const struct op_settings *settings,
		      struct op_error *err);
