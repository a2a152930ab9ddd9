// SPDX-License-Identifier: GPL-2.0-or-later
#include "libprofile/views/call_graph.h"

#include "libprofile/model/symbol_filter.h"
#include "libprofile/views/sort.h"

struct entry {
	struct op_graph_row shown;
	/* If false, a symbol filter removed this row, but links to it remain. */
	bool kept;
	/* If true, --exclude-dependent removed this row and the links to it. */
	bool hidden;
	bool listed; /* whether the row has been added to the table */
};

/*
 * An arc has separate sums for its caller's row and its callee's row, because a symbol filter may
 * keep only some of the copies of an inlined function.
 */
enum end { CALLER, CALLEE, ENDS };

struct arc {
	struct entry *caller, *callee;
	struct op_cell *cells[ENDS]; /* without a symbol filter, cells[CALLER] serves both ends */
	uint32_t open[ENDS]; /* how often the arc is on the current path, to count recursion once */
};

/* One node on the path from the root to the node that is being visited. */
struct step {
	struct entry *entry;
	struct arc *arc; /* the arc from the parent node, or NULL */
	bool kept; /* an inlined call is kept if the function that contains it is */
	bool counted[ENDS];
};

struct builder {
	const struct op_call_tree *tree;
	struct op_call_graph_options options;
	struct op_call_graph *graph;
	struct op_table *table;
	struct op_symbol_filter filter;
	enum end last_end; /* CALLEE if both ends have their own sums, else CALLER */
	OP_ARRAY(struct step) path;
	/* This caches, for each function, its entry in the application that it was last seen in. */
	struct recent {
		const struct op_image_ref *app;
		struct entry *entry;
	} * recent;
};

static void builder_deinit(struct builder *builder)
{
	op_symbol_filter_deinit(&builder->filter);
	op_array_deinit(&builder->path);
	free(builder->recent);
}

static bool nests_under(const struct op_profile *profile, const struct op_image_ref *app,
			const struct op_image_ref *image_ref)
{
	for (size_t i = 0; image_ref != app && i < op_dict_len(&profile->runs); i++) {
		const struct op_profile_run *run = op_dict_at(&profile->runs, i);

		if (!strcmp(op_charged_app(run->labels, image_ref->image->about.kind, app->path,
					   image_ref->path),
			    app->path))
			return true;
	}
	return false;
}

/* Find or create the entry of @function in @app. Returns NULL when memory runs out. */
static struct entry *find_entry(struct builder *builder, const struct op_image_ref *app,
				const struct op_call_function *function)
{
	const struct op_profile_options *loaded = builder->filter.options;
	struct recent *recent = &builder->recent[function->index];

	if (recent->app == app)
		return recent->entry;
	const struct op_image_ref *image_ref =
		app->image == function->image_ref->image ? app : function->image_ref;
	bool dependent = nests_under(builder->tree->profile, app, image_ref);
	bool under_app = builder->options.recorded_apps || (dependent && !loaded->merge.libraries);
	bool hidden = dependent && loaded->exclude_dependent;
	const struct op_image_ref *charged = under_app ? app : image_ref;
	const void *identity[] = { charged, function };
	bool added;
	struct entry *entry =
		op_dict_add(&builder->graph->rows, identity, sizeof(identity), &added);

	*recent = (struct recent){ app, entry };
	if (!entry || !added)
		return entry;
	struct op_row *row = &entry->shown.row;

	*row = (struct op_row){ .app = charged,
				.image_ref = image_ref,
				.function = function->function,
				.name = function->name,
				.inlined = function->inlined,
				.source = function->source };
	if (row->function) {
		row->key = row->function->start;
		row->address = op_image_address(&image_ref->image->about, row->key);
	}
	entry->hidden = hidden;
	entry->kept = op_symbol_filter_keeps(&builder->filter, image_ref, row->function);
	return entry;
}

/* Add @entry to the table if it is new, and return its cell for a class, or NULL without memory. */
static struct op_cell *list_entry(struct builder *builder, struct entry *entry, size_t class_index)
{
	if (!entry->listed && !op_array_push(&builder->table->rows, &entry->shown.row))
		return NULL;
	entry->listed = true;
	return op_cells_find(&entry->shown.row.cells, class_index, &builder->graph->arena);
}

static struct arc *find_arc(struct op_call_graph *graph, struct entry *caller, struct entry *callee)
{
	const void *identity[] = { caller, callee };
	struct arc *arc = op_dict_add(&graph->arcs, identity, sizeof(identity), NULL);

	if (arc) {
		arc->caller = caller;
		arc->callee = callee;
	}
	return arc;
}

static bool add_to_cells(struct op_call_graph *graph, struct op_cell **cells, size_t class_index,
			 struct op_tally tally)
{
	struct op_cell *cell = op_cells_find(cells, class_index, &graph->arena);

	if (cell)
		op_tally_add(&cell->tally, tally);
	return cell;
}

static bool enter(struct builder *builder, const struct op_call_root *root,
		  const struct op_call_node *node)
{
	struct step above =
		builder->path.len ? builder->path.items[builder->path.len - 1] : (struct step){ 0 };
	struct step step = { .entry = find_entry(builder, root->app, node->function) };

	if (!step.entry)
		return false;
	step.kept = node->function->inlined ? above.kept : step.entry->kept;
	if (step.kept && !step.entry->hidden) {
		struct op_cell *cell = list_entry(builder, step.entry, root->class_index);

		if (!cell)
			return false;
		if (builder->options.node_rows)
			builder->graph->node_rows[node - builder->tree->nodes.items] =
				&step.entry->shown.row;
		op_tally_add(&cell->tally, node->self);
		if (!node->recursive)
			op_tally_add(&cell->inclusive, node->inclusive);
	}
	if (builder->options.links && above.entry) {
		step.arc = find_arc(builder->graph, above.entry, step.entry);
		if (!step.arc)
			return false;
		step.counted[CALLER] = above.kept;
		step.counted[CALLEE] = step.kept && builder->last_end == CALLEE;
	}
	for (enum end end = CALLER; end < ENDS; end++) {
		if (step.counted[end] && !step.arc->open[end]++ &&
		    !add_to_cells(builder->graph, &step.arc->cells[end], root->class_index,
				  node->inclusive))
			return false;
	}
	return op_array_push(&builder->path, step);
}

static bool add_root(struct builder *builder, const struct op_call_root *root)
{
	const struct op_call_node *nodes = builder->tree->nodes.items;
	struct op_call_walk walk = { .top = root->node, .node = OP_CALL_NONE };

	op_tally_add(&builder->graph->totals[root->class_index], nodes[root->node].inclusive);
	while (op_call_walk_next(builder->tree, &walk)) {
		if (walk.node == root->node)
			continue;
		if (!walk.leaving && !enter(builder, root, &nodes[walk.node]))
			return false;
		if (walk.leaving && builder->path.len) {
			const struct step *left = &builder->path.items[--builder->path.len];

			for (enum end end = CALLER; left->arc && end < ENDS; end++)
				left->arc->open[end] -= left->counted[end];
		}
	}
	return true;
}

static bool add_imported_arc(struct builder *builder, const struct op_call_arc *imported)
{
	const struct op_bucket *bucket = imported->bucket;
	struct entry *ends[] = {
		find_entry(builder, bucket->key.app, imported->caller->steps->function),
		find_entry(builder, bucket->key.app, imported->callee->steps->function)
	};

	for (size_t i = 0; i < OP_COUNT_OF(ends); i++) {
		if (!ends[i] || (ends[i]->kept && !ends[i]->hidden &&
				 !list_entry(builder, ends[i], bucket->class_index)))
			return false;
	}
	struct arc *arc = find_arc(builder->graph, ends[0], ends[1]);

	for (enum end end = CALLER; arc && end <= builder->last_end; end++) {
		if (!add_to_cells(builder->graph, &arc->cells[end], bucket->class_index,
				  imported->tally))
			return false;
	}
	return arc;
}

/*
 * Call counts cannot be added to sample counts, so they are used only if no arc or stack has
 * samples.
 */
static bool add_imported_arcs(struct builder *builder)
{
	const struct op_call_tree *tree = builder->tree;
	bool calls = op_profile_has_graph(tree->profile, OP_GRAPH_ARC_CALLS);
	bool samples = op_profile_has_graph(tree->profile, OP_GRAPH_ARC_SAMPLES) ||
		       op_profile_has_graph(tree->profile, OP_GRAPH_STACKS);

	builder->graph->counts_calls = calls && !samples;
	builder->graph->ignores_calls = calls && samples;
	for (size_t i = tree->arcs.len; i-- > 0;) {
		const struct op_call_arc *arc = &tree->arcs.items[i];

		if ((arc->kind == OP_GRAPH_ARC_SAMPLES || !samples) &&
		    !add_imported_arc(builder, arc))
			return false;
	}
	return true;
}

static bool add_link(struct op_call_graph *graph, struct op_links *links, struct op_link link)
{
	struct op_cell **rest = &links->total;

	/* Both lists are in class order, so each search goes on from the last. */
	for (const struct op_cell *cell = link.cells; cell; cell = cell->next) {
		struct op_cell *sum = op_cells_find(rest, cell->class_index, &graph->arena);

		if (!sum)
			return false;
		op_tally_add(&sum->tally, cell->tally);
		rest = &sum->next;
	}
	return op_array_push(&links->shown, link);
}

static int compare_links(const void *left, const void *right)
{
	const struct op_link *a = left, *b = right;
	const struct op_cell *one = a->cells, *other = b->cells;

	return op_tally_compare(op_cell_take(&other, 0), op_cell_take(&one, 0))	      ?:
		       OP_COMPARE(a->self, b->self)				      ?:
		       strcmp(op_row_symbol(a->other), op_row_symbol(b->other))	      ?:
		       op_image_ref_compare(a->other->image_ref, b->other->image_ref) ?:
		       OP_COMPARE(a->other->address, b->other->address);
}

static bool reaches_threshold(const struct op_cell *cell, const struct op_cell *total,
			      double percent)
{
	for (; cell && total; total = total->next) {
		if (op_tally_percent(op_cell_take(&cell, total->class_index), total->tally) >=
		    percent)
			return true;
	}
	return false;
}

static void prune_and_sort_links(struct op_links *links, double threshold)
{
	size_t kept = 0;

	for (size_t i = 0; i < links->shown.len; i++) {
		if (reaches_threshold(links->shown.items[i].cells, links->total, threshold))
			links->shown.items[kept++] = links->shown.items[i];
	}
	links->shown.len = kept;
	op_array_sort(&links->shown, compare_links);
}

static bool list_links(struct op_call_graph *graph, enum end last_end, double threshold)
{
	for (size_t i = 0; i < op_dict_len(&graph->arcs); i++) {
		const struct arc *arc = op_dict_at(&graph->arcs, i);
		struct op_graph_row *caller = &arc->caller->shown, *callee = &arc->callee->shown;

		if (arc->caller->hidden || arc->callee->hidden)
			continue;
		if (!add_link(graph, &caller->callees,
			      (struct op_link){ &callee->row, arc->cells[CALLER], false }) ||
		    !add_link(graph, &callee->callers,
			      (struct op_link){ &caller->row, arc->cells[last_end], false }))
			return false;
	}
	for (size_t i = 0; i < op_dict_len(&graph->rows); i++) {
		struct op_graph_row *row = op_dict_at(&graph->rows, i);

		if (!graph->counts_calls &&
		    !add_link(graph, &row->callees,
			      (struct op_link){ &row->row, row->row.cells, true }))
			return false;
		prune_and_sort_links(&row->callers, threshold);
		prune_and_sort_links(&row->callees, threshold);
	}
	return true;
}

int op_call_graph_build(const struct op_call_tree *tree, const struct op_profile_options *loaded,
			struct op_call_graph_options options, struct op_error *err,
			struct op_call_graph *graph, struct op_table *table)
{
	OP_AUTO(builder_deinit)
	struct builder builder = { .tree = tree,
				   .options = options,
				   .graph = graph,
				   .table = table,
				   .filter = { .profile = tree->profile, .options = loaded } };

	builder.last_end =
		loaded->included_symbols.len || loaded->excluded_symbols.len ? CALLEE : CALLER;
	table->profile = tree->profile;
	table->grouping = OP_BY_FUNCTION;
	graph->rows.value_size = sizeof(struct entry);
	graph->arcs.value_size = sizeof(struct arc);
	graph->totals = op_arena_alloc(&graph->arena, tree->profile->classes.len + 1,
				       sizeof(*graph->totals));
	builder.recent = calloc(tree->functions.len + 1, sizeof(*builder.recent));
	if (options.node_rows)
		graph->node_rows =
			op_arena_alloc(&graph->arena, tree->nodes.len + 1, sizeof(struct op_row *));
	bool built = graph->totals && builder.recent && (graph->node_rows || !options.node_rows);

	/* Visit the last class first, so that each new cell goes at the head of its list. */
	for (size_t i = tree->roots.len; built && i-- > 0;)
		built = add_root(&builder, &tree->roots.items[i]);
	if (built && options.links)
		built = add_imported_arcs(&builder) &&
			list_links(graph, builder.last_end, options.threshold);
	return built ? 0 : op_fail_memory(err);
}

void op_call_graph_deinit(struct op_call_graph *graph)
{
	for (size_t i = 0; i < op_dict_len(&graph->rows); i++) {
		struct op_graph_row *row = op_dict_at(&graph->rows, i);

		op_array_deinit(&row->callers.shown);
		op_array_deinit(&row->callees.shown);
	}
	op_dict_deinit(&graph->rows);
	op_dict_deinit(&graph->arcs);
	op_arena_deinit(&graph->arena);
}
