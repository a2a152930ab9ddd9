// SPDX-License-Identifier: GPL-2.0-or-later
/* Each way of folding functions into one, and the aliases that look the same in a symbol table. */
#include "libdebuginfo/fold_symbols.h"
#include "libutil/buffer.h"
#include "tests/unit/image/inputs.h"

#define LINK_WITH_ICF "-ffunction-sections -Wl,--icf=all -fuse-ld="

/* The functions are long enough that GCC does not inline them into their stubs. */
static const char c_source[] =
	"volatile int v; void far(void);\n"
	"#define STEP if (v == i) far(); v += i;\n"
	"#define BODY(n) { for (int i = 0; i < n; i++) { STEP STEP STEP STEP STEP STEP } }\n"
	"#define KEEP __attribute__((noinline))\n"
	"static KEEP void local_a(void) BODY(100)\n"
	"static KEEP void local_b(void) BODY(100)\n"
	"void global_a(void) BODY(200)\n"
	"void global_b(void) BODY(200)\n"
	"KEEP void real(void) BODY(300)\n"
	"void alias(void) __attribute__((alias(\"real\")));\n"
	"void wrapper(void) { real(); }\n"
	"void top(void) { local_a(); local_b(); v++; }\n";

static const char cxx_source[] =
	"volatile int v;\n"
	"#define BODY(n) { for (int i = 0; i < n; i++) v += i; }\n"
	"#define KEEP __attribute__((noinline))\n"
	"struct A { A(); ~A(); }; struct B { B(); };\n"
	"KEEP A::A() BODY(100)\n"
	"KEEP B::B() BODY(100)\n"
	"KEEP A::~A() BODY(200)\n"
	"template <class T> KEEP void each() BODY(300)\n"
	"static KEEP void local_a() BODY(400)\n"
	"static KEEP void local_b() BODY(400)\n"
	"void top() { A a; B b; each<A>(); each<B>(); local_a(); local_b(); v++; }\n";

static void build(const char *file, const char *compiler)
{
	write_text(file, strstr(file, ".cc") ? cxx_source : c_source);
	shell("%s -O2 -fPIC -fno-semantic-interposition -shared -nostdlib %s -o folded", compiler,
	      file);
}

/* @expected lists the functions that share the code of @symbol, and is "" if no other does. */
static void check(const char *symbol, const char *expected)
{
	AUTO_BINARY *binary = open_binary("folded");
	OP_AUTO(op_arena_deinit) struct op_arena arena = { 0 };
	OP_AUTO(op_buffer_deinit) struct op_buffer text = { 0 };
	struct op_symbol found;
	struct op_error err;

	assert_ok(op_binary_find_symbol(binary, "", symbol, &err, &found));
	struct op_fold code = { .start = found.address, .size = found.size };
	op_fold_list codes = { .items = &code, .len = 1 };

	assert_ok(op_find_folds(binary, "", &codes, &arena, &err));
	for (size_t i = 0; code.names && code.names[i]; i++)
		op_buffer_printf(&text, "%s%s", i ? " " : "", code.names[i]);
	op_buffer_printf(&text, "%s", code.same_source ? " (one source)" : "");
	assert_string_equal(op_buffer_text(&text), expected);
}

static void check_c(const char *compiler)
{
	build("folded.c", compiler);
	check("local_a", "local_a local_b");
	check("global_a", "global_a global_b");
	check("real", "");
}

TEST(gcc_folds_with_aliases_and_with_stubs)
{
#if !defined(__x86_64__) && !defined(__i386__) && !defined(__aarch64__)
	skip_because("stubs are not decoded on this architecture");
#endif
	check_c("gcc -g");
	build("folded.cc", "g++ -g");
	check("_ZN1AC1Ev", "_ZN1AC2Ev _ZN1BC2Ev");
	check("_ZN1AD1Ev", "");
	check("_ZL7local_av", "_ZL7local_av _ZL7local_bv");
}

/* Functions that are called across partitions are hidden, as the C library's aliases are. */
TEST(link_time_optimisation_folds_global_functions_into_aliases)
{
	write_text("folded.c", c_source);
	write_text("main.c", "void global_a(void), global_b(void), alias(void), wrapper(void);\n"
			     "void far(void) {}\n"
			     "int main(void) { global_a(); global_b(); alias(); wrapper(); }\n");
	shell("gcc -O2 -g -fno-inline -flto=1 -flto-partition=max -fuse-ld=bfd folded.c main.c -o folded");
	check("global_a", "global_a global_b");
	check("real", "");
}

TEST(lld_keeps_the_symbols)
{
	need_tool("ld.lld");
	check_c("gcc -gdwarf-4 -fno-ipa-icf " LINK_WITH_ICF "lld");
	check_c("gcc -gdwarf-5 -gsplit-dwarf -fno-ipa-icf " LINK_WITH_ICF "lld");
	build("folded.cc", "g++ -g -fno-ipa-icf " LINK_WITH_ICF "lld");
	check("_ZN1AC1Ev", "_ZN1AC2Ev _ZN1BC2Ev");
	check("_ZN1AD1Ev", "");
	check("_Z4eachI1AEvv", "_Z4eachI1AEvv _Z4eachI1BEvv (one source)");
	check("_ZL7local_av", "_ZL7local_av _ZL7local_bv");
}

TEST(gold_drops_local_symbols)
{
	need_tool("ld.gold");
	check_c("gcc -g -fno-ipa-icf " LINK_WITH_ICF "gold");
	build("folded.cc", "g++ -g -fno-ipa-icf " LINK_WITH_ICF "gold");
	check("_ZN1AC1Ev", "_ZN1AC2Ev _ZN1BC2Ev");
	check("_ZN1AD1Ev", "");
	check("_ZL7local_av", "local_a local_b");
}

TEST(without_dwarf_folding_looks_like_aliasing)
{
	build("folded.c", "gcc");
	check("local_a", "");
}

TEST(an_assembler_describes_its_aliases_too)
{
	write_text("folded.s", ".text; .globl a, b; .type a, %function; .type b, %function\n"
			       "a: b: nop\nnop\n.size a, . - a; .size b, . - b\n");
	shell("cc -g -shared -nostdlib folded.s -o folded");
	check("a", "");
}

/* How many symbols of the code of @symbol, or stubs for it, are reason to read DWARF? */
static size_t count_suspects(const char *symbol)
{
	AUTO_BINARY *binary = open_binary("folded");
	OP_AUTO(op_fold_symbols_deinit) struct op_fold_symbols symbols = { 0 };
	struct op_symbol found;
	struct op_error err;
	size_t count = 0;

	assert_ok(op_binary_find_symbol(binary, "", symbol, &err, &found));
	struct op_fold code = { .start = found.address, .size = found.size };
	const op_fold_list codes = { .items = &code, .len = 1 };

	assert_ok(op_fold_symbols_read(binary, "", op_binary_fd(binary, false), &codes, &err,
				       &symbols));
	for (size_t i = 0; i < symbols.all.len; i++)
		count += symbols.all.items[i].may_be_folded;
	return count;
}

TEST(what_gcc_cannot_have_folded_needs_no_dwarf)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
	skip_because("calls are not plain jumps, or are not decoded, on this architecture");
#endif
	write_text("other.c", "#define HIDDEN __attribute__((visibility(\"hidden\")))\n"
			      "extern volatile int v; HIDDEN void own(void) { v += 7; v += 9; }\n"
			      "void exported(void) __attribute__((alias(\"own\")));\n"
			      "HIDDEN void internal(void) __attribute__((alias(\"own\")));\n");
	write_text("caller.c", "void own(void); void forward(void) { own(); }\n");
	write_text("bare.c", "extern volatile int v; void bare(void) { v += 5; v += 3; }\n"
			     "static __attribute__((used, alias(\"bare\"))) void quiet(void);\n");
	shell("gcc -O2 -fPIC -c bare.c");
	check_c("gcc -g -gz -fuse-ld=bfd other.c caller.c bare.o");
	assert_int_equal(count_suspects("own"), 0);
	assert_int_equal(count_suspects("bare"), 0);
	assert_int_equal(count_suspects("local_a"), 2);
	assert_int_equal(count_suspects("global_a"), 1);

	/* Without the units' ranges, any stub may be a folded function's. */
	shell("objcopy --remove-section=.debug_aranges folded");
	assert_int_equal(count_suspects("own"), 1);
	check("global_a", "global_a global_b");
	check_c("gcc -g -ffunction-sections -fuse-ld=bfd other.c caller.c bare.o");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gcc_folds_with_aliases_and_with_stubs),
		cmocka_unit_test(link_time_optimisation_folds_global_functions_into_aliases),
		cmocka_unit_test(lld_keeps_the_symbols),
		cmocka_unit_test(gold_drops_local_symbols),
		cmocka_unit_test(without_dwarf_folding_looks_like_aliasing),
		cmocka_unit_test(an_assembler_describes_its_aliases_too),
		cmocka_unit_test(what_gcc_cannot_have_folded_needs_no_dwarf),
	};

	return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
