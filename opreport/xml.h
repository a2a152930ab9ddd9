// SPDX-License-Identifier: GPL-2.0-or-later
/* What the parts of --xml share. The profile has a class for each event, thread and CPU. */
#pragma once

#include "opreport/report.h"

/** An entry of `symboltable`. Its id is its number in the dictionary. */
struct xml_symbol {
	const struct op_row *row; /* the first that referred to it */
	struct op_buffer details; /* its `detaildata` elements so far */
	size_t detail_count;
};

struct xml {
	struct report *report;
	struct op_buffer *text;
	bool by_cpu;
	/* XML's own classes are by event and CPU alone, since threads are elements. */
	OP_ARRAY(const struct op_class *) classes; /* one of the profile's that is like each */
	OP_ARRAY(size_t) class_numbers; /* for each of the profile's */
	struct op_dict symbols; /* of struct xml_symbol */
};

/** Is the tree one of processes and threads, rather than of binaries? */
static inline bool xml_shows_threads(const struct op_profile *profile)
{
	return profile->recorded_axes[OP_AXIS_TGID] || profile->recorded_axes[OP_AXIS_TID];
}

/** Write ` NAME="VALUE"`. A NULL @value is empty. */
void xml_attribute(struct op_buffer *text, const char *name, const char *value);
void xml_count(const struct xml *xml, struct op_buffer *text, size_t class_number, uint64_t count);

/** Fill `classes` and `class_numbers`. False when memory runs out. */
bool xml_number_classes(struct xml *xml);

/** The opening tag of `profile`, then `options`, `setup` and `classes`. */
void xml_print_header(struct xml *xml);

/**
 * Write `<symbol idref="N"`, and enter @row's function in `symboltable` if it is new. Whatever
 * refers to a function starts so. NULL when memory runs out, which the output then reports.
 */
struct xml_symbol *xml_open_symbol(struct xml *xml, const struct op_row *row);

/** Keep @row's addresses in @thread's thread for `detailtable`, and write the attributes for it. */
void xml_add_details(struct xml *xml, struct xml_symbol *symbol, const struct op_row *row,
		     const struct op_class *thread);

/** `symboltable` and, with --details, `detailtable` and `bytestable`. */
void xml_print_tables(struct xml *xml);
