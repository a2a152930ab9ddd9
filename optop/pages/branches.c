// SPDX-License-Identifier: GPL-2.0-or-later
#include "optop/pages/branches.h"

#include "optop/pages/columns.h"

void branches_deinit(struct branches *branches)
{
	op_dict_deinit(&branches->index);
	branches->root = NULL;
}

/* Find or add the child of @parent that @row describes. Returns NULL without memory or a parent. */
static struct branch *find_child(struct branches *branches, struct branch *parent, struct row row)
{
	bool added;

	if (!parent)
		return NULL;
	const uint64_t identity[] = { parent->row.key, row.key };
	struct branch *child = op_dict_add(&branches->index, identity, sizeof(identity), &added);

	if (child && added) {
		*child =
			(struct branch){ .row = row, .parent = parent, .depth = parent->depth + 1 };
		child->row.key = key_with_text(parent->row.key * 3 + row.key, "");
		child->row.item = child;
	}
	return child;
}

static struct row group_row(const char *name, const char *identity)
{
	return (struct row){ .key = key_with_text(0, identity),
			     .name = name,
			     .style = STYLE_FAINT };
}

static struct row function_row(const struct op_call_function *function,
			       const struct op_image_ref *app)
{
	const uint64_t key = key_of_call(function, app);

	return (struct row){ .key = key,
			     .name = function->label,
			     .place = function->image_ref->path,
			     .style = style_of_image(function->image_ref),
			     .function = key };
}

/* The branch for a root of the call tree: its owner's, and below that one for unusual stacks. */
static struct branch *find_group(struct branches *branches, const struct page *page,
				 const struct op_call_root *root)
{
	const struct selection *selection = page->selection;
	const char *label = root->owner->label;
	struct branch *group = branches->root;

	if (!page->subject.owner.name) {
		struct row row = group_row(
			selection->loaded->by == OP_OWNER_PROGRAM ? op_base_name(label) : label,
			label);

		row.style = STYLE_STRONG;
		row.owner = root->owner->name;
		row.pid = root->owner->pid;
		group = find_child(branches, group, row);
	}
	if (root->state == OP_STACK_WHOLE || !selection->has_stacks)
		return group;
	label = root->state == OP_STACK_CUT ? "(cut stacks)" : "(no stack)";
	return find_child(branches, group, group_row(label, label));
}

static bool add_nodes(struct branches *branches, const struct page *page)
{
	const struct op_call_tree *tree = &page->selection->tree;
	const uint64_t top = page->subject.function;
	/* The branch of each node; NULL for a node that is not in or below the function `top`. */
	OP_AUTO_FREE struct branch **found = calloc(tree->nodes.len + 1, sizeof(*found));

	for (size_t i = 0; found && i < tree->nodes.len; i++) {
		const struct op_call_node *node = &tree->nodes.items[i];
		const struct op_call_root *root = &tree->roots.items[node->root];

		if (node->function && found[node->parent])
			found[i] = find_child(branches, found[node->parent],
					      function_row(node->function, root->app));
		else if (!top)
			found[i] = find_group(branches, page, root);
		else if (node->function && key_of_call(node->function, root->app) == top)
			found[i] = branches->root;
		else
			continue;
		if (!found[i])
			return false;
		op_tally_add(&found[i]->row.self, node->self);
	}
	return found;
}

static void sum_upwards(struct branches *branches, const struct page *page)
{
	for (size_t i = op_dict_len(&branches->index); i-- > 0;) {
		struct branch *branch = op_dict_at(&branches->index, i);

		op_tally_add(&branch->row.total, branch->row.self);
		branch->holds_match |= page_matches(page, branch->row.name);
		if (!branch->parent)
			continue;
		op_tally_add(&branch->parent->row.total, branch->row.total);
		branch->parent->holds_match |= branch->holds_match;
	}
}

static int compare_names(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;

	return strcmp(a->row.name, b->row.name) ?: OP_COMPARE(a->row.key, b->row.key);
}

static int compare_totals(const void *left, const void *right)
{
	const struct branch *a = *(struct branch *const *)left, *b = *(struct branch *const *)right;

	return op_tally_compare(b->row.total, a->row.total) ?: compare_names(left, right);
}

static bool link_children(struct branches *branches, enum branch_order order)
{
	const size_t count = op_dict_len(&branches->index);
	OP_AUTO_FREE struct branch **sorted = calloc(count + 1, sizeof(*sorted));

	if (!sorted)
		return false;
	for (size_t i = 0; i < count; i++)
		sorted[i] = op_dict_at(&branches->index, i);
	op_sort(sorted, count, sizeof(*sorted), order == BY_NAME ? compare_names : compare_totals);
	for (size_t i = count; i-- > 0;) {
		if (!sorted[i]->parent)
			continue;
		sorted[i]->next_sibling = sorted[i]->parent->first_child;
		sorted[i]->parent->first_child = sorted[i];
	}
	return true;
}

static void set_offsets(const struct branches *branches)
{
	for (struct branch *at = branches->root; at; at = branch_next(at, true)) {
		if (at->first_child)
			at->first_child->offset = at->offset;
		if (at->next_sibling)
			at->next_sibling->offset =
				op_add_saturating(at->offset, branch_size(branches, at));
	}
}

int branches_build(struct branches *branches, const struct page *page, enum branch_order order,
		   struct op_error *err)
{
	const struct op_row *function = NULL;

	branches_deinit(branches);
	OP_TRY(page->subject.function ? page_find_function(page, err, &function) :
					selection_find_calls(page->selection, err));
	branches->index.value_size = sizeof(struct branch);
	branches->root = op_dict_add(&branches->index, "", 0, NULL);
	if (!branches->root)
		return op_fail_memory(err);
	struct row *row = &branches->root->row;

	*row = group_row("all", "");
	if (function) {
		row->name = page->subject.function_name;
		row->place = function->image_ref->path;
		row->style = style_of_image(function->image_ref);
		row->function = page->subject.function;
	}
	row->item = branches->root;
	if (!add_nodes(branches, page))
		return op_fail_memory(err);
	sum_upwards(branches, page);
	if (!link_children(branches, order))
		return op_fail_memory(err);
	set_offsets(branches);
	return 0;
}

struct branch *branch_next(const struct branch *branch, bool descend)
{
	if (descend && branch->first_child)
		return branch->first_child;
	while (branch && !branch->next_sibling)
		branch = branch->parent;
	return branch ? branch->next_sibling : NULL;
}

uint64_t branch_size(const struct branches *branches, const struct branch *branch)
{
	return branches->root->row.total.weight ? branch->row.total.weight :
						  branch->row.total.count;
}
