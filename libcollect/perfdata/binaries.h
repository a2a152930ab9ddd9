// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The files behind a recording's mappings, which may be from another machine or long ago. No
 * process of this machine is asked, and a file is used only if it is provably the one that ran.
 */
#pragma once

#include "libcollect/maps/maps.h"
#include "libcollect/perfdata/header.h"

struct op_perf_data_files {
	const struct op_perf_data_header *header;
	const char *cache; /* perf's store of binaries, or NULL */
	uint64_t salt;

	bool is_this_boot; /* the recording was made on this machine, since it last booted */
	bool is_dated; /* it was made on this machine, and the next two fields are known */
	int64_t utc_offset, utc_end;

	struct op_dict paths; /* for each path, the inodes that the survey saw there */
	struct op_dict known; /* the images already resolved, by path and inode */
	struct op_dict locations; /* op_id to the path of that build on this machine */
	uint32_t generation; /* of the inode being resolved; the owner sets it */
};

/** @header and @cache are borrowed. */
void op_perf_data_files_init(struct op_perf_data_files *files,
			     const struct op_perf_data_header *header, const char *cache,
			     uint64_t salt);
void op_perf_data_files_deinit(struct op_perf_data_files *files);

/** Take note of @map. Call it for every mapping of the recording before the first is resolved. */
int op_perf_data_files_survey(struct op_perf_data_files *files, const struct op_map *map,
			      uint32_t generation, struct op_error *err);

/**
 * After the survey, work out when the recording was made. @last_time is the last record's time, and
 * @written the file's mtime in nanoseconds since 1970, or 0 if it has none.
 */
void op_perf_data_files_date(struct op_perf_data_files *files, uint64_t last_time, int64_t written);

/* These two implement an op_resolver's `resolve` and `name_keys` for user-space files. */
struct op_image_path *op_perf_data_files_resolve(struct op_perf_data_files *files,
						 struct op_maps *maps,
						 const struct op_change *change);
int op_perf_data_files_name_keys(const struct op_perf_data_files *files,
				 const struct op_image *image, const uint64_t *keys, size_t count,
				 struct op_error *err, struct op_name_list *list);

/** Post a notice if some of the @images that have samples could not be identified. */
void op_perf_data_mention_unidentified(const struct op_images *images,
				       const struct op_notices *notices);
