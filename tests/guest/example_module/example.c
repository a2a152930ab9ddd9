// SPDX-License-Identifier: GPL-2.0-or-later
/* Shows that modules build and load in a guest, and that a kernel's warning fails a test. */
#include <linux/module.h>

static bool warn;
module_param(warn, bool, 0);

static int __init example_init(void)
{
	pr_info("example: loaded\n");
	WARN_ON(warn);
	return 0;
}
module_init(example_init);

MODULE_DESCRIPTION("A test of opsample's guests");
MODULE_LICENSE("GPL");
