# SPDX-License-Identifier: GPL-2.0-or-later
# Lua's interpreter and SQLite's speedtest1, built from Debian's sources with and without profiles.
#
#   make -C OUTPUT_DIR -f programs.mk SOURCE=DIR PROGRAM.KIND
#
# PROGRAM is lua or sqlite. KIND is one of:
#   plain         -O2, with what both exports need. Those flags change no instruction
#   sampled       built with the profile PROGRAM.afdo
#   bolted        the plain build, rewritten with the profile PROGRAM.fdata
#   instrumented  counts its branches. Run it with LLVM_PROFILE_FILE=PROGRAM.profraw
#   counted       built with those counts
#
# BOLT cannot follow Lua's computed gotos in a position-independent program.
COMPILE = clang-19 -O2 -w -fno-pie -no-pie $(FLAGS_$*) -o $@
# Debian 12's Valgrind cannot read clang's DWARF 5.
FOR_PROFILING = -gline-tables-only -gdwarf-4 -fdebug-info-for-profiling
FLAGS_plain = $(FOR_PROFILING) -Wl,-q
FLAGS_sampled = $(FOR_PROFILING) -fprofile-sample-use=$(basename $@).afdo
FLAGS_instrumented = -fprofile-generate
FLAGS_counted = -fprofile-use=$(basename $@).profdata

.SUFFIXES:
.SECONDARY:

# Lua is one compilation unit, as SQLite is, so that a profile can guide inlining between its files.
# Its hash seed is fixed, so that it runs the same instructions each time.
lua.%: one_lua.c
	$(COMPILE) -I. -DLUA_USE_POSIX '-Dluai_makeseed(state)=1' $< -lm

one_lua.c:
	echo '#define DEB_HOST_MULTIARCH ""' >lua5.4-deb-multiarch.h
	printf '#define %s\n' LUA_CORE LUA_LIB >$@
	printf '#include "%s"\n' $(filter-out %/luac.c,$(wildcard $(SOURCE)/src/*.c)) >>$@

sqlite.%: amalgamation/sqlite3.c
	$(COMPILE) -Iamalgamation -DSQLITE_THREADSAFE=0 -DSQLITE_OMIT_LOAD_EXTENSION \
		$< $(SOURCE)/test/speedtest1.c

amalgamation/sqlite3.c:
	mkdir -p amalgamation
	$(MAKE) -C amalgamation -f $(SOURCE)/Makefile.linux-gcc TOP=$(SOURCE) BCC=gcc sqlite3.c

lua.bolted sqlite.bolted: %.bolted: %.plain
	llvm-bolt-19 $< -o $@ -data=$*.fdata -reorder-blocks=ext-tsp -reorder-functions=cdsort \
		-split-functions -split-all-cold >$*.bolt.log

lua.counted: lua.profdata
sqlite.counted: sqlite.profdata
lua.profdata sqlite.profdata: %.profdata:
	llvm-profdata-19 merge -o $@ $*.profraw
