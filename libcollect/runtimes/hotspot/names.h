// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns a JVM's own form of a method's name into the one that people write. */
#pragma once

enum { OP_JVM_MAX_SYMBOL = 1024 };

/** As the JVM has them: com/shop/Cart, total, and Cart.java or "". */
struct op_jvm_symbols {
	char holder[OP_JVM_MAX_SYMBOL], method[OP_JVM_MAX_SYMBOL], file[OP_JVM_MAX_SYMBOL];
};

/** In UTF-8: com.shop.Cart.total, and com/shop/Cart.java or "". */
struct op_jvm_names {
	char function[2 * OP_JVM_MAX_SYMBOL], file[2 * OP_JVM_MAX_SYMBOL];
};

/** What differs from run to run in the name of a generated class is left out. */
void op_jvm_make_names(const struct op_jvm_symbols *symbols, struct op_jvm_names *ret);
