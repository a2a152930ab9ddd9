// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Writes --xml, and declares what its parts share. The profile has a class for each event, thread
 * and CPU.
 */
#pragma once

#include "opreport/common/report.h"

/** An entry of `symboltable`. Its id is its number in the dictionary. */
struct xml_symbol {
	const struct op_row *row; /* the first row that referred to this symbol */
	struct op_buffer details; /* its `detaildata` elements so far */
	size_t detail_count;
};

struct xml {
	struct report *report;
	struct op_buffer *text;
	bool by_cpu;
	/* Under --no-inline, nothing is written that OProfile's schema does not allow. */
	bool strict;
	/*
	 * The classes in the XML differ only by event and CPU, since threads are elements of the
	 * tree.
	 */
	OP_ARRAY(const struct op_class *) classes; /* for each XML class, one of the profile's */
	OP_ARRAY(size_t) class_numbers; /* for each class of the profile, its XML class */
	struct op_dict symbols; /* of struct xml_symbol */
};

void print_xml(struct report *report);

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

/** Print the opening tag of `profile`, then the elements `options`, `setup` and `classes`. */
void xml_print_header(struct xml *xml);

/**
 * Write `<symbol idref="N"`, which starts every reference to a function, and enter @row's function
 * in `symboltable` if it is new. Returns NULL when memory runs out, which closing the output
 * reports.
 */
struct xml_symbol *xml_open_symbol(struct xml *xml, const struct op_row *row);

/**
 * Save the addresses that @row has in the thread of the class @thread, for `detailtable`, and write
 * the attributes that refer to them.
 */
void xml_add_details(struct xml *xml, struct xml_symbol *symbol, const struct op_row *row,
		     const struct op_class *thread);

/** Print `symboltable` and, with --details, `detailtable` and `bytestable`. */
void xml_print_tables(struct xml *xml);
