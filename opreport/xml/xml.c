// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * --xml: OProfile's tree of processes and threads, or of binaries, down to their symbols. xml.h
 * declares print_xml().
 */
#include "opreport/xml/xml.h"

/*
 * The levels of the XML tree, outermost first. In a profile without threads, the THREAD level is
 * the application's binary again.
 */
enum level { APPLICATION, THREAD, IMAGE, SYMBOL };

/*
 * A count of samples at one place in the tree. Once the leaves are sorted, each XML element covers
 * a range of consecutive leaves.
 */
struct leaf {
	const struct op_class *class;
	const struct op_image_ref *app, *image_ref;
	/* NULL in an image's total, which includes the symbols that the threshold hides. */
	const struct op_row *row;
	size_t rank; /* of the row, from 1 */
	size_t class_number;
	uint64_t count;
};

struct leaf_range {
	const struct leaf *begin, *end;
};

struct tree {
	struct xml xml;
	OP_ARRAY(struct leaf) leaves;
	uint64_t *sums; /* scratch space, for each of XML's classes */
};

static void tree_deinit(struct tree *tree)
{
	for (size_t i = 0; i < op_dict_len(&tree->xml.symbols); i++)
		op_buffer_deinit(
			&((struct xml_symbol *)op_dict_at(&tree->xml.symbols, i))->details);
	op_dict_deinit(&tree->xml.symbols);
	op_array_deinit(&tree->xml.classes);
	op_array_deinit(&tree->xml.class_numbers);
	op_array_deinit(&tree->leaves);
	free(tree->sums);
}

static int compare_labels(const struct leaf *a, const struct leaf *b, enum op_axis axis)
{
	return strverscmp(a->class->labels[axis] ?: "", b->class->labels[axis] ?: "");
}

static int compare_down_to(enum level level, const struct leaf *a, const struct leaf *b)
{
	int result = compare_labels(a, b, OP_AXIS_TGID) ?: op_image_ref_compare(a->app, b->app);

	if (!result && level >= THREAD)
		result = compare_labels(a, b, OP_AXIS_TID);
	/* An application's own symbols come before its modules. */
	if (!result && level >= IMAGE)
		result = OP_COMPARE(a->image_ref != a->app, b->image_ref != b->app) ?:
				 op_image_ref_compare(a->image_ref, b->image_ref);
	if (!result && level >= SYMBOL)
		result = OP_COMPARE(a->rank, b->rank);
	return result;
}

static int compare_leaves(const void *a, const void *b)
{
	return compare_down_to(SYMBOL, a, b);
}

static bool add_leaf(struct tree *tree, struct leaf leaf, size_t class_index)
{
	leaf.class = &tree->xml.report->profile->classes.items[class_index];
	leaf.class_number = tree->xml.class_numbers.items[class_index];
	return op_array_push(&tree->leaves, leaf);
}

static bool gather_leaves(struct tree *tree)
{
	const struct op_profile *profile = tree->xml.report->profile;
	const op_rows *rows = &tree->xml.report->table.rows;

	for (size_t i = 0; i < profile->buckets.len; i++) {
		const struct op_bucket *bucket = profile->buckets.items[i];
		struct leaf total = { .app = xml_shows_threads(profile) ? bucket->key.app :
									  bucket->key.charged,
				      .image_ref = bucket->key.image_ref,
				      .count = bucket->total.count };

		if (!add_leaf(tree, total, bucket->class_index))
			return false;
	}
	for (size_t i = 0; i < rows->len; i++) {
		const struct op_row *row = rows->items[i];
		struct leaf leaf = { .app = row->app, .image_ref = row->image_ref, .row = row };

		leaf.rank = i + 1;
		for (const struct op_cell *cell = row->cells; cell; cell = cell->next) {
			leaf.count = cell->tally.count;
			if (!add_leaf(tree, leaf, cell->class_index))
				return false;
		}
	}
	op_array_sort(&tree->leaves, compare_leaves);
	return true;
}

/*
 * Move the leaves of the first element at @level from *@rest to *@ret. Returns false if *@rest is
 * empty.
 */
static bool take_range(struct leaf_range *rest, enum level level, struct leaf_range *ret)
{
	ret->begin = rest->begin;
	while (rest->begin != rest->end && !compare_down_to(level, ret->begin, rest->begin))
		rest->begin++;
	ret->end = rest->begin;
	return ret->begin != ret->end;
}

/* Like take_range(), but skips elements whose symbols are all below the threshold. */
static bool take_shown_range(struct leaf_range *rest, enum level level, struct leaf_range *ret)
{
	while (take_range(rest, level, ret)) {
		for (const struct leaf *leaf = ret->begin; leaf != ret->end; leaf++) {
			if (leaf->row)
				return true;
		}
	}
	return false;
}

/* Print a `count` element for each class with a sum that is not zero, and reset the sums. */
static void print_sums(struct tree *tree)
{
	for (size_t i = 0; i < tree->xml.classes.len; i++) {
		if (tree->sums[i])
			xml_count(&tree->xml, tree->xml.text, i, tree->sums[i]);
		tree->sums[i] = 0;
	}
}

/*
 * Print the counts in @range: those of its symbol at the SYMBOL level, and otherwise the images'
 * totals.
 */
static void print_counts(struct tree *tree, struct leaf_range range, enum level level)
{
	/*
	 * Above the SYMBOL level, sum only the leaves without a row, which are totals. An image
	 * whose functions have no samples of their own has none.
	 */
	const struct op_row *wanted = level == SYMBOL ? range.begin->row : NULL;

	for (const struct leaf *leaf = range.begin; leaf != range.end; leaf++) {
		if (leaf->row == wanted)
			op_increase(&tree->sums[leaf->class_number], leaf->count);
	}
	print_sums(tree);
}

/* The schema requires a `count` of a process and of a thread, even if it only calls. */
static void print_thread_counts(struct tree *tree, struct leaf_range thread)
{
	const size_t before = tree->xml.text->len;

	print_counts(tree, thread, THREAD);
	if (tree->xml.strict && tree->xml.text->len == before)
		xml_count(&tree->xml, tree->xml.text, thread.begin->class_number, 0);
}

/* Write a process's or thread's id. OProfile leaves a merged one empty, against its own schema. */
static void print_task_id(const struct xml *xml, const char *attribute, const char *id)
{
	xml_attribute(xml->text, attribute, id || !xml->strict ? id : "-1");
}

static void finish_tag(const struct xml *xml, const struct op_image_ref *image_ref)
{
	const struct op_id id = op_image_ref_shown_id(image_ref);

	xml_attribute(xml->text, "name", image_ref->path);
	if (image_ref->collides && !xml->strict)
		xml_attribute(xml->text, "identity", op_id_text(&id).text);
	op_buffer_printf(xml->text, ">\n");
	if (image_ref->collides && xml->strict)
		op_buffer_printf(xml->text, "<!-- identity %s -->\n", op_id_text(&id).text);
}

/*
 * Add to `sums` the counts that @link has in the thread of @owner. Returns false if it has none
 * there.
 */
static bool sum_link(struct tree *tree, const struct op_link *link, const struct leaf *owner)
{
	bool found = false;

	for (const struct op_cell *cell = link->cells; cell; cell = cell->next) {
		struct leaf other = {
			.class = &tree->xml.report->profile->classes.items[cell->class_index]
		};

		if (compare_labels(owner, &other, OP_AXIS_TGID) ||
		    compare_labels(owner, &other, OP_AXIS_TID))
			continue;
		op_increase(&tree->sums[tree->xml.class_numbers.items[cell->class_index]],
			    cell->tally.count);
		found = true;
	}
	return found;
}

static void print_links(struct tree *tree, const struct leaf *owner, bool callers)
{
	const struct op_graph_row *row = op_graph_row_of(owner->row);
	const struct op_links *links = callers ? &row->callers : &row->callees;
	struct op_buffer *text = tree->xml.text;

	op_buffer_printf(text, "<%s>\n", callers ? "callers" : "callees");
	for (size_t i = 0; i < links->shown.len; i++) {
		const struct op_link *link =
			&links->shown.items[callers ? links->shown.len - 1 - i : i];
		/*
		 * As in OProfile, a caller's or callee's module is named only if the function that
		 * owns the list is itself in a module.
		 */
		bool in_module = owner->image_ref != owner->app;

		if (!sum_link(tree, link, owner))
			continue;
		if (in_module) {
			op_buffer_printf(text, "<module");
			finish_tag(&tree->xml, link->other->image_ref);
		}
		xml_open_symbol(&tree->xml, link->other);
		op_buffer_printf(text, "%s>\n", link->self ? " self=\"true\"" : "");
		print_sums(tree);
		op_buffer_printf(text, "</symbol>\n%s", in_module ? "</module>\n" : "");
	}
	op_buffer_printf(text, "</%s>\n", callers ? "callers" : "callees");
}

static void print_symbol(struct tree *tree, struct leaf_range range)
{
	struct xml *xml = &tree->xml;
	struct xml_symbol *symbol = xml_open_symbol(xml, range.begin->row);

	if (!symbol)
		return;
	xml_add_details(xml, symbol, range.begin->row, range.begin->class);
	op_buffer_printf(xml->text, ">\n");
	if (xml->report->options->call_graph) {
		print_links(tree, range.begin, true);
		print_links(tree, range.begin, false);
	}
	print_counts(tree, range, SYMBOL);
	op_buffer_printf(xml->text, "</symbol>\n");
}

static void print_image_content(struct tree *tree, struct leaf_range image)
{
	struct leaf_range symbol;

	print_counts(tree, image, IMAGE);
	while (op_output_continue(&tree->xml.report->out) &&
	       take_shown_range(&image, SYMBOL, &symbol))
		print_symbol(tree, symbol);
}

static void print_modules(struct tree *tree, struct leaf_range rest)
{
	for (struct leaf_range image; take_shown_range(&rest, IMAGE, &image);) {
		op_buffer_printf(tree->xml.text, "<module");
		finish_tag(&tree->xml, image.begin->image_ref);
		print_image_content(tree, image);
		op_buffer_printf(tree->xml.text, "</module>\n");
	}
}

static void print_binary(struct tree *tree, struct leaf_range app)
{
	struct leaf_range own;

	op_buffer_printf(tree->xml.text, "<binary");
	finish_tag(&tree->xml, app.begin->app);
	if (app.begin->image_ref == app.begin->app && take_range(&app, IMAGE, &own))
		print_image_content(tree, own);
	else
		xml_count(&tree->xml, tree->xml.text, app.begin->class_number, 0);
	print_modules(tree, app);
	op_buffer_printf(tree->xml.text, "</binary>\n");
}

static void print_process(struct tree *tree, struct leaf_range app)
{
	struct op_buffer *text = tree->xml.text;
	struct leaf_range thread;

	op_buffer_printf(text, "<process");
	print_task_id(&tree->xml, "pid", app.begin->class->labels[OP_AXIS_TGID]);
	finish_tag(&tree->xml, app.begin->app);
	/*
	 * For a process, OProfile repeats each thread's counts and leaves it to the reader to add
	 * them up.
	 */
	for (struct leaf_range rest = app; take_range(&rest, THREAD, &thread);)
		print_thread_counts(tree, thread);
	while (take_shown_range(&app, THREAD, &thread)) {
		op_buffer_printf(text, "<thread");
		print_task_id(&tree->xml, "tid", thread.begin->class->labels[OP_AXIS_TID]);
		op_buffer_printf(text, ">\n");
		print_thread_counts(tree, thread);
		print_modules(tree, thread);
		op_buffer_printf(text, "</thread>\n");
	}
	op_buffer_printf(text, "</process>\n");
}

void print_xml(struct report *report)
{
	OP_AUTO(tree_deinit)
	struct tree tree = { .xml = { .report = report,
				      .text = &report->out.text,
				      .strict = report->options->shared.profile.no_inlined_calls,
				      .symbols.value_size = sizeof(struct xml_symbol) } };

	tree.sums = calloc(report->profile->classes.len, sizeof(*tree.sums));
	if (!tree.sums || !xml_number_classes(&tree.xml) || !gather_leaves(&tree)) {
		report->out.failure = ENOMEM;
		return;
	}
	struct leaf_range rest = { tree.leaves.items, tree.leaves.items + tree.leaves.len };

	xml_print_header(&tree.xml);
	for (struct leaf_range app; take_shown_range(&rest, APPLICATION, &app);) {
		if (xml_shows_threads(report->profile))
			print_process(&tree, app);
		else
			print_binary(&tree, app);
	}
	/* The schema has no empty report, so one that -t has emptied gets blank elements. */
	if (tree.xml.strict && !op_dict_len(&tree.xml.symbols))
		op_buffer_printf(tree.xml.text,
				 "<binary name=\"\"/>\n<symboltable>\n"
				 "<symboldata id=\"0\" name=\"\"/>\n</symboltable>\n");
	else
		xml_print_tables(&tree.xml);
	op_output_add(&report->out, "</profile>\n");
}
