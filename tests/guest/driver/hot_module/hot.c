// SPDX-License-Identifier: GPL-2.0-or-later
/* Writing N to /sys/module/hot/parameters/spin_ms spends N ms in hot_function(). */
#include <linux/ktime.h>
#include <linux/module.h>

static noinline void hot_function(unsigned int ms)
{
	ktime_t end = ktime_add_ms(ktime_get(), ms);
	int i;

	while (ktime_before(ktime_get(), end)) {
		for (i = 0; i < 100000; i++)
			barrier();
	}
}

static int set_spin_ms(const char *text, const struct kernel_param *parameter)
{
	unsigned int ms;
	int error = kstrtouint(text, 10, &ms);

	if (!error)
		hot_function(ms);
	return error;
}
module_param_call(spin_ms, set_spin_ms, NULL, NULL, 0200);

MODULE_DESCRIPTION("Kernel time with a known name, for opsample's tests");
MODULE_LICENSE("GPL");
