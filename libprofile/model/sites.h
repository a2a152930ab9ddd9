// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts from a tool such as Callgrind have no addresses. In a loaded profile, each is at a site of
 * its image instead: a function, and a line as that tool gave it. No binary is read for a site.
 */
#pragma once

#include "libformat/counted_code.h"
#include "libprofile/model/locate.h"

/** The site of @image that has @key, or NULL if @key is an ordinary one. */
static inline struct op_site *op_image_site(const struct op_profile_image *image, uint64_t key)
{
	return key - OP_FIRST_SITE_KEY < image->sites.len ?
		       &image->sites.items[key - OP_FIRST_SITE_KEY] :
		       NULL;
}

/**
 * Give the sites among @wanted their lines, once the other locations have theirs. A source file
 * that a function has under two spellings gets that of the debug information, so that its counts
 * and its samples share their lines. False when memory runs out.
 */
bool op_locate_sites(const op_locations *wanted, struct op_dict *strings);
