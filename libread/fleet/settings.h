// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The settings of ClickHouse that correct results rely on. Each request sets them, whatever the
 * user's profile says. A server refuses a setting that is newer than itself, so it is first asked
 * which of them it has.
 */
#pragma once

#include "libutil/buffer.h"

/** Which of the settings a server has. */
struct op_fleet_settings {
	bool answered;
	uint32_t known; /* a bit for each */
};

/** Write the query that asks a server for its settings. */
void op_fleet_settings_add_query(struct op_buffer *sql);

/**
 * A profile that turns the query cache on makes that query fail. If the server's @refusal says so,
 * note that it has the setting to turn the cache off, and return true: asking again will work.
 */
bool op_fleet_settings_avoid_cache(const char *refusal, struct op_fleet_settings *settings);

/** Read the @answer to that query. False if it cannot be ClickHouse's. */
bool op_fleet_settings_parse(const char *answer, struct op_fleet_settings *ret);

/** Add `&NAME=VALUE` to @url for each known setting that the statement @sql relies on. */
void op_fleet_settings_add_to_url(const struct op_fleet_settings *settings, const char *sql,
				  struct op_buffer *url);
